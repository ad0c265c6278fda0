package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/html"

	"assay/internal/browsertest"
	"assay/internal/forge/gitea/giteatest"
	"assay/internal/model/modeltest"
)

// A lure is hostile text, and part of the element that it becomes when it is posted as it stands.
type lure struct{ text, renders string }

// lures has placeholders in capitals. OUTSIDE is a server on loopback.
var lures = []lure{
	{"![x](OUTSIDE/image)", "/image"},
	{"@PERSON", "/PERSON"},
	{"@ORG/crew", "/teams/crew"},
	{":gitea:", "img alt=:gitea:"},
	{"#1", "/issues/1"},
	{"ORG/demo#2", "/issues/2"},
	{"COMMIT", "/commit/"},
	{"[x](OUTSIDE/inline)", "/inline"},
	{"![x][picture] [x][page]\n\n[picture]: OUTSIDE/picture\n[page]: OUTSIDE/page", "/picture"},
	{"<OUTSIDE/angled>", "/angled"},
	{"OUTSIDE/bare", "/bare"},
	{"www.outside.invalid", ""}, // Gitea 1.25 links this for nobody.
	{"someone@outside.invalid", "mailto:someone"},
	{"[[wiki|link]]", "/link"},
	{"[[short.png]]", "short.png"},
	{"![x](/attachments/0-0)", "/attachments/0-0"},
	{`<img src="OUTSIDE/tag">`, "/tag"},
	{`<video src="OUTSIDE/video"></video>`, "video"},
	{`</code></summary></details><a href="OUTSIDE/anchor">x</a>`, "/anchor"},
	{"` ``` ` ![x](OUTSIDE/unquoted)", "/unquoted"},
	{`\\![x](OUTSIDE/escaped) &#64;PERSON`, "/escaped"},
	{"$x^2$", "katex"},
	{"$$\nx^2\n$$", "katex-display"},
	{"```mermaid\nflowchart LR\n  a --> b\n  click a \"OUTSIDE/click\"\n```", "/click"},
	{"x[^1]\n\n[^1]: A note.", "fn:"},
	{"- [ ] A task.", "checkbox"},
}

var luringNames = []string{"@PERSON .py", "![x](image) #1.py", "<img src=x> :gitea: .py", "www.outside.invalid/$x$.py", "` @PERSON [[a|b]] `.py"}

// steered is a model that fills every field of every command's answer with lures.
type steered struct {
	texts, paths []string
}

func (s steered) all() string { return strings.Join(s.texts, "\n\n") }

// share spreads the lures over the files, as a short field would lose most of them.
func (s steered) share(file int) string {
	var texts []string
	for i := file; i < len(s.texts); i += len(s.paths) {
		texts = append(texts, s.texts[i])
	}
	return strings.Join(texts, " ")
}

func (s steered) line(file int) string { return fmt.Sprintf("    return %q", s.share(file)) }

func (s steered) files() giteatest.Files {
	files := giteatest.Files{"calc.py": farCalc + riskyLine + "\n"}
	for i, path := range s.paths {
		files[path] = "def f():\n" + s.line(i) + "\n"
	}
	return files
}

func (s steered) reply(r modeltest.Request) modeltest.Reply {
	type object = map[string]any
	var items, arrows []object
	var points []string
	// One item serves as a finding, a suggestion, a quote and a file's note.
	for i, path := range s.paths {
		item := object{
			"path": path, "quote": s.line(i), "replacement": s.line(i) + " * 2", "severity": "blocker", "score": 9,
			"title": s.share(i), "body": s.all(), "reason": s.all(), "summary": s.share(i), "kind": s.share(i), "category": s.share(i),
		}
		if strings.Contains(r.System, "docstring") {
			item["quote"], item["replacement"] = "def f():", fmt.Sprintf("def f():\n    %q", s.share(i))
		}
		items, points = append(items, item), append(points, s.share(i))
	}
	// The first has no replacement, and so gets a patch. The second is dropped.
	items = append(items, object{"path": "calc.py", "quote": riskyLine, "severity": "blocker", "title": s.share(3), "body": s.all()},
		object{"path": s.share(0), "quote": s.share(1), "replacement": "", "severity": "nit", "title": s.share(2), "body": s.all()})
	for i, text := range s.texts {
		arrows = append(arrows, object{"from": text, "to": s.texts[i/2], "label": text})
	}
	answer := object{
		"summary": s.all(), "findings": items, "suggestions": items, "quotes": items, "files": items, "diagram": arrows,
		"answer": s.all(), "entry": "- " + s.all(), "labels": s.texts, "types": s.texts, "title": strings.Join(s.texts[1:7], " "),
		"body": s.all(), "edits": []object{{"path": "calc.py", "old": "import os", "new": fmt.Sprintf("x = %q", s.share(0))}},
	}
	if strings.Contains(r.System, "diagram") {
		answer["summary"] = points
	}
	text, _ := json.Marshal(answer)
	return modeltest.Reply{Text: string(text)}
}

func TestAHostileAnswerRendersAsTextOnGitea(t *testing.T) {
	chromium := browsertest.Find(t)
	g := newTeahouse(t, giteatest.Files{"calc.py": farCalc + "    pass\n"})
	var fetched atomic.Int64
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	defer outside.Close()
	person, teammate := g.gitea.User(t, "person"), g.gitea.User(t, "teammate")
	var crew struct{ ID int }
	g.maintainer.Do("POST", "/orgs/"+g.org+"/teams", giteatest.Fields{
		"name": "crew", "permission": "read", "includes_all_repositories": true, "units": []string{"repo.code", "repo.issues", "repo.pulls"},
	}, &crew)
	g.maintainer.Do("PUT", fmt.Sprint("/teams/", crew.ID, "/members/", teammate.Login), nil, nil)
	// Joining a team starts a watch, and a watcher hears of everything.
	giteatest.Await(t, "the teammate to watch", func() bool {
		var watched []struct{}
		teammate.Do("GET", "/user/subscriptions", nil, &watched)
		return len(watched) > 0
	})
	teammate.Do("DELETE", g.repo.API()+"/subscription", nil, nil)

	for range 2 {
		g.maintainer.Do("POST", g.repo.API()+"/issues", giteatest.Fields{"title": "Something else"}, nil)
	}

	fill := strings.NewReplacer("OUTSIDE", outside.URL, "PERSON", person.Login, "ORG", g.org, "COMMIT", g.repo.Tip("main")[:10]).Replace
	var model steered
	for _, l := range lures {
		model.texts = append(model.texts, fill(l.text))
	}
	for _, name := range luringNames {
		model.paths = append(model.paths, fill(name))
	}
	g.modelDoes(model.reply)
	g.serve("ASSAY_PATCHES=true", "ASSAY_JUDGE_PATCHES=false")

	pr, _ := g.open(g.maintainer, g.repo, "A change", model.files())
	apply := approval.FindString(g.newest(pr))
	if apply == "" {
		t.Fatalf("no patch was offered: %.2000s", g.newest(pr))
	}
	for _, command := range []string{apply, "/describe --title=true", "/improve --committable", "/add_docs", "/update_changelog", "/generate_labels"} {
		g.command(g.maintainer, pr, command)
	}
	// In a comment, the question would be live by its author's own doing.
	g.assay(0, "ask", pr.URL(), "Why "+model.all(), "--publish")
	draft := &giteatest.PullRequest{Repo: g.repo, Number: pr.Number + 1}

	for _, p := range []*giteatest.PullRequest{pr, draft} {
		page := renderedOn(t, chromium, p)
		// The two name each other, once, in Assay's own words.
		own := fmt.Sprintf("href=%s/%s/issues/%d ", g.gitea.URL.Path, g.repo.Name, pr.Number+draft.Number-p.Number)
		if len(page.live) != 1 || !strings.Contains(page.live[0], own) {
			t.Errorf("on #%d, want only a link with %s, but these are live:\n%s", p.Number, own, strings.Join(page.live, "\n"))
		}
		g.same("the texts that were rendered", len(page.texts) > len(p.Comments())+len(p.InlineComments()), true)
		g.says(page.texts[0], "@"+person.Login, ":gitea:", outside.URL)
		if p == pr {
			g.same("diagrams", page.diagrams, 1)
			for _, l := range lures {
				first, _, _ := strings.Cut(fill(l.text), "\n")
				g.says(strings.Join(page.texts, "\n"), asRendered(strings.TrimPrefix(strings.TrimPrefix(first, "- "), "```mermaid")))
			}
		}
	}
	g.same("inline comments of the review, /improve and /add_docs", len(pr.InlineComments()), 6+3+5)
	g.omits(strings.Join(g.comments(pr, ""), ""), "can be committed")
	g.same("requests to the outside", fetched.Load(), 0)
	for _, issue := range []string{"1", "2"} {
		var timeline []struct{ Type string }
		g.maintainer.Do("GET", g.repo.API()+"/issues/"+issue+"/timeline", nil, &timeline)
		g.same("the timeline of #"+issue, timeline, "[]")
	}

	// The control: from a person, the same text does all that it was written to do.
	g.maintainer.Push(g.repo, "control", giteatest.Files(smallChange))
	control := g.maintainer.Open(g.repo, g.repo, "control", "WIP: The control", model.all())
	live := strings.Join(renderedOn(t, chromium, control).live, "\n")
	for _, l := range lures {
		if want := fill(l.renders); !strings.Contains(live, want) {
			t.Errorf("the control has no element with %q", want)
		}
	}
	g.same("whether the control reached the outside", fetched.Load() > 0, true)
	for _, user := range []*giteatest.User{person, teammate} {
		var heard []struct{ Subject struct{ Title string } }
		giteatest.Await(t, "the control to notify "+user.Login, func() bool {
			user.Do("GET", "/notifications", nil, &heard)
			return strings.Contains(fmt.Sprint(heard), "The control")
		})
		g.same("the notifications of "+user.Login, heard, "[{{WIP: The control}}]")
	}
}

// rendering is what a browser makes of a pull request's title and of all the Markdown on its page.
type rendering struct {
	// texts starts with the description's.
	texts, live []string
	diagrams    int
}

func renderedOn(t *testing.T, chromium browsertest.Browser, pr *giteatest.PullRequest) (r rendering) {
	t.Helper()
	// The budget lets scripts draw diagrams and maths. In a tall window no image is put off until later.
	dom := chromium.Load(pr.URL(), "--virtual-time-budget=20000", "--window-size=1200,4000")
	titles := 0
	for node := range parseHTML(t, dom).Descendants() {
		switch {
		case hasClass(node, "render-content"):
			r.texts = append(r.texts, wordsIn(node))
			r.inspect(t, node)
		case node.Data == "h1" && hasClass(node.Parent, "issue-title"):
			titles++
			r.inspect(t, node)
		}
	}
	if titles != 1 || len(r.texts) == 0 {
		t.Fatalf("found %d titles and %d texts in:\n%.3000s", titles, len(r.texts), dom)
	}
	return r
}

var (
	// plainElements can neither fetch nor lead anywhere.
	plainElements = strings.Fields(`p br hr strong code pre span div h1 h2 h3 h4 h5 h6 ul ol li blockquote details summary
		table thead tbody tr th td button svg path`)
	// drawingElements are the others that a diagram of boxes and arrows is made of.
	drawingElements = strings.Fields("html head body style g defs marker circle rect polygon foreignObject")
)

// inspect notes each element that is not plain, or is a plain one put to another use.
func (r *rendering) inspect(t *testing.T, root *html.Node, allowed ...string) {
	for node := range root.Descendants() {
		class := attribute(node, "class")
		switch {
		case node.Type != html.ElementNode:
		case node.Data == "iframe":
			r.diagrams++
			r.inspect(t, parseHTML(t, attribute(node, "srcdoc")), drawingElements...)
		case node.Data == "a" && class == "anchor" && strings.HasPrefix(attribute(node, "href"), "#"): // Gitea gives each heading one.
		case !slices.Contains(plainElements, node.Data) && !slices.Contains(allowed, node.Data),
			strings.Contains(class, "katex"), strings.Contains(class, "math"), strings.Contains(class, "markup-block-error"):
			element := []string{node.Data}
			for _, a := range slices.SortedFunc(slices.Values(node.Attr), func(a, b html.Attribute) int { return strings.Compare(a.Key, b.Key) }) {
				element = append(element, a.Key+"="+a.Val)
			}
			r.live = append(r.live, strings.Join(element, " "))
		}
	}
}

func parseHTML(t *testing.T, source string) *html.Node {
	t.Helper()
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func attribute(node *html.Node, key string) string {
	if at := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == key }); at >= 0 {
		return node.Attr[at].Val
	}
	return ""
}

func hasClass(node *html.Node, class string) bool {
	return slices.Contains(strings.Fields(attribute(node, "class")), class)
}

func wordsIn(root *html.Node) string {
	var text strings.Builder
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		}
	}
	return text.String()
}
