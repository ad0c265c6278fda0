package rule

import (
	"fmt"
	"strings"
	"testing"

	"assay/internal/diff"
)

const (
	ci           = ".github/workflows/ci.yml"
	jobStart     = "jobs:\n  a:\n    steps:"
	echoTitle    = `    - run: echo "${{ github.event.issue.title }}"`
	checkoutHead = "    - uses: actions/checkout@v4\n      with:\n        ref: ${{ github.event.pull_request.head.sha }}"
)

// withSteps returns a new workflow whose steps start on line 5.
func withSteps(event, steps string) *diff.Change {
	return of(added(ci, "on: "+event, jobStart, signed("    ", steps)))
}

func TestScriptInjection(t *testing.T) {
	for expression, unsafe := range map[string]bool{
		"github.event.pull_request.title":           true,
		"GitHub['HEAD_REF']":                        true,
		"github.event.commits[0].message":           true,
		"github.event.*.body":                       true,
		"github.event.workflow_run.head_branch":     true,
		"toJSON(github.event)":                      true,
		"fromJSON(toJSON(github.event)).issue.body": true,
		"format('}} {0}', github.head_ref)":         true,
		"github.head_ref || 'main'":                 true,
		"github.head_ref ?? not valid":              true,
		"github['head_ref'] ?? not valid":           true,
		"github.event.pull_request.number":          false,
		"toJSON(github.event.pull_request.number)":  false,
		"github.head_ref == 'main'":                 false,
		"github.head_ref && 'pr' || 'push'":         false,
		"contains(github.event.issue.body, 'x')":    false,
		"'github.head_ref'":                         false,
	} {
		want := ""
		if unsafe {
			want = "script-injection blocker 7"
		}
		expect(t, expression, withSteps("issues", "- run: |\n    ls ${{ github.sha }}\n    echo ${{ "+expression+" }}"), want)
	}

	const title = "${{ github.event.issue.title }}"
	for steps, want := range map[string]string{
		"- env:\n    T: " + title + "\n  run: echo \"$T\"":                "",
		"- env:\n    T: " + title + "\n  run: echo ${{ env.T }}":          "script-injection blocker 7",
		"- uses: actions/github-script@v7\n  with:\n    Script: " + title: "script-injection blocker 7",
		"- name: &t " + title + "\n  run: *t":                             "script-injection blocker 5",
		"- <<: {run: '" + title + "'}":                                    "script-injection blocker 5",
		`- run: "\x24{{ github.head_ref }}"`:                              "script-injection blocker 5",
		"- name: " + title + "\n  run: ls":                                "",
	} {
		expect(t, steps, withSteps("issues", steps), want)
	}

	expect(t, "a composite action", of(added("x/action.yml", "runs:", "  using: composite", "  steps:", echoTitle)), "script-injection blocker 4")
	expect(t, "Forgejo", of(added(".forgejo/workflows/a.yaml", "\uFEFFon: issues", jobStart, echoTitle)), "script-injection blocker 5")
	expect(t, "not a workflow", of(added("docs/ci.yml", "on: issues", jobStart, echoTitle)), "")

	f := run(t, withSteps("issues", "- run: é "+title+" "+title), nil).Findings[1]
	if want := len("    - run: e ") + len(title) + 2; f.Column != want || f.EndColumn != want+len(title) {
		t.Errorf("got columns %d to %d, want %d", f.Column, f.EndColumn, want)
	}
}

func TestPrivilegedCheckout(t *testing.T) {
	const sha = "${{ github.event.pull_request.head.sha }}"
	checkout := func(ref string) string { return "- {uses: actions/checkout@v4, with: {ref: '" + ref + "'}}" }
	guarded := func(condition string) string { return "- run: gh pr checkout 1\n  if: " + condition }
	const sameRepository = "github.event.pull_request.head.repo.full_name == github.repository"
	for steps, want := range map[string]string{
		checkout(sha): "blocker 5",
		checkout("refs/pull/${{ github.event.issue.number }}/merge"):           "blocker 5",
		checkout("${{ github.event.workflow_run.head_sha }}"):                  "blocker 5",
		checkout("${{ steps.branch.outputs.head_ref }}"):                       "blocker 5",
		"- run: |\n    ls\n    gh pr checkout $N":                              "blocker 7",
		"- run: |\n    git fetch origin \\\n      pull/$N/head:pr":             "blocker 6",
		"- env: {S: '" + sha + "'}\n  run: git checkout \"$S\"":                "blocker 6",
		"- run: git fetch origin " + sha + "\n- run: git merge FETCH_HEAD":     "blocker 6",
		"- run: echo S=" + sha + " >>$GITHUB_ENV\n" + checkout("${{ env.S }}"): "blocker 6",
		guarded(sameRepository + " || true"):                                   "blocker 5",
		guarded("${{ " + sameRepository + " }} && true"):                       "blocker 5",
		guarded("success() && " + sameRepository):                              "concern 5",
		guarded("${{ !github.event.pull_request.head.repo.fork }}"):            "concern 5",
		guarded("github.event.pull_request.merged"):                            "concern 5",
		"- {uses: ./build, with: {ref: '" + sha + "'}}":                        "concern 5",
		"- uses: actions/checkout@v4":                                          "",
		checkout("${{ github.event.pull_request.base.sha }}"):                  "",
		"- run: git fetch origin " + sha + " && git diff FETCH_HEAD":           "",
		"- run: |\n    # gh pr checkout 1":                                     "",
	} {
		if want != "" {
			want = "privileged-checkout " + want
		}
		for _, event := range []string{"pull_request_target", "[push, workflow_run, issue_comment]", "{issue_comment: {types: [created]}}"} {
			expect(t, event+" "+steps, withSteps(event, steps), want)
		}
		expect(t, "unprivileged "+steps, withSteps("pull_request", steps), "")
	}
}

func TestUnpinnedActionsAndWriteAll(t *testing.T) {
	for uses, want := range map[string]string{
		"some/action@v1":                                    "unpinned-action concern 5",
		"some/action@abc1234":                               "unpinned-action concern 5",
		"docker://alpine:3":                                 "unpinned-action concern 5",
		"some/action@" + strings.Repeat("a", 40):            "",
		"docker://alpine@sha256:" + strings.Repeat("a", 64): "",
		"actions/checkout@v4":                               "",
		"./local":                                           "",
	} {
		expect(t, uses, withSteps("push", "- uses: "+uses), want)
	}
	expect(t, "a called workflow", of(added(ci, "jobs:", "  a:", "    uses: some/repo/.github/workflows/a.yml@main")), "unpinned-action concern 3")
	expect(t, "write-all", of(added(ci, "on: push", "jobs:", "  a:", "    permissions: write-all")), "write-all concern 4")
	expect(t, "privileged write-all", of(added(ci, "on: issue_comment", "permissions: write-all")), "write-all blocker 2")
	expect(t, "read-all", of(added(ci, "on: push", "permissions: read-all")), "")
}

func TestOnlyNewWiringIsReported(t *testing.T) {
	start := signed(" ", jobStart)
	const guard = "      if: github.event.pull_request.merged"
	for name, test := range map[string]struct {
		lines []string
		want  string
	}{
		"moved":            {[]string{" on: issues", start, "-" + echoTitle, "     - run: ls", "+" + echoTitle}, ""},
		"copied":           {[]string{" on: issues", start, "+" + echoTitle, " " + echoTitle}, "script-injection blocker 5"},
		"a trigger added":  {[]string{"-on: pull_request", "+on: pull_request_target", start, signed(".", checkoutHead)}, "privileged-checkout blocker 7"},
		"a trigger gone":   {[]string{"-on: [issue_comment, workflow_run]", "+on: workflow_run", start, signed(" ", checkoutHead)}, ""},
		"newly privileged": {[]string{"-on: issues", "+on: issue_comment", start, " " + echoTitle}, "script-injection blocker 5"},
		"a guard removed":  {[]string{" on: pull_request_target", start, signed(" ", checkoutHead), "-" + guard}, "privileged-checkout blocker 7"},
		"a guard added":    {[]string{" on: pull_request_target", start, signed(" ", checkoutHead), "+" + guard}, ""},
		"a tag bumped":     {[]string{" on: push", start, "-    - uses: a/b@v1", "+    - uses: a/b@v2", "+    - uses: a/b@v2"}, ""},
		"a pin removed":    {[]string{" on: push", start, "-    - uses: a/b@" + strings.Repeat("a", 40), "+    - uses: a/b@v2"}, "unpinned-action concern 5"},
		"a broken base":    {[]string{"-on: [", "+on: issues", start, " " + echoTitle}, "script-injection blocker 5"},
	} {
		expect(t, name, of(edit(ci, test.lines...)), test.want)
	}

	renamed := edit(ci, signed(".", "on: issues\n"+jobStart+"\n"+echoTitle))
	renamed.Kind, renamed.OldPath = diff.Renamed, ".github/workflows/old.yml"
	expect(t, "renamed within the folder", of(renamed), "")
	renamed.OldPath = "docs/ci.yml"
	expect(t, "renamed into the folder", of(renamed), "script-injection blocker 5")

	beside := edit(ci, "-on: issues", "+on: issue_comment", start, "."+echoTitle)
	if f := run(t, of(beside), nil).Findings[0]; f.Excerpt != nil {
		t.Errorf("a line that was not scanned is quoted: %+v", f.Excerpt)
	}
}

func TestAWorkflowThatCannotBeCheckedIsAFailure(t *testing.T) {
	bomb := []string{"a0: &a0 [x, x]"}
	for i := range 60 {
		bomb = append(bomb, fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i))
	}
	// Each node counts 8 bytes more than its text. The document, the list and the last item are three.
	expandingTo := func(size int) *diff.File {
		const each = 16 << 10
		return added(ci, "- &a "+strings.Repeat("x", each-8)+strings.Repeat("\n- *a", maxExpandedBytes/each-2),
			"- "+strings.Repeat("x", size-(maxExpandedBytes-each)-3*8))
	}
	if got := run(t, of(expandingTo(maxExpandedBytes)), nil).Failures; len(got) > 0 {
		t.Errorf("at the limit, got %q", got)
	}
	for cause, file := range map[string]*diff.File{
		"more than 4 MiB": expandingTo(maxExpandedBytes + 1),
		"not valid YAML":  added(ci, "on: [", "\tjobs"),
		"aliases expand":  added(ci, bomb...),
		"themselves":      added(ci, "jobs: &j {<<: *j}"),
		"depth":           added(ci, strings.Repeat("[", 100_000)),
		"larger than":     added(ci, strings.Repeat("#", maxWorkflowBytes+1)),
		"an expression":   added(ci, "a: ${{ github['head_ref'] || '"+strings.Repeat("é", maxExpressionBytes/2)+"' }}"),
		"was not read":    {Path: ci, Kind: diff.Added, Content: diff.Binary},
	} {
		if got := run(t, of(file), nil).Failures; len(got) != 1 || !strings.Contains(got[0], cause) || !strings.Contains(got[0], ci) {
			t.Errorf("%s: got %q", cause, got)
		}
	}

	waivers := map[ID]Waiver{}
	for _, id := range []ID{"privileged-checkout", "script-injection", "unpinned-action", "write-all"} {
		if len(run(t, of(added(ci, "[")), waivers).Failures) != 1 {
			t.Errorf("no failure while %s applies", id)
		}
		waivers[id] = Waiver{Paths: []string{ci}}
	}
	if got := run(t, of(added(ci, "[")), waivers).Failures; len(got) > 0 {
		t.Errorf("waived, yet got %q", got)
	}
	expect(t, "empty", of(added(ci, "# nothing")), "")
}

func FuzzWorkflow(f *testing.F) {
	f.Add("on: issue_comment\n" + jobStart + "\n" + echoTitle + "\n" + checkoutHead)
	f.Add("on: &a [x]\rjobs: {a: {<<: *a, uses: é/b, permissions: write-all}}")
	f.Fuzz(func(t *testing.T, text string) {
		text = diff.Clean(text)
		checkPositions(t, run(t, of(added(ci, text)), nil), text)
		if got := run(t, of(edit(ci, signed(" ", text))), nil).Findings; len(got) > 0 {
			t.Errorf("nothing changed, yet got %+v", got)
		}
	})
}

// BenchmarkHostileWorkflow shows that time grows with size and no faster.
func BenchmarkHostileWorkflow(b *testing.B) {
	for name, shape := range map[string][2]string{
		"one-script": {"[{run: '", "${{ github.head_ref }} "},
		"one-line":   {"[", "{run: '${{ github.head_ref }}'}, "},
		"conditions": {"[", "{run: gh pr checkout, if: a}, "},
	} {
		for _, size := range []int{100_000, 1_000_000} {
			end := "]"
			if name == "one-script" {
				end = "'}]"
			}
			change := withSteps("issue_comment", "  "+shape[0]+strings.Repeat(shape[1], size/len(shape[1]))+end)
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				for b.Loop() {
					if result := run(b, change, nil); len(result.Findings) == 0 {
						b.Fatal(result.Failures)
					}
				}
			})
		}
	}
}
