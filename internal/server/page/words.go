package page

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"assay/internal/report"
	"assay/internal/server/history"
	"assay/internal/trust"
)

// tone is a class in the stylesheet. Colour never says anything that words do not.
type tone string

const (
	plain   tone = "plain"
	good    tone = "good"
	warning tone = "warning"
	bad     tone = "bad"
)

type badge struct {
	Word string
	Tone tone
}

var (
	verdictTones = map[report.Verdict]tone{report.Pass: good, report.Minor: warning, report.Changes: bad, report.Incomplete: bad}
	otherEnds    = map[trust.Outcome]string{trust.Ignore: "ignored", trust.Reply: "replied", trust.Deny: "denied", trust.Override: "overridden"}
)

// outcomeOf gives a run in one word. One that did not finish never shows a verdict.
func outcomeOf(r history.Run) badge {
	switch {
	case r.Ending == history.Failed:
		return badge{"failed", bad}
	case r.Ending != history.Finished:
		return badge{string(r.Ending), plain}
	case r.Decision == trust.Review && r.Verdict != "":
		return badge{string(r.Verdict), cmp.Or(verdictTones[r.Verdict], plain)}
	default:
		return badge{cmp.Or(otherEnds[r.Decision], "done"), plain}
	}
}

func decisionOf(r history.Run) string {
	switch {
	case r.Decision != trust.Ignore:
		return string(r.Decision)
	case r.Reason == "":
		return "none was reached"
	default:
		return "ignore"
	}
}

func subject(repo string, number int) string {
	if number == 0 {
		return repo
	}
	return fmt.Sprintf("%s#%d", repo, number)
}

// count groups digits in threes.
func count[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

// brief rounds down, so that a use under its ceiling does not read as reaching it.
func brief(n int64) string {
	for _, unit := range []struct {
		size   int64
		letter string
	}{{1e9, "B"}, {1e6, "M"}, {1e3, "k"}} {
		if tenths := n / (unit.size / 10); n >= unit.size {
			return strings.TrimSuffix(fmt.Sprintf("%s.%d", count(tenths/10), tenths%10), ".0") + unit.letter
		}
	}
	return count(n)
}

func dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return "$" + strconv.FormatFloat(max(usd, 0.0001), 'f', 4, 64)
	}
	cents := int64(usd*100 + 0.5)
	return fmt.Sprintf("$%s.%02d", count(cents/100), cents%100)
}

func nanoDollars(n int64) string { return dollars(float64(n) / 1e9) }

func took(ms int64) string { return span(time.Duration(ms) * time.Millisecond) }

func since(now, then time.Time) string { return span(max(now.Sub(then), 0)) }

func span(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
	}
}

func moment(t time.Time) string { return t.UTC().Format("2 Jan 15:04") }
