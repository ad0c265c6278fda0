// Package saved is the plan that a job with a model leaves for a job that can write. A plan
// only stands in for the model: it has no verdict, no rule's finding and no text ready to post.
package saved

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"assay/internal/report"
)

// Version is the format's. Later releases must read every earlier one.
const Version = 1

const (
	mostBytes = 8 << 20
	mostDepth = 12
	// mostValues keeps a file of empty objects from growing into gigabytes.
	mostValues  = 500_000
	mostReports = 8
	// mostSpent keeps every sum of spend from overflowing.
	mostSpent = 1 << 40
)

// Plan names what it is for only so that it can be refused anywhere else.
type Plan struct {
	Version    int    `json:"version"`
	Repository string `json:"repository"`
	Number     int    `json:"number"`
	Head       string `json:"head"`
	// Target is the branch that the head was compared with. Another gives another diff, which no model has read.
	Target string `json:"target"`
	// Run tells apart two runs that came to the same result, so that each is counted.
	Run     string   `json:"run"`
	Reports []Report `json:"reports"`
}

// Encode refuses a plan that Read would.
func (p Plan) Encode() ([]byte, error) {
	p.Version = Version
	encoded, err := json.Marshal(p)
	if err == nil {
		_, err = Read(bytes.NewReader(encoded))
	}
	return append(encoded, '\n'), err
}

// ID is the same whenever this plan is published, and cannot be made to match another's.
func (p Plan) ID() string {
	encoded, _ := json.Marshal(p) // It was read from JSON.
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// Usage is what all the commands spent.
func (p Plan) Usage() (total report.Usage) {
	var usd float64
	for _, r := range p.Reports {
		total.Calls += r.Usage.Calls
		total.InputTokens += r.Usage.InputTokens
		total.OutputTokens += r.Usage.OutputTokens
		total.CachedTokens += r.Usage.CachedTokens
		if r.Usage.CostUSD != nil {
			usd += *r.Usage.CostUSD
			total.CostUSD = &usd
		}
	}
	return total
}

// Read checks a plan's form and limits, and nothing that it says.
func Read(file io.Reader) (Plan, error) {
	data, err := io.ReadAll(io.LimitReader(file, mostBytes+1))
	if err != nil {
		return Plan{}, err
	}
	if len(data) > mostBytes {
		return Plan{}, fmt.Errorf("a plan may have at most %d MiB", mostBytes>>20)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if err := measure(data); err != nil {
		return Plan{}, err
	}

	// The version comes first, since another's fields may have any shape.
	var header struct{ Version int }
	if err := json.Unmarshal(data, &header); err != nil {
		return Plan{}, malformed(err)
	}
	if header.Version != Version {
		return Plan{}, fmt.Errorf("this is not a plan of version %d (it gives %d); use the same release of Assay in both jobs", Version, header.Version)
	}
	var p Plan
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil {
		return Plan{}, malformed(err)
	}
	if len(p.Reports) > mostReports {
		return Plan{}, fmt.Errorf("a plan may have at most %d reports", mostReports)
	}
	for _, r := range p.Reports {
		if !plausible(r.Usage) {
			return Plan{}, errors.New("the plan's spend is negative, or beyond belief")
		}
	}
	return p, nil
}

func malformed(err error) error { return fmt.Errorf("this is not a plan: %.200s", err.Error()) }

func measure(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	for depth, values := 0, 1; ; values++ {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return malformed(err)
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth > mostDepth || values > mostValues {
			return fmt.Errorf("a plan may have at most %d values, nested %d deep", mostValues, mostDepth)
		}
	}
}

func plausible(u report.Usage) bool {
	for _, count := range []int64{int64(u.Calls), u.InputTokens, u.OutputTokens, u.CachedTokens} {
		if count < 0 || count > mostSpent {
			return false
		}
	}
	return u.CostUSD == nil || *u.CostUSD >= 0 && *u.CostUSD <= mostSpent
}
