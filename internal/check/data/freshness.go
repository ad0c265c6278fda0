package data

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"assay/internal/check"
)

type freshness struct {
	column
	written string
	bound   moment
}

func parseFreshness(operand string, _ check.Spec) (check.Program, error) {
	of, rule, err := parseColumn(operand, ">= DATE")
	if err != nil {
		return nil, err
	}
	written, isMinimum := strings.CutPrefix(rule, ">=")
	written = strings.TrimSpace(written)
	bound, ok := parseMoment(written)
	if !isMinimum || !ok {
		return nil, errors.New("want >= and an ISO 8601 date, as in >= 2026-01-31")
	}
	return freshness{of, written, bound}, nil
}

func (p freshness) Run(ctx context.Context, in *check.Snapshot) check.Result {
	var dates, notDates, otherSpellings, otherZoning tally
	var newest time.Time
	newestLine := 0
	visit := func(c cell) {
		if c.isNull() {
			return
		}
		when, isDate := parseMoment(strings.TrimSpace(c.text))
		if !isDate {
			mayBeDate := hasDigit(c.text)
			otherSpellings.addIf(mayBeDate, c)
			notDates.addIf(!mayBeDate, c)
			return
		}
		if dates.count == 0 || when.After(newest) {
			newest, newestLine = when.Time, c.line
		}
		dates.addIf(true, c)
		otherZoning.addIf(when.zoned != p.bound.zoned, c)
	}
	return p.scan(ctx, in, visit, func(t table, _ int64) check.Result {
		switch {
		case notDates.count > 0:
			return check.Failed(t.at(notDates.line), "not_a_date: %s, in %d of %d rows", p.name, notDates.count, t.rows)
		case otherSpellings.count > 0:
			return check.Errored("date_format: %s%s is not a valid ISO 8601 date; write it as in 2026-01-31", p.name, otherSpellings.where())
		case dates.count == 0:
			return check.Failed(t.at(t.headerLine), "no_values: %s is null in every row", p.name)
		case otherZoning.count > 0:
			return check.Errored("mixed_zones: only one of the bound and %s%s has a time zone", p.name, otherZoning.where())
		case newest.Before(p.bound.Time):
			return check.Failed(t.at(newestLine), "stale: max(%s) is before %s", p.name, p.written)
		default:
			return check.Passed(t.at(newestLine))
		}
	})
}

func (t tally) where() string {
	if t.line == 0 {
		return ""
	}
	return fmt.Sprintf(" at line %d", t.line)
}

// moment is a date or a time. One with no zone is held as UTC, and compares only with its like.
type moment struct {
	time.Time
	zoned bool
}

// parseMoment reads ISO 8601's calendar dates and times, choosing the layout by each part's length.
func parseMoment(text string) (moment, bool) {
	date, clock, zone := text, "", ""
	if at := strings.IndexAny(text, "Tt "); at >= 0 {
		date, clock = text[:at], text[at+1:]
	}
	if at := strings.IndexAny(clock, "Z+-"); at >= 0 {
		clock, zone = clock[:at], clock[at:]
	}
	whole := clock
	if at := strings.IndexAny(clock, ".,"); at >= 0 {
		whole = clock[:at]
	}
	layout := ofLength(date, "20060102", time.DateOnly)
	if clock != "" {
		layout += text[len(date):len(date)+1] + ofLength(whole, "15", "1504", "15:04", "150405", time.TimeOnly)
	}
	if zone != "" {
		layout += ofLength(zone, "Z07", "Z0700", "Z07:00", "Z07:00:00")
	}
	when, err := time.ParseInLocation(layout, text, time.UTC)
	return moment{when, zone != ""}, err == nil
}

// ofLength returns the layout that is as long as text, or else the first.
func ofLength(text string, layouts ...string) string {
	for _, layout := range layouts {
		if len(layout) == len(text) {
			return layout
		}
	}
	return layouts[0]
}
