package all

import (
	"net/http"
	"strings"
	"testing"

	"assay/internal/forge"
)

// FuzzDelivery gives one body to every forge, as a delivery and as an address.
func FuzzDelivery(f *testing.F) {
	const (
		head   = `"0123456789012345678901234567890123456789"`
		about  = `"repository": {"full_name": "octo/demo", "id": 1}, "sender": {"login": "kit", "id": 2, "type": "User"}`
		branch = `{"sha": ` + head + `, "ref": "b", "repo": {"full_name": "kit/demo", "id": 3}}`
		inLab  = `"project": {"id": 1, "path_with_namespace": "top/sub/demo"}, "user": {"id": 2, "username": "kit"}`
	)
	f.Add("pull_request", `{"action": "opened", "number": 7, "pull_request": {"number": 7, "head": `+branch+`, "base": `+branch+`}, `+about+`}`)
	f.Add("issue_comment", `{"action": "created", "is_pull": true, "issue": {"number": 7, "pull_request": {}}, "comment": {"id": 9, "body": "/review",
		"created_at": "2026-01-02T03:04:05Z", "user": {"login": "kit", "id": 2, "type": "User"}}, `+about+`}`)
	f.Add("Merge Request Hook", `{"object_kind": "merge_request", "object_attributes": {"iid": 7, "action": "open", "state": "opened",
		"source_project_id": 3, "target_project_id": 1, "last_commit": {"id": `+head+`}}, `+inLab+`}`)
	//nolint:misspell // GitLab's spelling.
	f.Add("Note Hook", `{"object_kind": "note", "object_attributes": {"id": 9, "note": "/review", "noteable_type": "MergeRequest",
		"created_at": "2026-01-02 03:04:05 UTC", "author_id": 2}, "merge_request": {"iid": 7}, `+inLab+`}`)
	f.Add("ping", "payload=%7B%7D")
	f.Add("", "https://code.test/lab/top/sub/demo/-/merge_requests/4/diffs")
	f.Add("", "https://code.test/gitea/octo/demo/pulls/3")

	host := hostWith(f, instances)
	f.Fuzz(func(t *testing.T, name, body string) {
		header := http.Header{"X-Github-Delivery": {"1"}, "X-Gitea-Delivery": {"1"}, "X-Github-Event": {name}, "X-Gitea-Event": {name}, "X-Gitlab-Event": {name}}
		for _, kind := range Kinds {
			hook, err := kind.ReadWebhook(header, []byte(body))
			if e := hook.Event; err == nil && e.Kind != forge.Irrelevant && (e.Number <= 0 || leadsElsewhere(e.Repo) || e.Kind == forge.Changed && len(e.Head) < 40) {
				t.Errorf("%s gives %+v", kind.Name, e)
			}
		}
		if address, err := ParseAddress(body); err == nil {
			if _, repo, number, err := address.Resolve(host); err == nil && (number <= 0 || leadsElsewhere(repo)) {
				t.Errorf("the address gives %q and %d", repo, number)
			}
		}
	})
}

func leadsElsewhere(repo string) bool {
	path := "/" + repo + "/"
	return !strings.Contains(repo, "/") || strings.ContainsAny(repo, "?#%\\: \r\n") ||
		strings.Contains(path, "/../") || strings.Contains(path, "/./") || strings.Contains(path, "//")
}
