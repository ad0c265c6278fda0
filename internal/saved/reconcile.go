package saved

import (
	"cmp"
	"slices"

	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/slash"
	"assay/internal/state"
)

// What is kept of the words that pass through no command's own checks.
const (
	mostListed   = 100
	lineBytes    = 300
	noteBytes    = 1000
	summaryBytes = 6100
)

// digestBytes is one file's share of a [state.Reading].
const digestBytes = 8

// Clean masks a text, and then cuts it to limit bytes.
type Clean func(text string, limit int) string

// Amend takes from made, which a [StandIn] answered, the credit for files that the plan does
// not say were read, and adds the plan's account of its run.
func (r Report) Amend(made *report.Report, clean Clean) {
	said := map[string]report.Coverage{}
	for _, c := range r.Coverage {
		// Masking can give two files one name.
		if earlier, twin := said[c.Path]; !twin || earlier.Status == report.Reviewed {
			said[c.Path] = c
		}
	}
	for i := range made.Coverage {
		switch c, word := &made.Coverage[i], said[made.Coverage[i].Path]; {
		case c.Status != report.Reviewed:
		case word.Status != report.Reviewed:
			c.Status, c.Reason = report.Unread, cmp.Or(clean(word.Reason, lineBytes), "the plan does not say that a model read it")
		case word.Reason == report.EarlierReason && r.Command == slash.Review:
			c.Reason = word.Reason
		}
	}

	for _, failure := range first(r.Failures) {
		made.Fail(clean(failure, noteBytes))
	}
	for _, note := range first(r.Notes) {
		if !slices.Contains(made.Notes, note) {
			made.Note("the plan says: " + clean(note, noteBytes))
		}
	}
	own := slices.Clone(made.Dropped)
	for _, d := range first(r.Dropped) {
		if !slices.Contains(own, d) {
			made.Dropped = append(made.Dropped, report.Dropped{Title: clean(d.Title, lineBytes), Path: clean(d.Path, lineBytes), Reason: clean(d.Reason, lineBytes)})
		}
	}
	made.Guidance, made.Usage = cleanAll(r.Guidance, clean), r.Usage
	made.Usage.Models = cleanAll(r.Usage.Models, clean)
	if r.Command == slash.Review {
		made.Summary = clean(r.Summary, summaryBytes)
	}
}

// Remember replaces, in a review's memory, the stand-in's reading with the plan's, so far as that
// is of this change. A file counts as read in an earlier run only if before bears that out.
func (r Report) Remember(made *report.Report, memory *state.Memory, before state.Memory) {
	inChange, known := shapes(memory.Read), shapes(before.Read)
	memory.Read = nil
	kept, carried := 0, 0
	for _, reading := range r.Read {
		mine := state.Reading{Shape: reading.Shape}
		for digest := range slices.Chunk(reading.Diffs, digestBytes) {
			if _, found := inChange[string(digest)]; !found {
				continue
			}
			delete(inChange, string(digest))
			if shape, found := known[string(digest)]; found && shape == reading.Shape {
				carried++
			}
			mine.Diffs, kept = append(mine.Diffs, digest...), kept+1
		}
		if mine.Diffs != nil {
			memory.Read = append(memory.Read, mine)
		}
	}

	var earlier []*report.Coverage
	reviewed := 0
	for i := range made.Coverage {
		if c := &made.Coverage[i]; c.Status == report.Reviewed {
			if reviewed++; c.Reason == report.EarlierReason {
				earlier = append(earlier, c)
			}
		}
	}
	if len(earlier) > carried {
		for _, c := range earlier {
			c.Status, c.Reason = report.Unread, "the plan relies on an earlier reading that is not on record"
		}
	}
	if len(earlier) > carried || kept > reviewed || !memory.Fits() {
		memory.Read = nil
	}
	if !made.Complete() {
		memory.Whole = 0
	}
}

func shapes(read []state.Reading) map[string]state.Digest {
	byDiff := map[string]state.Digest{}
	for _, reading := range read {
		for digest := range slices.Chunk(reading.Diffs, digestBytes) {
			byDiff[string(digest)] = reading.Shape
		}
	}
	return byDiff
}

// CleanTickets leaves their verdicts to be computed. Nothing is met in a file outside the change.
func (r Report) CleanTickets(change *diff.Change, clean Clean) (tickets []report.Ticket) {
	for _, t := range first(r.Tickets) {
		ticket := report.Ticket{
			Repo: clean(t.Repo, lineBytes), Number: t.Number, Title: clean(t.Title, lineBytes), Head: clean(t.Head, lineBytes),
			Reason: clean(t.Reason, noteBytes), Unlisted: min(t.Unlisted, mostListed),
		}
		for _, q := range first(t.Requirements) {
			if !slices.ContainsFunc(change.Files, func(f *diff.File) bool { return f.Path == q.Path }) {
				q.Path, q.Line = "", 0
			}
			q.Text, q.Path, q.Line = clean(q.Text, lineBytes), clean(q.Path, lineBytes), max(q.Line, 0)
			ticket.Requirements = append(ticket.Requirements, q)
		}
		tickets = append(tickets, ticket)
	}
	return tickets
}

func cleanAll(texts []string, clean Clean) (cleaned []string) {
	for _, text := range first(texts) {
		cleaned = append(cleaned, clean(text, lineBytes))
	}
	return cleaned
}

func first[T any](items []T) []T { return items[:min(len(items), mostListed)] }
