package forgetest

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"assay/internal/forge"
	"assay/internal/safetext"
)

// through gives the bot's client of a server that stands in the forge's place.
func (s suite) through(handler http.Handler) forge.Forge {
	server := httptest.NewServer(handler)
	s.t.Cleanup(server.Close)
	options := s.Options(Bot)
	options.URL = &url.URL{Scheme: "http", Host: server.Listener.Addr().String(), Path: options.URL.Path}
	return s.connect(options)
}

// everyCall makes each call that a forge supports and that needs a request, and gives its error by name.
func (s suite) everyCall(f forge.Forge, pr forge.PullRequest) map[string]error {
	ctx, w, n, words := s.ctx, f.Writer(), pr.Number, text("Words")
	check, title := forge.Check{Commit: pr.Head, Name: "Check", Number: n}, safetext.NewTitle("Title")
	errs := map[string]error{
		"Self":              errOf(f.Self(ctx)),
		"PullRequest":       errOf(f.PullRequest(ctx, n)),
		"OpenPullRequests":  errOf(f.OpenPullRequests(ctx, pr.Source)),
		"Permission":        errOf(f.Permission(ctx, pr.Author.Login)),
		"HeadSince":         errOf(f.HeadSince(ctx, pr)),
		"Pusher":            errOf(f.Pusher(ctx, pr)),
		"Labellings":        errOf(f.Labellings(ctx, n)),
		"OwnComments":       errOf(f.OwnComments(ctx, n, "x")),
		"OwnCommentsSince":  errOf(f.OwnCommentsSince(ctx, time.Now(), "x")),
		"OwnInlineComments": errOf(f.OwnInlineComments(ctx, n, "x")),
		"Replies":           errOf(f.Replies(ctx, n, 1)),
		"OwnCheck":          errOf(f.OwnCheck(ctx, pr.Head, check.Name, "")),
		"RunningCheck":      errOf(f.RunningCheck(ctx, check)),
		"Issue":             errOf(f.Issue(ctx, n)),
		"Conversation":      errOf(f.Conversation(ctx, n, false)),
		"CheckRuns":         errOf(f.CheckRuns(ctx, pr.Head)),
		"Repository":        errOf(f.Repository(ctx, s.repo)),
		"CanRead":           errOf(f.CanRead(ctx, s.repo, pr.Author.Login)),
		"Readers":           errOf(f.Readers(ctx, s.repo)),
		"StartCheck":        errOf(w.StartCheck(ctx, check)),
		"FinishCheck":       w.FinishCheck(ctx, 1, check, forge.CheckResult{Conclusion: forge.Failure}, words),
		"CreateComment":     errOf(w.CreateComment(ctx, n, words)),
		"EditComment":       w.EditComment(ctx, n, 1, words),
		"CreateReview":      w.CreateReview(ctx, n, forge.Review{Commit: pr.Head, Body: words, Comments: []forge.InlineComment{added("Words")}}),
		"Reply":             w.Reply(ctx, n, 1, words),
		"React":             w.React(ctx, n, 1, false),
		"AddLabels":         w.AddLabels(ctx, n, []string{"x"}),
		"RemoveLabel":       w.RemoveLabel(ctx, n, "x"),
		"EditPullRequest":   w.EditPullRequest(ctx, n, title, safetext.Description{}),
		"Commit":            errOf(w.Commit(ctx, forge.Commit{Branch: "b", Parent: pr.Head, Message: title, Files: []forge.File{{Path: "a.txt"}}})),
		"OpenDraft":         errOf(w.OpenDraft(ctx, forge.Draft{Source: "b", Target: "main", Title: title, Body: words})),
	}
	if f.Traits().Resolves {
		errs["OwnThreads"], errs["ResolveThreads"] = errOf(f.OwnThreads(ctx, n, "x")), w.ResolveThreads(ctx, n, []forge.ThreadID{"1"})
	}
	for name, err := range errs {
		if errors.Is(err, errors.ErrUnsupported) {
			delete(errs, name)
		}
	}
	return errs
}

// brokenServers repeat the token, in a long message of several lines.
func (s suite) brokenServers() {
	token, pr := s.Options(Bot).Token, s.read(s.fork)
	said := fmt.Sprintf(`{"message":"%s\n::error::%s"}`, token, strings.Repeat("x", 5000))
	for status, body := range map[int]string{
		http.StatusOK: "<html>Sign in, " + token, http.StatusUnauthorized: said, http.StatusTeapot: said,
		http.StatusTooManyRequests: said, http.StatusBadGateway: said,
	} {
		broken := s.through(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}))
		for name, err := range s.everyCall(broken, pr) {
			_, isOutage := errors.AsType[*forge.OutageError](err)
			switch words := fmt.Sprint(err); {
			case err == nil, errors.Is(err, forge.ErrNoIssue), errors.Is(err, forge.ErrNoRepository), errors.Is(err, forge.ErrMoved), errors.Is(err, forge.ErrRejected):
				s.t.Errorf("%s took status %d for an answer: %.300v", name, status, err)
			case strings.Contains(words, token) || strings.Contains(words, "\n") || len(words) > 600:
				s.t.Errorf("%s, after status %d, is not one short line with no token: %.700q", name, status, words)
			case isOutage != (status == http.StatusTooManyRequests || status == http.StatusBadGateway):
				s.t.Errorf("%s, after status %d, says that an outage is %v: %v", name, status, isOutage, err)
			}
		}
	}
}

func (s suite) redirects() {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		s.t.Errorf("%s %s reached another origin", r.Method, r.URL)
	}))
	defer elsewhere.Close()
	for name, err := range s.everyCall(s.through(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect)), s.read(s.fork)) {
		s.fails(name, err, nil)
	}
}

// losingAnAnswer lets its first write take effect, and then answers as a proxy that gave up.
func (s suite) losingAnAnswer() forge.Writer {
	var lost atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.Options(Bot).URL.Host})
	proxy.ModifyResponse = func(resp *http.Response) error {
		if resp.Request.Method != http.MethodGet && lost.CompareAndSwap(false, true) {
			resp.StatusCode = http.StatusGatewayTimeout
		}
		return nil
	}
	return s.through(proxy).Writer()
}

func (s suite) lostAnswers() {
	// An adapter may find out that the write worked, or take it back. It may not write twice, or say that it was refused.
	isOnceAtMost := func(err error, bodies ...string) {
		s.t.Helper()
		for _, body := range bodies {
			if times := len(shown(s.fork, body)); times > 1 || times == 0 && err == nil || errors.Is(err, forge.ErrRejected) {
				s.t.Errorf("%q is shown %d times, after the error %v", body, times, err)
			}
		}
	}
	isOnceAtMost(errOf(s.losingAnAnswer().CreateComment(s.ctx, s.fork.Number(), text("Lost comment"))), "Lost comment")
	isOnceAtMost(s.losingAnAnswer().CreateReview(s.ctx, s.fork.Number(), s.review("Lost review", added("Lost line"))), "Lost review", "Lost line")
	s.isNeitherApprovedNorPending()
}
