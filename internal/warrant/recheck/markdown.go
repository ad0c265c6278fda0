package recheck

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"assay/internal/safetext"
)

// Marker is the first line of [Result.Markdown]. It is dorian's, so that its comment is taken over.
const Marker = "<!-- dorian -->"

// FailOn says which results fail a job.
type FailOn int

// The zero FailOn lets only a minor break through.
const (
	FailOnRevoked FailOn = iota
	FailOnDegraded
	FailNever
)

// Fails reports whether a job with this exit status fails.
func (f FailOn) Fails(exit Exit) bool {
	return f != FailNever && exit != ExitOK && (exit != ExitDegraded || f == FailOnDegraded)
}

// Style is how a result is rendered.
type Style struct {
	// Limit bounds the characters; what matters least is left out. It is at least 1,000.
	Limit  int
	FailOn FailOn
	// Mask, which may be nil, hides credentials. It sees each text before that is cut short.
	Mask func(string) string
	// Head, if set, is the commit to name in advice to use /accept-claim.
	Head string
}

const (
	minLimit   = 1000
	maxDetail  = 160
	maxSaying  = 300
	minRowSize = 12
)

// Markdown renders dorian's comment, with each claim's text and place added.
func (r Result) Markdown(style Style) safetext.Markdown {
	if r.Quiet() {
		return safetext.Trusted(Marker + "\ndorian: no warranted claims affected.")
	}
	style.Limit = max(style.Limit, minLimit)
	if style.Mask == nil {
		style.Mask = func(text string) string { return text }
	}
	p := page{Result: r, Style: style}
	p.Claims = slices.Clone(r.Claims)
	slices.SortStableFunc(p.Claims, func(a, b Claim) int { return cmp.Compare(urgency(b), urgency(a)) })
	p.Folds = slices.DeleteFunc(slices.Clone(r.Folds), func(f Fold) bool { return f.From == f.To })

	rows := min(p.rows(), style.Limit/minRowSize)
	if whole := p.render(rows); whole.Len() <= style.Limit {
		return whole
	}
	return p.render(sort.Search(rows, func(n int) bool { return p.render(n+1).Len() > style.Limit }))
}

// urgency is 0 for a claim that needs nobody's attention.
func urgency(c Claim) int {
	rank := 2 * int(weigh(c.State, c.Decisive))
	if c.Alteration == Edited || c.Alteration == Deleted {
		rank++
	}
	return rank
}

// page is a result whose claims are in order of urgency, and whose folds are changes.
type page struct {
	Result
	Style
}

func (p page) rows() int { return len(p.Claims) + len(p.Notes) + len(p.Recalls) + len(p.Folds) }

// render shows at most that many rows.
func (p page) render(rows int) safetext.Markdown {
	omitted := p.rows() - rows
	take := func(have int) int {
		n := min(have, rows)
		rows -= n
		return n
	}
	claims := take(sort.Search(len(p.Claims), func(i int) bool { return urgency(p.Claims[i]) == 0 }))
	notes, recalls, folds := p.Notes[:take(len(p.Notes))], p.Recalls[:take(len(p.Recalls))], p.Folds[:take(len(p.Folds))]
	claims += take(len(p.Claims) - claims)

	blocks := slices.Concat([]safetext.Markdown{safetext.Trusted(Marker), p.heading(), p.status(), p.counts()}, p.artifacts(p.Claims[:claims]))
	blocks = append(blocks,
		section("Trust transitions:", folds, func(f Fold) line {
			return line{p.code(f.Artifact), text(": "), safetext.Code(fmt.Sprintf("%s -> %s", f.From, f.To))}
		}),
		section("Recalled downstream (flagged, not re-checked):", recalls, func(r Recall) line {
			return line{p.code(r.Artifact), text(" (depth %d)", r.Depth)}
		}),
		section("Notes:", notes, func(n Note) line { return line{p.code(n.Path), text(": "), p.prose(n.Text, maxSaying)} }),
	)
	if omitted > 0 {
		blocks = append(blocks, safetext.Paragraph(text("%d more row(s) did not fit; `assay warrant revalidate` prints them all.", omitted)))
	}
	return safetext.Join(append(blocks, p.advice(), p.footer())...)
}

func (p page) heading() safetext.Markdown {
	if broken := p.Count(Broken); broken > 0 {
		return safetext.Heading(3, text("dorian: this change breaks %d claim(s) in warranted artifacts", broken))
	}
	return safetext.Heading(3, text("dorian: warranted claims re-checked; none broken"))
}

func (p page) status() safetext.Markdown {
	var status string
	switch fails := p.FailOn.Fails(p.Exit); {
	case p.Exit == ExitOK && p.Count(Accepted) > 0:
		status = fmt.Sprintf("Accepted. A maintainer let %d claim(s) through.", p.Count(Accepted))
	case p.Exit == ExitOK:
		status = "Passed."
	case p.FailOn == FailNever:
		status = "Report only. What follows does not fail this check."
	case !fails:
		status = "Degraded. No load-bearing claim is broken."
	case p.Exit == ExitUnknown:
		status = "Errored. Not everything could be checked, so this check fails."
	default:
		status = "Blocked. This check fails."
	}
	return safetext.Paragraph(safetext.Strong(text("Status:")), text(" %s", status))
}

func (p page) counts() safetext.Markdown {
	var count [Warranted + 1]int
	for _, fold := range p.Folds {
		count[fold.To]++
	}
	var rows []line
	for _, standing := range []Standing{Revoked, Unknown, Degraded, Waived, Trusted} {
		if count[standing] > 0 {
			rows = append(rows, line{text("%s", standing), text("%d", count[standing])})
		}
	}
	if rows == nil {
		return safetext.Markdown{}
	}
	return safetext.Table(line{text("trust change"), text("warrants")}, rows...)
}

// artifacts gives each sidecar a section, the one with the most urgent claim first.
func (p page) artifacts(claims []Claim) (blocks []safetext.Markdown) {
	var order []string
	bySidecar := map[string][]Claim{}
	for _, c := range claims {
		if bySidecar[c.Sidecar] == nil {
			order = append(order, c.Sidecar)
		}
		bySidecar[c.Sidecar] = append(bySidecar[c.Sidecar], c)
	}
	for _, sidecar := range order {
		var rows []line
		var errored, altered []Claim
		for _, c := range bySidecar[sidecar] {
			if c.State == Errored {
				errored = append(errored, c)
			} else {
				rows = append(rows, line{p.name(c), p.verdict(c), p.why(c), p.prose(c.Text, maxSaying), p.code(c.Where())})
			}
			if c.Alteration != Unchanged {
				altered = append(altered, c)
			}
		}
		blocks = append(blocks, safetext.Heading(4, p.code(bySidecar[sidecar][0].Artifact)), safetext.Paragraph(text("Sealed in "), p.code(sidecar)))
		if rows != nil {
			blocks = append(blocks, safetext.Table(line{text("claim"), text("verdict"), text("why"), text("says"), text("where")}, rows...))
		}
		blocks = append(blocks, section("Errors (checker could not run; not failures):", errored, p.errorLine),
			section("Claims that this change alters:", altered, p.alterationLine))
	}
	return blocks
}

func (p page) name(c Claim) safetext.Inline { return p.code(cmp.Or(c.ID, c.Sidecar)) }

func (p page) verdict(c Claim) safetext.Inline {
	switch {
	case c.Relocated:
		return text("VERIFIED (relocated)")
	case c.State == Accepted:
		return p.prose("ACCEPTED by "+c.AcceptedBy, maxDetail)
	default:
		return text("%s", c.State)
	}
}

func (p page) why(c Claim) safetext.Inline {
	detail := safetext.Clip(p.Mask(c.Detail), maxDetail)
	if c.OnBase {
		detail += " (the line is the base's)"
	} else if c.Inherited {
		detail += " (it fails on the base too)"
	}
	return safetext.Text(detail)
}

func (p page) errorLine(c Claim) line {
	item := line{p.name(c), text(": "), p.why(c)}
	if c.Text != "" {
		item = append(item, text(". It says: "), p.prose(c.Text, maxSaying))
	}
	if c.Alteration == Unchanged {
		item = append(item, p.acceptHint(c)...)
	}
	return item
}

func (p page) alterationLine(c Claim) line {
	item := line{p.name(c), text(": %s", c.Altered())}
	if p.OnBaseVersion(c) {
		item = append(item, text("; the verdict is on the base's version"))
	}
	if c.NewText != "" {
		item = append(item, text(". It now says: "), p.prose(c.NewText, maxSaying))
	}
	return append(item, p.acceptHint(c)...)
}

func (p page) acceptHint(c Claim) line {
	if p.Head == "" || c.AcceptAs == "" || !c.State.Failing() {
		return nil
	}
	return line{text(" (a maintainer can accept it: "), p.code("/accept-claim " + c.AcceptAs + " " + p.Head), text(")")}
}

func (p page) advice() safetext.Markdown {
	var advice string
	switch {
	case slices.ContainsFunc(p.Claims, func(c Claim) bool { return c.Corrupt }):
		advice = "restore the corrupt sidecar from git, or seal its artifact again."
	case p.Count(Broken) > 0:
		advice = "put the code right; or, if the claim is out of date, update the artifact and its claims and run `assay warrant verify`."
	case p.Count(Errored) > 0:
		advice = "clear the cause of each error, and run this again."
	case p.Exit != ExitOK || len(p.Notes) > 0:
		advice = "read the notes."
	case slices.ContainsFunc(p.Claims, func(c Claim) bool { return urgency(c) > 0 }):
		advice = "read the claims that were altered or accepted."
	default:
		advice = "nothing."
	}
	return safetext.Paragraph(safetext.Strong(text("What to do:")), text(" %s", advice))
}

func (p page) footer() safetext.Markdown {
	meaning := map[Exit]string{
		ExitOK: "all touched warrants trusted", ExitDegraded: "a touched warrant is DEGRADED",
		ExitRevoked: "a touched warrant is REVOKED", ExitUnknown: "a touched warrant is UNKNOWN",
	}[p.Exit]
	if slices.ContainsFunc(p.Claims, func(c Claim) bool { return c.Corrupt }) {
		meaning = ErrCorrupt.Error()
	} else if p.Exit == ExitOK && p.Count(Accepted) > 0 {
		meaning = "accepted by a maintainer"
	}
	broken, errored := p.Count(Broken), p.Count(Errored)
	return safetext.Paragraph(text("%d checker(s) run, %d broken, %d errored; exit %d (%s)", broken+errored+p.Count(Verified), broken, errored, p.Exit, meaning))
}

type line = []safetext.Inline

func text(format string, args ...any) safetext.Inline {
	return safetext.Text(fmt.Sprintf(format, args...))
}

func (p page) prose(untrusted string, limit int) safetext.Inline {
	return safetext.Text(safetext.Clip(p.Mask(untrusted), limit))
}

func (p page) code(untrusted string) safetext.Inline {
	return safetext.Code(safetext.Clip(p.Mask(untrusted), maxSaying))
}

func section[T any](title string, items []T, show func(T) line) safetext.Markdown {
	if len(items) == 0 {
		return safetext.Markdown{}
	}
	lines := make([]line, len(items))
	for i, item := range items {
		lines[i] = show(item)
	}
	return safetext.Join(safetext.Paragraph(text("%s", title)), safetext.List(lines...))
}
