package gitlabtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"path"
	"reflect"
)

// hookTime is how a webhook writes a time.
const hookTime = "2006-01-02 15:04:05 UTC"

// Event is a webhook's delivery, but for its secret.
type Event struct {
	Header  http.Header
	Payload []byte
}

// Request delivers the event to an address. Each one made of the same event is a retry.
func (e Event) Request(ctx context.Context, address, secret string) *http.Request {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(e.Payload))
	if err != nil {
		panic(err)
	}
	request.Header = e.Header.Clone()
	request.Header.Set("X-Gitlab-Token", secret)
	return request
}

func (s *Server) event(name, kind string, by *User, payload object) Event {
	payload["object_kind"], payload["project"] = kind, s.Project.hookJSON()
	payload["user"] = object{"id": by.ID, "username": by.Login, "name": "The " + by.Login, "email": "[REDACTED]"}
	payload["repository"] = object{"name": path.Base(Repo), "url": s.Project.url() + ".git", "homepage": s.Project.url()}
	if payload["event_type"] == nil {
		payload["event_type"] = kind
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"GitLab/18.3.0"}, "X-Gitlab-Event": {name}, "X-Gitlab-Instance": {s.URL}}
	for _, name := range []string{"Idempotency-Key", "X-Gitlab-Event-UUID", "X-Gitlab-Webhook-UUID"} {
		id := make([]byte, 16)
		_, _ = rand.Read(id) // It never fails.
		header.Set(name, fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
	}
	return Event{header, s.encode(payload)}
}

func (p *Project) hookJSON() object {
	if p == nil {
		return nil
	}
	return object{
		"id": p.ID, "name": path.Base(p.Path), "path_with_namespace": p.Path, "namespace": path.Base(path.Dir(p.Path)), "default_branch": DefaultBranch,
		"web_url": p.url(), "git_http_url": p.url() + ".git", "visibility_level": map[Visibility]int{Internal: 10, Public: 20}[p.visibility],
	}
}

// labelJSON takes the key for the label's name, which is "title" in a webhook.
func labelJSON(label, key string) object {
	return object{"id": crc32.ChecksumIEEE([]byte(label)), key: label}
}

func (f fields) hookJSON() object {
	return object{
		"title": f.title, "description": f.description, "target_branch": f.target, "draft": f.draft(),
		"labels": each(f.labels, func(label string) object { return labelJSON(label, "title") }),
	}
}

func (m *MergeRequest) hookJSON() object {
	shown := m.fields.hookJSON()
	maps.Copy(shown, object{
		"id": m.id, "iid": m.Number, "author_id": m.author.ID, "state": m.state, "work_in_progress": m.draft(), "url": m.URL(),
		"source_branch": m.Branch, "source": m.source.hookJSON(), "source_project_id": m.source.hookJSON()["id"],
		"target": m.s.Project.hookJSON(), "target_project_id": m.s.Project.ID, "last_commit": object{"id": m.head()},
		"created_at": m.createdAt.Format(hookTime), "updated_at": m.updatedAt.Format(hookTime),
	})
	return shown
}

func (m *MergeRequest) event(by *User, action string, before fields, more object) Event {
	attributes, changes := m.hookJSON(), object{}
	for name, previous := range before.hookJSON() {
		if !reflect.DeepEqual(previous, attributes[name]) {
			changes[name] = object{"previous": previous, "current": attributes[name]}
		}
	}
	attributes["action"] = action
	maps.Copy(attributes, more)
	return m.s.event("Merge Request Hook", "merge_request", by, object{"object_attributes": attributes, "labels": attributes["labels"], "changes": changes})
}

// noteEvent names the note's author, even when another has edited it.
func (m *MergeRequest) noteEvent(n *Note, action string) Event {
	name, eventType := "Note Hook", "note"
	if n.Internal {
		name, eventType = "Confidential Note Hook", "confidential_note"
	}
	return m.s.event(name, "note", n.author, object{
		"event_type": eventType, "project_id": m.s.Project.ID, "merge_request": m.hookJSON(),
		"object_attributes": object{
			"id": n.ID, "action": action, "note": n.Body, "description": n.Body, "type": n.kind(), "author_id": n.author.ID,
			"noteable_type": "MergeRequest", "noteable_id": m.id, "project_id": m.s.Project.ID, "discussion_id": n.Discussion, //nolint:misspell // GitLab's spelling.
			"system": n.System, "internal": n.Internal, "position": n.Position, "original_position": n.Position,
			"created_at": n.createdAt.Format(hookTime), "updated_at": n.updatedAt.Format(hookTime), "url": fmt.Sprint(m.URL(), "#note_", n.ID),
		},
	})
}
