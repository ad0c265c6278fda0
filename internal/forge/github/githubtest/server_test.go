package githubtest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"assay/internal/git/gittest"
)

// recorder collects the complaints that would fail a test.
type recorder struct {
	testing.TB
	complaints chan string
}

func (r recorder) Errorf(format string, args ...any) { r.complaints <- fmt.Sprintf(format, args...) }

func send(t *testing.T, s *Server, method, path, body string) (status int) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+s.Actions.Token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

const base = apiPrefix + "/repos/" + Repo

func TestWhatIsUnknownFailsTheTest(t *testing.T) {
	r := recorder{t, make(chan string, 100)}
	s := New(r, nil)
	s.Open(s.Actions, Proposal{})
	for _, c := range [][3]string{
		{"GET", "/repos/" + Repo + "/pulls/1"},
		{"PUT", base + "/pulls/1/merge"},
		{"DELETE", base + "/pulls/1"},
		{"POST", "/" + Repo + ".git/git-receive-pack"},
		{"GET", base + "/pulls?sort=updated"},
		{"POST", base + "/issues/1/comments", `{"text":"x"}`},
		{"POST", graphQLPath, `{"query":"mutation{}"}`},
	} {
		send(t, s, c[0], c[1], c[2])
		if len(r.complaints) != 1 {
			t.Fatalf("%v drew %d complaints", c, len(r.complaints))
		}
		<-r.complaints
	}
}

func TestReviewsFollowTheRealDiff(t *testing.T) {
	long := strings.Repeat("same\n", 20)
	s := New(t, gittest.Files{"old.txt": long + "end\n", "gone.txt": "x\n"})
	pr, _ := s.Open(s.User("author", Write, "MEMBER"), Proposal{
		Files: gittest.Files{"new*.txt": long + "changed\n"}, Edit: func(r *gittest.Repo) { r.Remove("old.txt", "gone.txt") },
	})
	s.Commit(gittest.Files{"main.txt": "x\n"})
	for place, want := range map[string]int{
		`"new*.txt","line":18`: 200, `"new*.txt","line":17`: 422, `"new*.txt","line":22`: 422, `"old.txt","line":21`: 422,
		`"gone.txt","line":1,"side":"LEFT"`: 200, `"gone.txt","line":1`: 422, `"main.txt","line":1,"side":"LEFT"`: 422,
		`"new*.txt","line":20,"start_line":20,"start_side":"RIGHT"`: 422, `"new*.txt","line":20,"start_line":19`: 422,
	} {
		body := `{"event":"COMMENT","body":"x","commit_id":"` + pr.Head() + `","comments":[{"body":"x","path":` + place + `}]}`
		if got := send(t, s, "POST", base+"/pulls/1/reviews", body); got != want {
			t.Errorf("%s: got %d, want %d", place, got, want)
		}
	}
}

func TestAFaultSticksToOneRequest(t *testing.T) {
	s := New(t, nil)
	pr, _ := s.Open(s.Actions, Proposal{})
	s.Fail(Fault{Nth: 2})
	var got []int
	for range 2 {
		got = append(got, send(t, s, "GET", base+"/pulls/1", ""), send(t, s, "POST", base+"/issues/1/comments", `{"body":"x"}`))
	}
	if fmt.Sprint(got) != "[200 502 200 502]" || len(pr.Comments()) != 0 || !s.Heal() || s.Heal() {
		t.Errorf("got %v, and the comments %v", got, pr.Comments())
	}
}

func TestAHookCanMoveTheHead(t *testing.T) {
	s := New(t, nil)
	pr, _ := s.Open(s.Actions, Proposal{})
	first := pr.Head()
	s.Before(func(Request) { pr.Push(s.Actions, gittest.Files{"a": "a"}) })
	send(t, s, "GET", base+"/pulls/1", "")
	if answer := s.Requests()[0].Answer; strings.Contains(answer, first) || !strings.Contains(answer, pr.Head()) {
		t.Errorf("the answer is %s", answer)
	}
}

func TestTheDescriptionCatchesMistakes(t *testing.T) {
	OctokitFile(t, descriptionFile)
	const checks, pulls = "POST" + inRepo + "/check-runs", "GET" + inRepo + "/pulls"
	for words, request := range map[string]Request{
		"no such operation": {Route: "PUT" + inRepo + "/pulls"},
		"no query colour":   {Route: pulls, Query: url.Values{"colour": {"x"}}, Answer: "[]"},
		"must be one of":    {Route: pulls, Query: url.Values{"state": {"x"}}, Answer: "[]"},
		"want integer":      {Route: pulls + "/{pull_number}", Answer: "{}"},
		"'titel'":           {Route: pulls, Answer: `[{"titel":"x"}]`},
		"'head_sha'":        {Route: checks, Body: `{"name":"x"}`, Status: 422},
		"'verdict'":         {Route: checks, Body: `{"name":"x","head_sha":"x","verdict":"x"}`, Status: 422},
		"want object":       {Route: checks, Status: 422},
	} {
		request.Path, request.Status = "/repos/a/b/c/d", max(request.Status, 200)
		r := recorder{t, make(chan string, 1)}
		conform(r, []Request{request})
		close(r.complaints)
		if complaint := <-r.complaints; !strings.Contains(complaint, words) {
			t.Errorf("got %q, want %q", complaint, words)
		}
	}
}
