package github

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/lazy"
)

// SignatureOf refuses a delivery that no secret could verify, without its body.
func SignatureOf(header http.Header) (rest.Signature, error) {
	text, found := strings.CutPrefix(header.Get("X-Hub-Signature-256"), "sha256=")
	signature, ok := rest.ParseSignature(text)
	if !found || !ok {
		return nil, errors.New("X-Hub-Signature-256 is missing or malformed; give the webhook a secret")
	}
	return signature, nil
}

var (
	// hooked are the triggers that are about a pull request. The others are about some workflow of its own.
	hooked = []string{"pull_request", "issue_comment", "pull_request_review_comment", "merge_group"}

	deliveryPattern  = lazy.Regexp(`^[\w-]{1,100}$`)
	eventNamePattern = lazy.Regexp(`^[a-z_0-9]{1,100}$`)
)

// ReadWebhook takes a body that has been verified, in either of GitHub's content types.
func ReadWebhook(header http.Header, body []byte) (forge.Webhook, error) {
	id, name := header.Get("X-GitHub-Delivery"), header.Get("X-GitHub-Event")
	if !deliveryPattern().MatchString(id) || !eventNamePattern().MatchString(name) {
		return forge.Webhook{}, errors.New("X-GitHub-Delivery or X-GitHub-Event is missing or malformed; check that no proxy drops them")
	}
	// The body is signed, and its content type is not.
	if bytes.HasPrefix(body, []byte("payload=")) {
		form, err := url.ParseQuery(string(body))
		if err != nil {
			return forge.Webhook{}, errors.New("the form cannot be read; set the webhook's content type to application/json")
		}
		body = []byte(form.Get("payload"))
	}
	event, err := ParseEvent(name, body)
	if err != nil {
		return forge.Webhook{}, err
	}
	if event.Kind == forge.Irrelevant || !slices.Contains(hooked, name) {
		return forge.Webhook{ID: id, Event: forge.Event{Name: event.Name, Repo: event.Repo}}, nil
	}
	return forge.Webhook{ID: id, Event: event, Member: fromMember(event, body)}, nil
}

func fromMember(event forge.Event, body []byte) bool {
	belongs := func(association string) bool {
		return slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, association)
	}
	switch {
	case event.Kind == forge.Commented:
		return belongs(event.Sender.Association)
	// It takes a right in the repository to queue, to label, or to have a branch there.
	case event.Kind == forge.Queued, event.Action == forge.Labelled && event.Sender.Person, event.Action == forge.Pushed && !event.Fork:
		return true
	}
	var p struct {
		PullRequest struct {
			User        struct{ Login string }
			Association string `json:"author_association"`
		} `json:"pull_request"`
	}
	return json.Unmarshal(body, &p) == nil && belongs(p.PullRequest.Association) && p.PullRequest.User.Login == event.Sender.Login
}
