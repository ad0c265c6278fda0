package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"assay/internal/forge/gitlab/gitlabtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/server/store/storetest"
)

// lab is a public project on a fake GitLab, its people, and a fake model.
type lab struct {
	*gitlabtest.Server
	// hub has no GitHub here. It lends its model, settings and assertions.
	*hub
	// elsewhere is a host that nothing may reach.
	elsewhere string
	// maintainer's level is inherited from the group.
	maintainer, reporter, stranger *gitlabtest.User
}

// newLab is like newHubOn. When the test ends, it checks that no text of Assay's ran a quick action.
func newLab(t *testing.T, files gittest.Files) *lab {
	t.Helper()
	t.Parallel()
	l := &lab{Server: gitlabtest.New(t, files), hub: &hub{t: t}}
	l.maintainer, l.reporter, l.stranger = l.User("maintainer", gitlabtest.None), l.User("reporter", gitlabtest.Reporter), l.User("stranger", gitlabtest.None)
	l.Project.Inherit(l.maintainer, gitlabtest.Maintainer)
	// With these rights, a quick action that got through would merge.
	l.BotUser(l.Bot.Login, gitlabtest.Maintainer)

	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another host was sent %s %s", r.Method, r.URL)
	}))
	t.Cleanup(elsewhere.Close)
	l.elsewhere = elsewhere.URL

	l.modelFinds()
	l.model = modeltest.New(t, func(r modeltest.Request) modeltest.Reply { return (*l.reply.Load())(r) })
	l.set("GITLAB_URL="+l.URL, "GITLAB_TOKEN="+l.Bot.Token, "GITHUB_SERVER_URL="+l.elsewhere, "GITHUB_API_URL="+l.elsewhere,
		"ASSAY_MODEL=first", "ASSAY_MODEL_URL="+l.model.URL, "ASSAY_MODEL_KEY="+hubModelKey, "ASSAY_MODEL_RETRIES=0", "ASSAY_MODE=quick")
	t.Cleanup(func() {
		for _, action := range l.QuickActions() {
			if action.By == l.Bot.Login {
				t.Errorf("Assay ran the quick action /%s %s", action.Name, action.Argument)
			}
		}
	})
	return l
}

// review runs `assay review` in a terminal, and returns all that it printed.
func (l *lab) review(status int, args ...string) string {
	l.t.Helper()
	var output bytes.Buffer
	cmd := exec.CommandContext(l.t.Context(), binary, append([]string{"review"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = l.t.TempDir(), &output, &output
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir}, l.settings...)
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		l.t.Fatalf("%v, want the status %d\n%s\nrequests: %v", err, status, &output, l.Requests())
	}
	l.keptTheToken(output.String())
	return output.String()
}

// keptTheToken looks for it in what was shown, posted and told to the model.
func (l *lab) keptTheToken(shown string) {
	l.t.Helper()
	shown += fmt.Sprint(l.model.Requests())
	for _, request := range l.Requests() {
		shown += request.String() + request.Body
	}
	for _, form := range append(formsOf(l.Bot.Token), base64.StdEncoding.EncodeToString([]byte("oauth2:"+l.Bot.Token))) {
		if strings.Contains(shown, form) {
			l.t.Errorf("the token got out, as %s", form)
		}
	}
}

// labServer is `assay serve` with GitLab's webhook pointed at it.
type labServer struct {
	*served
	lab *lab
}

func (l *lab) serve(settings ...string) labServer {
	l.t.Helper()
	s := startServer(l.t, storetest.SQLite(l.t), slices.Concat(l.settings, settings)).listening()
	s.Webhook = s.URL + "/webhooks/gitlab"
	l.t.Cleanup(func() { l.keptTheToken(s.String()) })
	return labServer{s, l}
}

func (s labServer) post(event gitlabtest.Event) (status int) {
	status, _ = s.do(event.Request(s.t.Context(), s.Webhook, webhookSecret))
	return status
}

// work fails unless the event gets a job. It waits for that, and counts the model's calls.
func (s labServer) work(event gitlabtest.Event) (calls int) {
	s.t.Helper()
	return s.lab.calling(func() {
		if status := s.post(event); status != http.StatusAccepted {
			s.t.Fatalf("answered with %d: %s", status, event.Payload)
		}
		s.idle()
	})
}

// status is the state of the newest status on the head.
func (l *lab) status(mr *gitlabtest.MergeRequest) string {
	if all := l.Statuses(mr.Head()); len(all) > 0 {
		return all[len(all)-1].State
	}
	return "none"
}

// notes lists the bodies of Assay's notes in the conversation that start with a prefix.
func (l *lab) notes(mr *gitlabtest.MergeRequest, prefix string) (bodies []string) {
	for _, note := range mr.Notes() {
		if note.Author == l.Bot.Login && strings.HasPrefix(note.Body, prefix) {
			bodies = append(bodies, note.Body)
		}
	}
	return bodies
}

// summary returns the merge request's one summary.
func (l *lab) summary(mr *gitlabtest.MergeRequest) string {
	l.t.Helper()
	found := l.notes(mr, summaryMarker)
	if len(found) != 1 {
		l.t.Fatalf("%d summaries among %+v", len(found), mr.Notes())
	}
	return found[0]
}

// threadPlaces lists where the notes on the diff sit, as "old path:line new path:line".
func threadPlaces(mr *gitlabtest.MergeRequest) (all []string) {
	for _, note := range mr.DiffNotes() {
		p := note.Position
		all = append(all, fmt.Sprintf("%s:%d %s:%d", p.OldPath, p.OldLine, p.NewPath, p.NewLine))
	}
	slices.Sort(all)
	return all
}
