package render

import (
	"cmp"
	"fmt"
	"strings"

	"assay/internal/lazy"
	"assay/internal/report"
	"assay/internal/safetext"
)

// maxDescriptionBytes keeps an entry to a few lines of a merge request's widget.
const maxDescriptionBytes = 1000

// qualityIssue is one entry of GitLab's Code Quality report, which requires each field.
type qualityIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	// Fingerprint must be unique, since GitLab shows one entry for each.
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func renderCodeQuality(r *report.Report, _ Options) (string, error) {
	issues := []qualityIssue{}
	if reasons := shortfalls(r); len(reasons) > 0 {
		if r.Denial != "" {
			reasons = append([]string{r.Denial}, r.Notes...)
		}
		issue := newQualityIssue("incomplete", report.Blocker, "The review did not finish: "+strings.Join(reasons, "; "))
		// GitLab hides an entry that the target branch's report has too.
		issue.Fingerprint = "assay:incomplete:" + identifier(r.Subject.Head)
		issues = append(issues, issue)
	}

	repeats := map[string]int{}
	for _, f := range r.Findings {
		issue, hash := qualityFinding(f), fingerprint(f)
		repeats[hash]++
		issue.Fingerprint = fmt.Sprintf("assay:%s:%d", hash, repeats[hash])
		issues = append(issues, issue)
	}
	return encode(issues, "  ")
}

func newQualityIssue(check string, severity report.Severity, text string) qualityIssue {
	issue := qualityIssue{
		Description: widgetText(safetext.Clip(strings.Join(strings.Fields(text), " "), maxDescriptionBytes)),
		CheckName:   "assay/" + identifier(check), Severity: styleOf(severity).codeQuality,
	}
	issue.Location.Path, issue.Location.Lines.Begin = noFile, 1
	return issue
}

func qualityFinding(f report.Finding) qualityIssue {
	// GitLab shows a path as it is given, and links to it, so an unsafe one goes in the description.
	if widgetText(f.Path) != f.Path || strings.Contains(f.Path, `"`) {
		f.Where, f.Path = f.Path, ""
	}
	text := cmp.Or(strings.TrimSpace(f.Title), ruleID(f))
	if !onHead(f) {
		text = "In " + place(f) + sideNote(f) + ": " + text
	}
	if detail := strings.TrimSpace(f.Body + " " + f.Fix); detail != "" {
		text = strings.TrimSuffix(text, ".") + ". " + detail
	}

	issue := newQualityIssue(ruleID(f), f.Severity, text)
	issue.Location.Path = cmp.Or(f.Path, noFile)
	if onHead(f) {
		issue.Location.Lines.Begin = f.Line
	}
	return issue
}

// widgetMarkup matches the start of a tag, and of the widget's own styles, such as %{success_start}.
var widgetMarkup = lazy.Regexp(`(<)([A-Za-z/!?])|(%)(\{)`)

// widgetText is plain text, since the widget renders no Markdown.
func widgetText(text string) string {
	return safetext.TerminalLine(widgetMarkup().ReplaceAllString(text, `$1$3\$2$4`))
}
