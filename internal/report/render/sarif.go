package render

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"assay/internal/lazy"
	"assay/internal/report"
	"assay/internal/safetext"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// noFile stands in for the path of a finding outside the files, because GitHub
// refuses a whole upload when one result has no location.
const noFile = "(no file)"

func renderSARIF(r *report.Report, opts Options) (string, error) {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}, Invocations: []sarifInvocation{invocation(r)}}
	run.Properties.Verdict = verdictName(r)
	driver := sarifDriver{Name: "Assay", Version: opts.Version, Rules: []sarifRule{}}

	ruleIndex, repeats := map[string]int{}, map[string]int{}
	for _, f := range r.Findings {
		result := sarifFinding(f)
		if _, listed := ruleIndex[result.RuleID]; !listed {
			ruleIndex[result.RuleID] = len(driver.Rules)
			driver.Rules = append(driver.Rules, describeRule(result, f.Source))
		}
		result.RuleIndex = ruleIndex[result.RuleID]

		hash := fingerprint(f)
		repeats[hash]++
		result.PartialFingerprints.Finding = fmt.Sprintf("%s:%d", hash, repeats[hash])
		if !onHead(f) {
			// GitHub's upload step computes this from the file, when there is a line to read.
			result.PartialFingerprints.LineHash = result.PartialFingerprints.Finding
		}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = driver
	return encode(sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}}, "  ")
}

func invocation(r *report.Report) sarifInvocation {
	result := sarifInvocation{ExecutionSuccessful: finished(r)}
	notify := func(level string, texts []string) {
		for _, text := range texts {
			result.Notifications = append(result.Notifications, sarifNotification{level, sarifMessage(safetext.Prose(text))})
		}
	}
	notify("error", shortfalls(r))
	notify("note", r.Notes)
	return result
}

// describeRule uses no finding's words: GitHub shows a rule's text on every alert
// that the rule raises.
func describeRule(result sarifResult, source report.Source) sarifRule {
	rule := sarifRule{
		ID:               result.RuleID,
		ShortDescription: sarifText{"Assay rule: " + result.RuleID},
		FullDescription:  sarifText{"Found by one of Assay's rules, without a model."},
		Help:             sarifText{"The alert's message says what is wrong and how to fix it."},
	}
	if source == report.FromModel {
		rule.ShortDescription.Text = "Assay model review"
		rule.FullDescription.Text = "Reported by a model. Assay checked that the quoted code is there, not that the claim is right."
	}
	rule.DefaultConfiguration.Level = result.Level
	return rule
}

func sarifFinding(f report.Finding) sarifResult {
	var location sarifLocation
	artifact := sarifArtifact{URI: relativeURI(cmp.Or(f.Path, noFile))}
	location.Physical.Artifact = artifact
	lines := sarifRegion{StartLine: f.Line, EndLine: lastLine(f)}
	if onHead(f) {
		location.Physical.Region = lines
		if f.Column > 0 && f.EndColumn > 0 {
			location.Physical.Region.StartColumn, location.Physical.Region.EndColumn = f.Column, f.EndColumn
		}
	}

	result := sarifResult{
		RuleID:    identifier(ruleID(f)),
		Level:     styleOf(f.Severity).sarif,
		Message:   sarifMessage(message(f)),
		Locations: []sarifLocation{location},
	}
	if applicable(f) {
		if *f.Replacement == "" {
			// A region of whole lines stops short of the last line break.
			lines.EndLine, lines.EndColumn = lines.EndLine+1, 1
		}
		replacement := sarifReplacement{Deleted: lines, Inserted: sarifText{*f.Replacement}}
		result.Fixes = []sarifFix{{[]sarifChange{{artifact, []sarifReplacement{replacement}}}}}
	}
	return result
}

// relativeURI encodes all but unreserved characters, so that no path reads as a
// scheme, a host or a query.
func relativeURI(path string) string {
	encoded := url.QueryEscape(strings.TrimLeft(path, "/"))
	return strings.NewReplacer("+", "%20", "%2F", "/").Replace(encoded)
}

var (
	bracket = lazy.Regexp(`(\\*)([\[\]])`)
	braces  = strings.NewReplacer("{", "{{", "}", "}}")
)

// sarifMessage escapes SARIF's own links and placeholders. It starts from safe
// Markdown, because viewers differ on whether they render a message as Markdown.
func sarifMessage(text safetext.Markdown) sarifText {
	return sarifText{braces.Replace(bracket().ReplaceAllString(text.String(), `$1$1\$2`))}
}

// fingerprint survives lines moving and a model rewording its title.
func fingerprint(f report.Finding) string {
	evidence := strings.Join(strings.Fields(strings.Join(flagged(f), " ")), " ")
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{ruleID(f), f.Path, f.Where, string(f.Side), cmp.Or(evidence, f.Title)}))
	return fmt.Sprintf("%x", sum[:8])
}
