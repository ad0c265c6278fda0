package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// notRun lists the manual's commands that no test runs as they are written.
var notRun = []excusedCommand{
	{"go test ./...", "it would run this test", ""},
	{".ci/run", "it installs packages, and would run this test", ""},
	{"CI_COSTLY=1 go test", "it takes minutes", ""},
	{"-run TestAServerThatIsKilled", "it takes minutes", ""},
	{"-run TestAKilledJob", "it takes minutes", ""},
	{"BenchmarkReview", "it is a benchmark", ""},
	{"-bench BenchmarkServer", "it is a benchmark", ""},
	{"-bench BenchmarkRevalidate", "it is a benchmark", ""},
	{"-bench GigabyteCSV", "it is a benchmark", ""},
	{"-bench SecondPush", "it is a benchmark", ""},
	{"go test ./internal/related", "it is a benchmark, and needs a large clone", ""},
	{"export CI_POSTGRES_URL=", "it names the reader's own database", ""},
	{"git clone --depth 1 URL", "it needs the project's address", ""},
	{"go install -C assay", "it installs a program", ""},
	{"sha256sum --check", "it needs a release's files", ""},
	{"gh attestation verify", "it asks GitHub", ""},
	{"tar -xzf assay_", "it needs a release's files", ""},
	{"install -D assay", "it installs a program", ""},
	{"docker build", "it needs Docker and a registry", ""},
	{"docker run", "it needs the image", ""},
	{"goreleaser release", "it needs the release's tools", ""},
	{"ollama serve", "it is a real model's server", ""},
	{"$EDITOR", "it waits for a person", ""},
	{"gh auth token", "it asks GitHub's own tool", "export GH_TOKEN=$GITHUB_TOKEN"},
	{"gh run view", "it asks GitHub", "cat ~/job.log"},
	{"jq -r .msg server.log", "jq may be missing", "cat ~/server-messages"},
	{"openssl rand", "openssl may be missing", "echo 0123456789abcdef0123456789abcdef >admin-token"},
	{"reviewdog -f=rdjsonl", "reviewdog may be missing", "cat"},
}

// excusedCommand is known by a part of its text. Where an assay command depends on it, standIn runs in its place.
type excusedCommand struct{ part, reason, standIn string }

// findsAProblem lists the commands that exit 1 whatever the model says, by page. Any other exits 0, or 1 after a model's blocker.
var findsAProblem = map[string]string{
	// Both follow `assay init`, whose marked line has yet to be filled in.
	"README.md": "assay doctor", "docs/setup.md": "assay doctor",
}

var (
	shellComment = regexp.MustCompile(`(^|\s)#.*`)
	shellJoint   = regexp.MustCompile(` (\||&&) `)
	assayCommand = regexp.MustCompile(`^((?:\w+=\S* )*)(?:exec )?(?:assay|go run \./cmd/assay)( |$)`)
	shellSetting = regexp.MustCompile(`^(export \w+=|set -o )`)
	gitCommand   = regexp.MustCompile(`^git (add|commit) `)
	// hiddenCommand is syntax that could run more than the line's first word says.
	hiddenCommand = regexp.MustCompile("[;`&(]|\\|\\|")
)

// runnable gives a block's lines as they are to be run, and the excuses that it used.
func runnable(t *testing.T, page string, block manualBlock) (lines []string, used []excusedCommand) {
	t.Helper()
	for line := range strings.Lines(strings.ReplaceAll(block.text, "\\\n", "")) {
		line = strings.TrimSpace(shellComment.ReplaceAllString(line, ""))
		joints, script, runs := append(shellJoint.FindAllString(line, -1), ""), "", false
		for i, command := range shellJoint.Split(line, -1) {
			excuse := slices.IndexFunc(notRun, func(e excusedCommand) bool { return strings.Contains(command, e.part) })
			switch {
			case command == "":
			case assayCommand.MatchString(command) && !hiddenCommand.MatchString(command):
				command, runs = assayCommand.ReplaceAllString(command, "${1}assay$2"), true
			case excuse >= 0:
				checkNamedFiles(t, page, command)
				used = append(used, notRun[excuse])
				if command = notRun[excuse].standIn; command == "" {
					command = "true"
				} else {
					runs = true
				}
			case (shellSetting.MatchString(command) || gitCommand.MatchString(command)) && !hiddenCommand.MatchString(command):
				runs = true
			default:
				t.Fatalf("%s: `%s` is neither run nor listed in notRun", page, command)
			}
			script += command + joints[i]
		}
		if runs {
			lines = append(lines, script)
		}
	}
	return lines, used
}

// Each page's blocks run in order, in one repository. A fence with no language holds
// output, which one of the page's commands must print, though the page may leave lines out.
func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	var used []excusedCommand
	for _, page := range readManual(t) {
		var blocks [][]string
		var shown []string
		for _, block := range page.blocks {
			if block.language == "" {
				shown = append(shown, block.text)
			} else if block.isShell() {
				lines, excuses := runnable(t, page.name, block)
				if used = append(used, excuses...); len(lines) > 0 {
					blocks = append(blocks, lines)
				}
			}
		}
		if len(blocks)+len(shown) > 0 {
			t.Run(strings.TrimPrefix(page.name, "docs/"), func(t *testing.T) { followPage(t, page.name, blocks, shown) })
		}
	}
	for _, excuse := range notRun {
		if !slices.Contains(used, excuse) {
			t.Errorf("no page has %q any more, which is not run since %s", excuse.part, excuse.reason)
		}
	}
}

func followPage(t *testing.T, page string, blocks [][]string, shown []string) {
	r := newManualReader(t, page)
	var printed []string
	for _, lines := range blocks {
		t.Run("block", func(t *testing.T) {
			for _, line := range lines {
				printed = append(printed, r.enter(t, line))
			}
			// Settings that no command follows must at least load.
			if shellSetting.MatchString(lines[len(lines)-1]) {
				r.enter(t, "assay config")
			}
		})
	}
	for _, output := range shown {
		if !slices.ContainsFunc(printed, func(whole string) bool { return abridges(output, whole) }) {
			t.Errorf("no command printed this; if it is not output, mark its fence as text:\n%s\nThey printed:\n%.1000q", output, printed)
		}
	}
}

// abridges reports whether every line of short is in whole, in the same order.
func abridges(short, whole string) bool {
	whole = "\n" + whole
	for line := range strings.Lines(short) {
		_, rest, found := strings.Cut(whole, "\n"+line)
		if !found {
			return false
		}
		whole = "\n" + rest
	}
	return true
}

func TestTheManualsReaderReachesOnlyItsOwnFakes(t *testing.T) {
	t.Parallel()
	fakes := []string{"http://127.0.0.1:4000"}
	for line, want := range map[string]string{
		"assay review http://127.0.0.1:4000/a/b/pull/1":       "",
		"export ASSAY_ALLOWED_OWNERS='gitlab:group, gitea:*'": "",
		"assay review https://forge.example/a/b/pull/1":       "https://forge.example",
		"export ASSAY_MODEL_URL=http://127.0.0.1:40001/v1":    "http://127.0.0.1:40001",
		"assay serve --database postgres://db.example/assay":  "postgres://db.example",
		"assay serve --listen 0.0.0.0:3000":                   "0.0.0.0:3000",
	} {
		if got := strangeAddress(line, fakes); got != want {
			t.Errorf("%s: found %q, want %q", line, got, want)
		}
	}
}
