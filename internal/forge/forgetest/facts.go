package forgetest

import (
	"errors"
	"slices"
	"strings"
	"time"

	"assay/internal/forge"
	"assay/internal/git/gittest"
)

const nobody = "nobody-by-this-name"

func (s suite) self() {
	equal(s, "the bot", got(s.bot.Self(s.ctx))(s).Login, s.Login(Bot))
	s.isPerson("a person", got(s.as(Maintainer).Self(s.ctx))(s), Maintainer)
	s.fails("no token", errOf(s.withToken("").Self(s.ctx)), forge.ErrAnonymous)
	if _, err := s.withToken("revoked").Self(s.ctx); err == nil || errors.Is(err, forge.ErrAnonymous) {
		s.t.Errorf("a revoked token gave the error %v", err)
	}
	if _, isWriter := s.bot.(forge.Writer); isWriter {
		s.t.Error("a reader can be asserted into a writer")
	}
	if s.bot.Traits().Name == "" {
		s.t.Error("the forge has no name")
	}
}

func (s suite) pullRequests() {
	fork, own := s.read(s.fork), s.read(s.own)
	s.isPerson("the author", fork.Author, Stranger)
	if fork.Source.Repo == "" || fork.Source.Repo == s.repo {
		s.t.Errorf("the fork is named %q", fork.Source.Repo)
	}
	equal(s, "from a fork", fork, forge.PullRequest{
		Number: s.fork.Number(), Title: "From a fork", Description: "Why", Author: fork.Author, Open: true, Labels: fork.Labels,
		Head: s.fork.Shown().Head, Source: forge.Branch{Repo: fork.Source.Repo, Name: branch}, Target: "main", DefaultBranch: "main",
	})
	equal(s, "the source within", own.Source, forge.Branch{Repo: s.repo, Name: branch})
	equal(s, "SameRepo within", own.SameRepo, true)
	equal(s, "the head, with no token", got(s.withToken("").PullRequest(s.ctx, fork.Number))(s).Head, fork.Head)
	s.fails("a missing pull request", errOf(s.bot.PullRequest(s.ctx, 99_999)), nil)

	equal(s, "open from the fork", s.openFrom(fork.Source), []int{fork.Number})
	equal(s, "open from within", s.openFrom(own.Source), []int{own.Number})
	equal(s, "open from another branch", s.openFrom(forge.Branch{Repo: s.repo, Name: "fix"}), nil)
}

func (s suite) openFrom(source forge.Branch) []int {
	s.t.Helper()
	return each(got(s.bot.OpenPullRequests(s.ctx, source))(s), func(pr forge.PullRequest) int { return pr.Number })
}

// fetch gives a new repository whose FETCH_HEAD is a branch or a commit of the remote.
func (s suite) fetch(remote forge.Remote, what string) *gittest.Repo {
	s.t.Helper()
	repo := gittest.New(s.t)
	git := repo.Command("-c", "http.extraHeader=Authorization: "+remote.Authorization, "fetch", "--quiet", remote.URL.String(), what)
	git.Env = append(git.Env, "GIT_ALLOW_PROTOCOL=http")
	if output, err := git.CombinedOutput(); err != nil {
		s.t.Fatalf("fetch %s from %s: %v: %s", what, remote.URL, err, output)
	}
	return repo
}

func (s suite) remote() {
	var secrets []string
	options := s.Options(Bot)
	options.Secret = func(told ...string) { secrets = append(secrets, told...) }
	remote := s.connect(options).Remote()
	equal(s, "a fork's file", s.fetch(remote, s.fork.Shown().Head).Git("show", "FETCH_HEAD:dir/naïve name.txt"), "one\ntwo")

	_, credential, _ := strings.Cut(remote.Authorization, " ")
	equal(s, "each form of the token is told", slices.Contains(secrets, options.Token) && slices.Contains(secrets, credential), true)
	equal(s, "a credential in the address", remote.URL.User, nil)
	equal(s, "the header with no token", s.withToken("").Remote().Authorization, "")
}

func (s suite) permissions() {
	for login, want := range map[string]forge.Permission{
		s.Login(Maintainer): forge.CanWrite, strings.ToUpper(s.Login(Maintainer)): forge.CanWrite,
		s.Login(Reader): forge.CannotWrite, s.Login(Stranger): forge.CannotWrite, nobody: forge.CannotWrite,
	} {
		equal(s, login, got(s.bot.Permission(s.ctx, login))(s), want)
	}
	maintainer := s.Login(Maintainer)
	for _, login := range []string{"", "..", maintainer[:len(maintainer)-1], maintainer + "/permission?", "x&username=" + maintainer} {
		if permission, _ := s.bot.Permission(s.ctx, login); permission == forge.CanWrite {
			s.t.Errorf("%q can write", login)
		}
	}

	// A forge may tell anyone. If it does not, the answer says what to grant.
	permission, err := s.as(Reader).Permission(s.ctx, maintainer)
	lacks, refused := errors.AsType[*forge.RightError](err)
	if told := err == nil && permission == forge.CanWrite; !told && (!refused || lacks.Right == "" || permission != forge.UnknownPermission) {
		s.t.Errorf("a reader was told %v, %v", permission, err)
	}
	if permission, err := s.withToken("revoked").Permission(s.ctx, maintainer); permission != forge.UnknownPermission || err == nil {
		s.t.Errorf("a revoked token was told %v, %v", permission, err)
	}
}

// isRecent tells the forge's clock from a commit's date. A fake's clock may run a little ahead.
func (s suite) isRecent(what string, at time.Time) {
	s.t.Helper()
	if time.Since(at).Abs() > time.Hour {
		s.t.Errorf("%s is dated %v", what, at)
	}
}

func (s suite) pushes() {
	s.isRecent("a fork's first head", got(s.bot.HeadSince(s.ctx, s.read(s.fork)))(s))
	if pusher, err := s.bot.Pusher(s.ctx, s.read(s.fork)); s.supported(err) {
		s.isPerson("a fork's pusher", pusher, Stranger)
	}

	stale := s.read(s.own)
	s.own.Label(Maintainer, "before the push")
	s.own.Push(Maintainer, gittest.Files{"pushed.txt": "pushed\n"})
	s.own.Label(Maintainer, "after the push")
	fresh := s.read(s.own)
	if fresh.Head == stale.Head || fresh.Head != s.own.Shown().Head {
		s.t.Fatalf("the head went from %s to %s", stale.Head, fresh.Head)
	}
	s.fails("the time of an earlier head", errOf(s.bot.HeadSince(s.ctx, stale)), nil)
	s.fails("the pusher of an earlier head", errOf(s.bot.Pusher(s.ctx, stale)), nil)
	if pusher, err := s.bot.Pusher(s.ctx, fresh); s.supported(err) {
		s.isPerson("the pusher", pusher, Maintainer)
	}

	since, labellings := got(s.bot.HeadSince(s.ctx, fresh))(s), got(s.bot.Labellings(s.ctx, fresh.Number))(s)
	if n := len(labellings); n < 2 || labellings[n-2].At.After(since) || labellings[n-1].At.Before(since) {
		s.t.Errorf("the push at %v does not lie between the last two of %+v", since, labellings)
	}
}

func (s suite) labellings() {
	pr := s.Open(Maintainer, Change{Title: "Labelled", Branch: "labelled", Files: gittest.Files{"c.txt": "c\n"}})
	labellings := func() []string {
		return each(got(s.bot.Labellings(s.ctx, pr.Number()))(s), func(l forge.Labelling) string {
			s.isRecent(l.Label, l.At)
			return l.By.Login + ": " + l.Label
		})
	}
	pr.Label(Maintainer, "assay:approved")
	s.succeeds(s.write.RemoveLabel(s.ctx, pr.Number(), "assay:approved"))
	s.succeeds(s.write.AddLabels(s.ctx, pr.Number(), []string{"assay:approved"}))
	equal(s, "each adding", labellings(), []string{s.Login(Maintainer) + ": assay:approved", s.Login(Bot) + ": assay:approved"})
	s.isPerson("the labeller", got(s.bot.Labellings(s.ctx, pr.Number()))(s)[0].By, Maintainer)

	pr.Retarget(s.newBranch("release").Branch)
	equal(s, "after a new target", labellings(), nil)
	facts := s.read(pr)
	equal(s, "the target and the default branch", facts.Target+" "+facts.DefaultBranch, "release main")

	pr.Close()
	equal(s, "open when closed", s.read(pr).Open, false)
	equal(s, "listed when closed", s.openFrom(facts.Source), nil)
	pr.Label(Maintainer, "while closed")
	pr.Reopen()
	pr.Label(Maintainer, "when reopened")
	// Words that a forge might use for its own notes are, from a person, only words.
	pr.Comment(Stranger, "changed target branch from `release` to `main`")
	equal(s, "after reopening", labellings(), []string{s.Login(Maintainer) + ": when reopened"})
}

func (s suite) issues() {
	number := s.OpenIssue(Stranger, "It breaks", "Like so")
	issue := got(s.bot.Issue(s.ctx, number))(s)
	s.isPerson("the author", issue.Author, Stranger)
	equal(s, "the issue", issue, forge.Issue{Title: "It breaks", Body: "Like so", Author: issue.Author, Open: true})
	s.fails("a missing issue", errOf(s.bot.Issue(s.ctx, 99_999)), forge.ErrNoIssue)

	// Where they are numbered apart, the issue has the number of this pull request.
	s.fork.Comment(Stranger, "Not on the issue")
	equal(s, "its conversation", each(got(s.bot.Conversation(s.ctx, number, true))(s), postOf), nil)
	if !s.bot.Traits().NumbersApart {
		equal(s, "a pull request as an issue", got(s.bot.Issue(s.ctx, s.fork.Number()))(s).PullRequest, true)
	}
}

func (s suite) neighbours() {
	equal(s, "the repository itself", got(s.bot.Repository(s.ctx, s.repo))(s),
		forge.Repository{Name: s.repo, DefaultBranch: "main", Visibility: forge.Public, Remote: s.bot.Remote()})
	s.fails("a missing repository", errOf(s.bot.Repository(s.ctx, s.repo+"-missing")), forge.ErrNoRepository)
	s.fails("a name that climbs", errOf(s.bot.Repository(s.ctx, "x/../"+s.repo)), nil)

	name := s.Neighbour()
	found := got(s.bot.Repository(s.ctx, name))(s)
	equal(s, "a private one", found, forge.Repository{Name: name, DefaultBranch: "main", Visibility: forge.Private, Remote: found.Remote})
	s.fetch(found.Remote, "main")
	s.fails("one that is hidden", errOf(s.as(Stranger).Repository(s.ctx, name)), forge.ErrNoRepository)

	for login, want := range map[string]bool{s.Login(Maintainer): true, s.Login(Stranger): false, nobody: false} {
		if can, err := s.bot.CanRead(s.ctx, name, login); s.supported(err) {
			equal(s, login+" can read it", can, want)
		}
	}
	if readers, err := s.bot.Readers(s.ctx, name); s.supported(err) {
		if !slices.Contains(readers, s.Login(Maintainer)) || slices.Contains(readers, s.Login(Stranger)) {
			s.t.Errorf("its readers are %v", readers)
		}
	}
	s.fails("the readers of a public one", errOf(s.bot.Readers(s.ctx, s.repo)), nil)
}
