package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"assay/internal/report"
)

// The phrases here are shared by the formats. They may hold untrusted text, so
// each format makes them safe.

const seeJSON = "--format json lists them all"

// number groups digits in threes.
func number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// money avoids the dollar sign, which opens maths in Markdown.
func money(usd float64) string {
	if usd > 0 && usd < 1 {
		return fmt.Sprintf("%.4f USD", usd)
	}
	return fmt.Sprintf("%.2f USD", usd)
}

func tokensAndCost(tokens int64, usd *float64) string {
	if usd == nil {
		return number(tokens) + " tokens"
	}
	return number(tokens) + " tokens (" + money(*usd) + ")"
}

func verdictName(r *report.Report) string {
	return cmp.Or(string(r.Verdict), "not reviewed")
}

// finished reports whether the review ran to its end. A blocker gives the verdict
// "changes" even when it did not, so the verdict alone does not say.
func finished(r *report.Report) bool {
	return r.Complete() && slices.Contains([]report.Verdict{report.Pass, report.Minor, report.Changes}, r.Verdict)
}

// tally counts findings by severity, as in "1 blocker, 2 nits".
func tally(findings []report.Finding) string {
	var parts []string
	for _, g := range groupBy(findings, func(f report.Finding) string { return string(f.Severity) }) {
		parts = append(parts, count(len(g.items), cmp.Or(g.key, "finding")))
	}
	return strings.Join(parts, ", ")
}

// outcome says what was found and how much was read.
func outcome(r *report.Report) string {
	if r.Denial != "" {
		return "not reviewed, because " + r.Denial
	}
	parts := []string{cmp.Or(tally(r.Findings), "no findings")}
	if len(r.Refuted) > 0 {
		parts = append(parts, count(len(r.Refuted), "blocker")+" refuted by a second look")
	}
	var files []string
	for _, status := range []struct {
		status report.Status
		label  string
	}{
		{report.Reviewed, "reviewed"},
		{report.RulesOnly, "checked by rules only"},
		{report.Skipped, "skipped"},
		{report.Unread, "unread"},
	} {
		n := len(withStatus(r, status.status))
		switch {
		case n == 0:
		case len(files) == 0:
			files = append(files, count(n, "file")+" "+status.label)
		default:
			files = append(files, number(n)+" "+status.label)
		}
	}
	if len(files) > 0 {
		parts = append(parts, strings.Join(files, ", "))
	}
	if len(r.Failures) > 0 {
		parts = append(parts, count(len(r.Failures), "step")+" failed")
	}
	if r.Preview != nil {
		parts = append(parts, "dry run, so no model was called")
	}
	return strings.Join(parts, "; ")
}

// withStatus picks files by status. An unknown status counts as unread, as it
// does for the verdict.
func withStatus(r *report.Report, want report.Status) []report.Coverage {
	var files []report.Coverage
	for _, file := range r.Coverage {
		status := file.Status
		if status != report.Reviewed && status != report.RulesOnly && status != report.Skipped {
			status = report.Unread
		}
		if status == want {
			files = append(files, file)
		}
	}
	return files
}

func byReason(files []report.Coverage) []group[report.Coverage] {
	return groupBy(files, func(c report.Coverage) string { return cmp.Or(c.Reason, "no reason given") })
}

// countByReason counts things of one kind, as in "binary (2 files); lockfile (1 file)".
func countByReason[T any](groups []group[T], noun string) string {
	total := 0
	for _, g := range groups {
		total += len(g.items)
	}
	shown, more := first(groups, maxReasons)
	var reasons []string
	for _, g := range shown {
		reasons = append(reasons, g.key+" ("+count(len(g.items), noun)+")")
	}
	if more > 0 {
		reasons = append(reasons, count(more, "other reason")+", making "+count(total, noun))
	}
	return strings.Join(reasons, "; ")
}

func droppedCount(r *report.Report) string {
	noun := "item"
	if r.Command == "" {
		noun = "finding"
	}
	return countByReason(groupBy(r.Dropped, func(d report.Dropped) string { return d.Reason }), noun)
}

// shortfalls says why a review did not finish, and is empty when it did.
func shortfalls(r *report.Report) []string {
	if finished(r) {
		return nil
	}
	reasons := slices.Clone(r.Failures)
	for _, g := range byReason(withStatus(r, report.Unread)) {
		reasons = append(reasons, count(len(g.items), "file")+" unread: "+g.key)
	}
	if len(reasons) == 0 {
		return append([]string{"verdict: " + verdictName(r)}, r.Notes...)
	}
	return reasons
}

func spend(u report.Usage) string {
	if u.Calls == 0 {
		return "no model calls"
	}
	text := count(u.Calls, "call")
	if len(u.Models) > 0 {
		text += " to " + strings.Join(u.Models, ", ")
	}
	text += "; " + number(u.InputTokens) + " tokens in"
	if u.CachedTokens > 0 {
		text += " (" + number(u.CachedTokens) + " cached)"
	}
	text += ", " + number(u.OutputTokens) + " out"
	if u.CostUSD != nil {
		text += "; " + money(*u.CostUSD)
	}
	return text
}

// compared names what was reviewed, and is empty when the report does not say.
func compared(s report.Subject) string {
	name := func(name, id string) string {
		id = id[:min(len(id), 7)]
		if name == "" || id == "" || strings.HasPrefix(name, id) {
			return cmp.Or(id, name)
		}
		return name + " (" + id + ")"
	}
	head := name(s.HeadName, s.Head)
	if head == "" {
		return ""
	}
	if s.Uncommitted {
		head += " with uncommitted work"
	}
	if base := name(s.BaseName, s.Base); base != "" {
		head += " against " + base
	}
	if s.Base == "" && s.AddedLines+s.RemovedLines == 0 {
		return head
	}
	return fmt.Sprintf("%s, +%s -%s lines", head, number(s.AddedLines), number(s.RemovedLines))
}

// planned adds up a dry run's calls. A cost is nil unless every call has one.
func planned(p *report.Preview) report.PlannedCall {
	add := func(sum, usd *float64) *float64 {
		if sum == nil || usd == nil {
			return nil
		}
		return new(*sum + *usd)
	}
	var total report.PlannedCall
	if len(p.Calls) > 0 {
		total.EstimatedUSD, total.ReservedUSD = new(0.0), new(0.0)
	}
	for _, call := range p.Calls {
		total.Paths = append(total.Paths, call.Paths...)
		total.EstimatedTokens += call.EstimatedTokens
		total.ReservedTokens += call.ReservedTokens
		total.EstimatedUSD = add(total.EstimatedUSD, call.EstimatedUSD)
		total.ReservedUSD = add(total.ReservedUSD, call.ReservedUSD)
	}
	return total
}

func estimate(call report.PlannedCall) string {
	return "about " + tokensAndCost(call.EstimatedTokens, call.EstimatedUSD) + " in; at worst " +
		tokensAndCost(call.ReservedTokens, call.ReservedUSD) + " in all"
}

func plan(p *report.Preview) string {
	if p.Model == "" {
		return count(len(p.Calls), "call")
	}
	return count(len(p.Calls), "call") + " to " + p.Model
}

func ceiling(p *report.Preview) string {
	text := number(p.CeilingTokens) + " tokens"
	if p.CeilingUSD != nil {
		text += " or " + money(*p.CeilingUSD)
	}
	total := planned(p)
	if total.ReservedTokens > p.CeilingTokens || p.CeilingUSD != nil && total.ReservedUSD != nil && *total.ReservedUSD > *p.CeilingUSD {
		return text + "; the worst case passes it, so some files may go unread"
	}
	return text + "; the worst case fits"
}
