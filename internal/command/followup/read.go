package followup

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"assay/internal/command/review"
	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/state"
)

// mostRead is how many files are remembered as read. The others are read again.
const mostRead = 600

// fingerprint is what a model would be shown of a file, and all else that would shape its answer.
type fingerprint struct{ diff, shape state.Digest }

func (p *pass) fingerprint(ctx context.Context) (err error) {
	var instructions map[*diff.File]string
	if p.job.Model != nil {
		if instructions, err = review.Instructions(ctx, p.job); err != nil {
			return err
		}
	}
	shape, err := p.shape()
	p.prints = map[*diff.File]fingerprint{}
	for _, file := range p.job.Change.Files {
		p.prints[file] = fingerprint{p.Digest(diffTexts(file)...), p.Digest(shape, instructions[file])}
		p.whole = p.whole*multiplier + p.prints[file].diff
	}
	return err
}

// shape leaves out commit messages, linked issues and the other files, which differ at every push.
func (p *pass) shape() (string, error) {
	job, m := p.job, p.job.Settings.Model
	var mcp []string
	for _, row := range job.Settings.Effective() {
		if slices.Contains([]string{"mcp_url", "mcp_servers", "mcp_tools"}, row.Key) {
			mcp = append(mcp, row.Value)
		}
	}
	encoded, err := json.Marshal([]any{
		m.Names(), m.API, m.URL, m.Temperature, m.ReasoningEffort, m.ContextTokens, m.MaxOutputTokens,
		job.Settings.Depth, mcp, job.Deep, job.Degraded, job.Change.Title, job.Change.Description,
	})
	return fmt.Sprint(p.Digest(string(encoded))), err
}

// diffTexts has no line numbers, so that a rebase changes nothing.
func diffTexts(file *diff.File) []string {
	texts := []string{file.Path, file.OldPath, fmt.Sprint(file.Kind, file.OldMode, file.Mode, file.Content, file.HadNUL)}
	twins := twinsAbove(file)
	for i, hunk := range file.Hunks {
		texts = append(texts, strconv.Itoa(twins[i]), hunk.Heading)
		for _, line := range hunk.Lines {
			texts = append(texts, string(line.Op), line.Text)
		}
	}
	return texts
}

// twinsAbove counts, for each hunk, the earlier places in the base that start as it does.
// Without that, an edit could move to a look-alike place and still count as read.
func twinsAbove(file *diff.File) []int {
	const opening = 3
	old, twins := diff.SplitLines(file.Old), make([]int, len(file.Hunks))
	seen, hunkAt := map[[opening]string]int{}, map[int]int{}
	for i, hunk := range file.Hunks {
		if len(hunk.Lines) == 0 {
			continue
		}
		if start := hunk.Lines[0].Old - 1; start >= 0 && start+opening <= len(old) {
			seen[[opening]string(old[start:])], hunkAt[start] = 0, i
		}
	}
	for start := 0; len(hunkAt) > 0; start++ {
		lines := [opening]string(old[start:])
		count, wanted := seen[lines]
		if i, starts := hunkAt[start]; starts {
			twins[i] = count
			delete(hunkAt, start)
		}
		if wanted {
			seen[lines]++
		}
	}
	return twins
}

func readings(memory state.Memory) map[state.Digest]state.Digest {
	known := map[state.Digest]state.Digest{}
	for _, reading := range memory.Read {
		for digest := range slices.Chunk(reading.Diffs, 8) {
			known[state.Digest(binary.BigEndian.Uint64(digest))] = reading.Shape
		}
	}
	return known
}

// alreadyRead takes any shape in a dismissal, which only amends the review that stands.
func (p *pass) alreadyRead(file *diff.File) bool {
	shape, read := p.known[p.prints[file].diff]
	if p.Dismissal != nil {
		return read || p.Memory.Whole == p.whole
	}
	return read && !p.Reread && shape == p.prints[file].shape
}

func (p *pass) leaveUnfinished(files []*diff.File) {
	for _, file := range files {
		p.unfinished[file] = true
	}
}

// rememberReading notes what has been read, and gives the report what earlier readings said.
func (p *pass) rememberReading(r *report.Report) state.Memory {
	memory := p.Memory
	if memory.Summary == "" || p.Reread && r.Summary != "" {
		memory.Summary = r.Summary
	}
	r.Summary = p.Redact(memory.Summary)
	if slices.ContainsFunc(p.job.Change.Files, p.alreadyRead) {
		r.Guidance = slices.Compact(slices.Sorted(slices.Values(slices.Concat(memory.Guidance, r.Guidance))))
	}
	if p.job.Model == nil {
		return memory
	}

	reviewed := map[string]bool{}
	for _, c := range r.Coverage {
		// Masking can give two files one name.
		earlier, twin := reviewed[c.Path]
		reviewed[c.Path] = c.Status == report.Reviewed && (earlier || !twin)
	}
	if memory.Read, memory.Whole, memory.Guidance = nil, 0, r.Guidance; r.Complete() {
		memory.Whole = p.whole
	}
	count := 0
	for _, file := range p.job.Change.Files {
		if reviewed[file.Path] && !p.unfinished[file] && count < mostRead {
			memory.Read, count = withRead(memory.Read, p.prints[file]), count+1
		}
	}
	return memory
}

func withRead(read []state.Reading, file fingerprint) []state.Reading {
	i := slices.IndexFunc(read, func(r state.Reading) bool { return r.Shape == file.shape })
	if i < 0 {
		i, read = len(read), append(read, state.Reading{Shape: file.shape})
	}
	read[i].Diffs = binary.BigEndian.AppendUint64(read[i].Diffs, uint64(file.diff))
	return read
}
