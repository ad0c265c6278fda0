//go:build linux

package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"assay/internal/forge/github/githubtest"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/server/store/storetest"
)

var edges = slices.Concat(changeEdges, ruleEdges, settingsEdges, modelEdges, checkerEdges, fileEdges, forgeEdges)

var (
	accepted   = outcome{}
	cleanReply = modeltest.Reply{Text: cleanAnswer}
)

func withNote(words string) outcome   { return outcome{0, words} }
func wrongUsage(words string) outcome { return outcome{2, words} }
func unfinished(words string) outcome { return outcome{3, words} }
func unsealed(words string) outcome   { return outcome{4, words} }

var changeEdges = []edge{
	{"One changed file, binaries too", func(x *trial, n int) outcome {
		return x.reviewOf(gittest.Files{"a.png": filledTo("\x89PNG\r\n\x1a\n…", "\x00", n)})
	}, accepted, unfinished("for one file"), cheap},
	{"One changed file, binaries too", func(x *trial, n int) outcome {
		x.history(nil).sparse("a.bin", n)
		return x.reviewOfWork()
	}, accepted, unfinished("for one file"), cheap},
	{"All text in a change, counting 48 bytes more for each line", func(x *trial, n int) outcome {
		return x.reviewOf(gittest.Files{"a.txt": strings.Repeat("a", n%49) + strings.Repeat("\n", n/49)})
	}, accepted, unfinished("MiB of text"), costlyAt},
	{"All text in a change, counting 48 bytes more for each line", func(x *trial, n int) outcome {
		const line = "Some plain words make up this line, and the next one is just the same as this.\n"
		const each = 1 << 16 * (len(line) + 48)
		files := crowd(n/each, "", ".txt", strings.Repeat(line, 1<<16))
		files["rest.txt"] = strings.Repeat(line, n%each/(len(line)+48)) + strings.Repeat("a", n%each%(len(line)+48))
		return x.reviewOf(files)
	}, accepted, unfinished("MiB of text"), costly},
	{"Changed files", func(x *trial, n int) outcome {
		return x.reviewOf(crowd(n, "", ".txt", "a\n"))
	}, accepted, unfinished("files; review it in parts"), costlyAt},
	{"Changed files", func(x *trial, n int) outcome {
		return x.history(crowd(n, "old/", ".txt", "a\n"), imported("change", "Move", nil)+"R old new\n").review()
	}, accepted, unfinished("files; review it in parts"), costly},
	{"Changed folders", func(x *trial, n int) outcome {
		repo := x.history(nil).repo()
		folders := func(count int, id string) string { return numbered(count, "040000 tree "+id+"\t"+id[:4]+"#\n", "") }
		empty := repo.Feed("", "mktree")
		top := repo.Feed(folders(n/500, repo.Feed(folders(499, empty), "mktree"))+folders(n%500, empty), "mktree")
		repo.Git("update-ref", "refs/heads/change", repo.Git("commit-tree", top, "-p", "main", "-m", "Change"))
		return x.review()
	}, accepted, unfinished("folders; review it in parts"), cheap},
	{"One path", func(x *trial, n int) outcome {
		return x.reviewOf(gittest.Files{filledTo("….txt", "a", n): "a\n"})
	}, accepted, unfinished("bytes long"), cheap},
	{"Commits", func(x *trial, n int) outcome {
		return x.history(nil, strings.Repeat(imported("change", "Change", nil), n-1), imported("change", "Last", smallChange)).review()
	}, accepted, unfinished("commits; review it in parts"), costlyAt},
	{"One commit's message and headers", func(x *trial, n int) outcome {
		return x.history(nil, imported("change", strings.Repeat(" ", n-commitHeader), smallChange)).review()
	}, accepted, unfinished("read the message of commit"), cheap},
	{"All commits' messages and headers", func(x *trial, n int) outcome {
		const each = 1 << 19
		first := strings.Repeat(imported("change", strings.Repeat(" ", each-commitHeader), nil), n/each-1)
		return x.history(nil, first, imported("change", strings.Repeat(" ", each+n%each-commitHeader), smallChange)).review()
	}, accepted, unfinished("the commit messages pass"), costlyAt},
	{"One `.gitattributes` of the base", func(x *trial, n int) outcome {
		return x.answering(cleanReply).reviewUnder(gittest.Files{".gitattributes": filledTo("#…\n", " ", n)})
	}, accepted, unfinished("over the limit"), cheap},
	{"Uncommitted files", func(x *trial, n int) outcome {
		x.history(nil).repo().Write(crowd(n, "", ".txt", ""))
		return x.reviewOfWork()
	}, accepted, wrongUsage("new or edited files"), costly},
	{"Uncommitted files' size", func(x *trial, n int) outcome {
		const each = 16 << 20
		x.history(nil).sparse("rest.bin", n%each)
		for i := range n / each {
			x.sparse(fmt.Sprint(i, ".bin"), each)
		}
		return x.reviewOfWork()
	}, accepted, wrongUsage("of new or edited files"), costlyAt},
	{"Untracked files that the change newly ignores", func(x *trial, n int) outcome {
		files := crowd(n, "out/", ".txt", "")
		files[".gitignore"] = "out\n"
		x.history(nil).repo().Write(files)
		return x.reviewOfWork()
	}, accepted, unfinished("newly ignores over"), costlyAt},
}

const workflowPath, workflowStart = ".github/workflows/a.yml", "on: issues\njobs:\n  a:\n    runs-on: x\n    steps:\n"

var ruleEdges = []edge{
	{"A workflow", func(x *trial, n int) outcome {
		return x.reviewOf(gittest.Files{workflowPath: filledTo(workflowStart+"      - run: make\n#…\n", " ", n)})
	}, accepted, unfinished("it is larger than"), cheap},
	{"One expression in a workflow", func(x *trial, n int) outcome {
		return x.reviewOf(gittest.Files{workflowPath: workflowStart + "      - run: echo " + filledTo("${{ github['event']['issue']['title'] …}}", " ", n) + "\n"})
	}, outcome{1, "injection"}, unfinished("an expression is over"), cheap},
	{"Workflows that `assay doctor` checks", func(x *trial, n int) outcome {
		for i := range n {
			x.repo().Write(gittest.Files{fmt.Sprintf(".github/workflows/%d.yml", i): workflowStart + "      - run: make\n"})
		}
		return x.answering(cleanReply).history(nil).run("doctor")
	}, accepted, outcome{1, "Only the first"}, cheap},
	{"Files that a rule parses, counting each side", func(x *trial, n int) outcome {
		return x.change(crowd(n, "", ".py", "a = 1\n"), crowd(n, "", ".py", "a = b(1)\n")).review()
	}, accepted, withNote("it parses at most"), cheap},
	{"Source that a rule parses", func(x *trial, n int) outcome {
		const before = "a = 1\n"
		return x.change(gittest.Files{"a.py": before}, gittest.Files{"a.py": filledTo("a = (1\n#…\n", " ", n-len(before))}).review()
	}, outcome{1, "broken-syntax"}, withNote("it parses at most"), costly},
	{"Removed names that are followed", func(x *trial, n int) outcome {
		return x.change(gittest.Files{"a.py": numbered(n, "def gone_#(): pass\n", "")}, gittest.Files{"a.py": "\n"}).review()
	}, accepted, withNote("it follows at most"), cheap},
	{"Values that look like credentials", func(x *trial, n int) outcome {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "%s%.13x\n", leakedToken[:14], sha256.Sum256(fmt.Append(nil, i)))
		}
		return x.reviewOf(gittest.Files{"a.txt": text.String()})
	}, outcome{1, "secret"}, unfinished("values look like credentials"), costly},
}

var settingsEdges = []edge{
	{"A settings file", func(x *trial, n int) outcome {
		return x.settings(filledTo("#…\n", " ", n))
	}, accepted, wrongUsage("over the limit"), cheap},
	{"A settings file", func(x *trial, n int) outcome {
		return x.with("ASSAY_CONFIG=" + x.file(filledTo("#…\n", " ", n))).reviewOf(smallChange)
	}, accepted, wrongUsage("over the limit"), cheap},
	{"Its opening brackets, dots and equals signs", func(x *trial, n int) outcome {
		return x.settings("#" + strings.Repeat("[", n))
	}, accepted, wrongUsage("brackets, dots and equals signs"), cheap},
	{"Patterns in a list", func(x *trial, n int) outcome {
		return x.settings("ignore = [" + numbered(n, `"a#"`, ",") + "]")
	}, accepted, wrongUsage("patterns"), cheap},
	{"Regular expressions in a list", func(x *trial, n int) outcome {
		return x.settings("ignore_regex = [" + numbered(n, `"a#"`, ",") + "]")
	}, accepted, wrongUsage("patterns"), cheap},
	{"One pattern or regular expression", func(x *trial, n int) outcome {
		return x.settings(`ignore = ["` + strings.Repeat("a", n) + `"]`)
	}, accepted, wrongUsage("split it"), cheap},
	{"One pattern or regular expression", func(x *trial, n int) outcome {
		return x.settings(`ignore_regex = ["` + strings.Repeat("a", n) + `"]`)
	}, accepted, wrongUsage("split it"), cheap},
	{"`{groups}` in a pattern", func(x *trial, n int) outcome {
		return x.settings(`ignore = ["` + strings.Repeat("{a,b}", n) + `"]`)
	}, accepted, wrongUsage("{groups}"), cheap},
	{"Steps of a regular expression, with its repeats written out", func(x *trial, n int) outcome {
		// A repeat is two steps each time, a letter is one, and the joins take two.
		return x.settings(`ignore_regex = ["x{900}` + strings.Repeat("a", n-1802) + `"]`)
	}, accepted, wrongUsage("repeats too much"), cheap},
	{"Entries of `guidance`, `siblings` or a list of commands", func(x *trial, n int) outcome {
		return x.settings("guidance = [" + numbered(n, `"a#.md"`, ",") + "]")
	}, accepted, wrongUsage("over 20"), cheap},
	{"Entries of `guidance`, `siblings` or a list of commands", func(x *trial, n int) outcome {
		return x.settings(numbered(n, "[[siblings]]\nrepo = 'a/b'\npath = 'a#'\n", ""))
	}, accepted, wrongUsage("files of other repositories"), cheap},
	{"Entries of `guidance`, `siblings` or a list of commands", func(x *trial, n int) outcome {
		return x.settings("automatic.commands = [" + numbered(n, `"review"`, ",") + "]")
	}, accepted, wrongUsage("entries"), cheap},
	{"`labels`", func(x *trial, n int) outcome {
		return x.settings(numbered(n, "[[labels]]\nname = 'a#'\n", ""))
	}, accepted, wrongUsage("labels"), cheap},
	{"A label's name", func(x *trial, n int) outcome {
		return x.settings("[[labels]]\nname = '" + strings.Repeat("é", n) + "'")
	}, accepted, wrongUsage("is not a label's name"), cheap},
	{"A label's description", func(x *trial, n int) outcome {
		return x.settings("[[labels]]\nname = 'a'\ndescription = '" + strings.Repeat("a", n) + "'")
	}, accepted, wrongUsage("the description of"), cheap},
	{"A command's `instructions`", func(x *trial, n int) outcome {
		return x.settings("review.instructions = '" + strings.Repeat("a", n) + "'")
	}, accepted, wrongUsage("instructions: over"), cheap},
	{"`mcp_servers`", func(x *trial, n int) outcome {
		servers := numbered(n, `{"name": "s#", "url": "http://127.0.0.1:1/"}`, ",")
		return x.with("ASSAY_MCP_SERVERS=["+servers+"]", "ASSAY_MCP_TOOLS=a").reviewOf(smallChange)
	}, accepted, wrongUsage("there are over"), cheap},
	{"Arguments of a command in a comment", func(x *trial, n int) outcome {
		return x.comment("/review" + strings.Repeat(" --review.tests=true", n))
	}, withNote("pass"), unfinished("arguments"), cheap},
	{"One such argument's value", func(x *trial, n int) outcome {
		return x.comment("/review --review.instructions=" + strings.Repeat("a", n))
	}, withNote("pass"), unfinished("2000 bytes"), cheap},
}

var modelEdges = []edge{
	{"A question", func(x *trial, n int) outcome {
		x.answering(modeltest.Reply{Text: `{"answer": "No."}`}).change(nil, smallChange)
		return x.run("ask", "--base", "main", "--head", "change", strings.Repeat("a", n))
	}, accepted, unfinished("ask a shorter one"), cheap},
	{"One guidance file", func(x *trial, n int) outcome {
		return x.answering(cleanReply).reviewUnder(gittest.Files{"AGENTS.md": filledTo("Be brief.…", "\n", n)})
	}, withNote("AGENTS.md"), withNote("was left out"), cheap},
	{"Skills in one path", func(x *trial, n int) outcome {
		return x.skills(crowd(n, "", "/SKILL.md", skill))
	}, accepted, withNote("skills"), cheap},
	{"Files and folders in one skills path, itself included", func(x *trial, n int) outcome {
		files := gittest.Files{"SKILL.md": skill}
		for i := range n - 2 {
			files[fmt.Sprint(i)] = ""
		}
		return x.skills(files)
	}, accepted, withNote("files and folders"), costly},
	{"One file of a skill", func(x *trial, n int) outcome {
		return x.skills(gittest.Files{"a/SKILL.md": filledTo(skill+"…", "\n", n)})
	}, accepted, withNote("it is over"), cheap},
	{"The CI artifact", func(x *trial, n int) outcome {
		return x.answering(cleanReply).with("ASSAY_ARTIFACT_PATH=" + x.file(strings.Repeat("é", n))).reviewOf(smallChange)
	}, accepted, withNote("it is over"), cheap},
	{"A model's reply", func(x *trial, n int) outcome {
		body := fmt.Sprintf(`{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": %q}}]…}`, cleanAnswer)
		return x.answering(modeltest.Reply{Body: filledTo(body, " ", n)}).reviewOf(smallChange)
	}, accepted, unfinished("the server's reply passed"), cheap},
	{"Findings in one answer", func(x *trial, n int) outcome {
		reply := answerWith("Many.", slices.Repeat([]claim{risk("nit")}, n)...)
		reply.NoUsage = true
		return x.answering(reply).reviewOf(smallChange)
	}, withNote(`"minor"`), unfinished("the answer has over"), cheap},
	{"Claims of a description that are tried", func(x *trial, n int) outcome {
		claims := numbered(n, `{"quote": "Claim # is true.", "check": "path:d0/f#.txt", "expect": "pass"}`, ",")
		x.answering(modeltest.Reply{Text: `{"summary": "Many.", "findings": [], "claims": [` + claims + `]}`})
		return x.history(nil, imported("change", numbered(n, "Claim # is true.", "\n"), crowd(n, "", ".txt", "a\n"))).review()
	}, accepted, withNote("only the first"), cheap},
}

const skill = "---\nname: a\ndescription: Care.\n---\nTake care.\n"

func (x *trial) skills(files gittest.Files) outcome {
	return x.answering(cleanReply).with("ASSAY_SKILL_PATHS=" + x.outside(files)).reviewOf(smallChange)
}

// setting checks that a is 1 in a file.
func (x *trial) setting(name, content string) outcome {
	return x.verify("C3", "config-value:"+name+":a:1", name, content)
}

func (x *trial) table(content string) outcome {
	return x.verify("C5", "rowcount:a.csv::== 1", "a.csv", content)
}

func (x *trial) source(content string) outcome {
	return x.verify("C3", "const:a.js::a::1", "a.js", content)
}

var checkerEdges = []edge{
	{"A file that is read as text", func(x *trial, n int) outcome {
		return x.verify("C3", "string:a::the very end", "a", filledTo("…the very end", " ", n))
	}, accepted, unsealed("over the limit"), cheap},
	{"A `regex:` pattern", func(x *trial, n int) outcome {
		return x.verify("C3", "regex:a::"+strings.Repeat("é", n), "a", strings.Repeat("é", n))
	}, accepted, unsealed("the pattern is over the limit"), cheap},
	{"A TOML or YAML file", func(x *trial, n int) outcome {
		return x.setting("a.toml", filledTo("a = 1\n#…\n", " ", n))
	}, accepted, unsealed("over the limit"), cheap},
	{"A TOML or YAML file", func(x *trial, n int) outcome {
		return x.setting("a.yaml", filledTo("a: 1\n#…\n", " ", n))
	}, accepted, unsealed("over the limit"), cheap},
	{"Values in a file of settings, and in JSON its keys", func(x *trial, n int) outcome {
		return x.setting("a.json", `{"a": 1, "b": [`+numbered(n-5, "0", ",")+`]}`)
	}, accepted, unsealed("values"), cheap},
	{"Its nesting", func(x *trial, n int) outcome {
		return x.setting("a.json", `{"a": 1, "b": `+nested(n-1, "0")+`}`)
	}, accepted, unsealed("nests deeper"), cheap},
	{"Its nesting", func(x *trial, n int) outcome {
		return x.setting("a.yaml", "a: 1\nb: "+nested(n-1, "0"))
	}, accepted, unsealed("nests deeper"), cheap},
	{"Its nesting", func(x *trial, n int) outcome {
		return x.setting("a.toml", "a = 1\nb = "+nested(n-1, "0"))
	}, accepted, unsealed("nests deeper"), cheap},
	{"Digits in one of its integers", func(x *trial, n int) outcome {
		return x.setting("a.json", `{"a": 1, "b": `+strings.Repeat("7", n)+`}`)
	}, accepted, unsealed("digits"), cheap},
	{"Keys in TOML", func(x *trial, n int) outcome {
		return x.setting("a.toml", "a = 1\n"+numbered(n-1, "k# = 0\n", ""))
	}, accepted, unsealed("keys"), costlyAt},
	{"A row or a cell of a table", func(x *trial, n int) outcome {
		return x.table("a,b\n" + filledTo("1,…\n", "x", n))
	}, accepted, unsealed("table_too_large"), cheap},
	{"Columns", func(x *trial, n int) outcome {
		return x.table(numbered(n, "c#", ",") + "\n" + numbered(n, "1", ",") + "\n")
	}, accepted, unsealed("table_too_large"), cheap},
	{"A source file that is parsed", func(x *trial, n int) outcome {
		return x.source(filledTo("const a = 1;\n…", " ", n))
	}, accepted, unsealed("over a limit of the parser"), cheap},
	{"Its syntax tree's depth", func(x *trial, n int) outcome {
		return x.source("const a = 1;\n" + nested(n-2, ""))
	}, accepted, unsealed("levels of nesting"), cheap},
	{"The operand of a source checker", func(x *trial, n int) outcome {
		return x.verify("C3", "symbol:a.js::"+strings.Repeat("a", n), "a.js", "function "+strings.Repeat("a", n)+"() {}")
	}, accepted, unsealed("with an operand of"), cheap},
}

// claimsWith has a key that is passed over.
func claimsWith(value string) string {
	return `{"x": ` + value + "," + claimsOf("C3", "path:note.md")[1:]
}

func (x *trial) plan(text string) outcome {
	h := x.hub()
	pr, opened := h.branchPR(h.maintainer)
	folder := gittest.At(x, x.TempDir())
	folder.Write(gittest.Files{"plan.json": text})
	return x.job(h, pr, opened, "publish", folder.Path("plan.json"))
}

func (x *trial) cases(text string) outcome {
	return x.history(nil).run("eval", x.file(text), "--dry-run")
}

const evalCase = `{"id": "c#", "parent": "1234567", "introducing": "7654321", "file": "a", "lines": [1, 1]}`

var fileEdges = []edge{
	{"A warrant, a read-set or a file of claims", func(x *trial, n int) outcome {
		return x.seal(filledTo(claimsWith("0…"), " ", n), gittest.Files{})
	}, accepted, wrongUsage("over the limit"), cheap},
	{"Their nesting", func(x *trial, n int) outcome {
		return x.seal(claimsWith(nested(n-1, "")), gittest.Files{})
	}, accepted, wrongUsage("depth"), cheap},
	{"Paths for `capture --stdin`", func(x *trial, n int) outcome {
		x.history(nil).repo().Write(smallChange)
		x.stdin = filledTo("calc.py\n…", " ", n)
		return x.run("warrant", "capture", "--stdin")
	}, accepted, wrongUsage("over the limit"), cheap},
	{"One line of a transcript", func(x *trial, n int) outcome {
		return x.history(nil).run("warrant", "capture", "--transcript", x.file(filledTo(`{"type": "user"…}`, " ", n)+"\r\n"))
	}, accepted, wrongUsage("over the limit"), costly},
	{"One line of a transcript", func(x *trial, n int) outcome {
		return x.history(nil).run("warrant", "capture", "--transcript", x.file(filledTo(`{"type": "user"…}`, " ", n)+"\n{}\n"))
	}, accepted, wrongUsage("over the limit"), costlyAt},
	{"The list for `--changed-paths`", func(x *trial, n int) outcome {
		return x.history(nil).run("warrant", "revalidate", "--changed-paths", x.file(filledTo("a\n…", " ", n)))
	}, accepted, wrongUsage("over the limit"), cheap},
	{"Claims that `/accept-claim` names", func(x *trial, n int) outcome {
		h := x.hub()
		pr, _ := h.branchPR(h.maintainer)
		return x.job(h, pr, pr.Comment(h.maintainer, "/accept-claim "+numbered(n, "c#", " ")+" "+pr.Head()), "action")
	}, withNote("pass"), unfinished("for at most"), cheap},
	{"A saved plan", func(x *trial, n int) outcome {
		return x.plan(filledTo(`{"version": 0…}`, " ", n))
	}, wrongUsage("not a plan of version"), wrongUsage("may have at most"), cheap},
	{"A plan's keys, values and brackets", func(x *trial, n int) outcome {
		return x.plan(`{"x": [` + numbered(n-5, "0", ",") + `]}`)
	}, wrongUsage("not a plan of version"), wrongUsage("may have at most"), cheap},
	{"A plan's nesting", func(x *trial, n int) outcome {
		return x.plan(`{"x": ` + nested(n-1, "") + `}`)
	}, wrongUsage("not a plan of version"), wrongUsage("may have at most"), cheap},
	{"The file of `assay eval`", func(x *trial, n int) outcome {
		return x.cases(filledTo(`{"cases": [`+evalCase+`]…}`, " ", n))
	}, unfinished("1234567"), wrongUsage("split it"), cheap},
	{"Its cases", func(x *trial, n int) outcome {
		return x.cases(`{"cases": [` + numbered(n, evalCase, ",") + `]}`)
	}, unfinished("1234567"), wrongUsage("want 1 to"), costlyAt},
}

// delivery has a wrong signature, which is found out only once the body has been read.
func delivery(route, header string) func(*trial, int) outcome {
	return func(x *trial, n int) outcome {
		// In chunks, so that the size is not known beforehand.
		return x.request(fmt.Sprintf("POST /webhooks/%s HTTP/1.1\r\nHost: assay\r\n%s\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n",
			route, header, n, strings.Repeat(" ", n)))
	}
}

var (
	noSignature = strings.Repeat("0", 64)
	unsigned    = outcome{status: http.StatusUnauthorized}
	tooLarge    = outcome{http.StatusRequestEntityTooLarge, "over 25"}
)

var forgeEdges = []edge{
	{"A CI event's file", func(x *trial, n int) outcome {
		h := x.hub()
		pr, opened := h.branchPR(h.maintainer)
		return x.job(h, pr, githubtest.Event{Name: opened.Name, Payload: []byte(filledTo("…"+string(opened.Payload), " ", n))}, "action")
	}, withNote("pass"), wrongUsage("over 25"), cheap},
	{"A webhook's body", delivery("github", "X-Hub-Signature-256: sha256="+noSignature), unsigned, tooLarge, cheap},
	{"A webhook's body", delivery("gitea", "X-Gitea-Signature: "+noSignature), unsigned, tooLarge, cheap},
	{"A webhook's body", delivery("gitlab", "Webhook-Id: 1\r\nWebhook-Timestamp: 1\r\nWebhook-Signature: v1,"+noSignature), unsigned, tooLarge, cheap},
	{"Missed deliveries that one search asks for", func(x *trial, n int) outcome {
		h := x.hub()
		h.useApp(nil)
		for range n {
			h.Attempted(githubtest.NewDelivery(githubtest.Event{Name: "issue_comment", Payload: []byte("{}")}), 0, time.Now())
		}
		hooked := make(chan struct{})
		h.Before(func(githubtest.Request) { <-hooked })
		s := h.serve(storetest.SQLite(x))
		x.confine(s.cmd)
		close(hooked)
		return outcome{says: fmt.Sprint(n-s.awaitLog("searched", 1).Asked, " left")}
	}, withNote("0 left"), withNote("1 left"), costly},
	{"A request's headers", func(x *trial, n int) outcome {
		return x.request(filledTo("GET /healthz HTTP/1.1\r\nHost: assay\r\nX: …\r\n\r\n", "a", n))
	}, outcome{status: http.StatusOK}, outcome{http.StatusRequestHeaderFieldsTooLarge, "Too Large"}, cheap},
}
