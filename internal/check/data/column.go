package data

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"assay/internal/check"
)

// column is one column of a table, as a program names it.
type column struct {
	source
	name string
}

// parseColumn splits TABLE::COLUMN::RULE.
func parseColumn(operand, rule string) (column, string, error) {
	from, parts, err := splitOperand(operand, "TABLE::COLUMN::"+rule)
	if err != nil {
		return column{}, "", err
	}
	return column{from, parts[0]}, strings.TrimSpace(parts[1]), nil
}

// scan visits the column's cells, and then asks for a verdict if there were any.
func (c column) scan(ctx context.Context, in *check.Snapshot, visit func(cell), judge func(t table, emptyRows int64) check.Result) check.Result {
	t, err := c.read(ctx, in, c.name, visit)
	present := false
	if err == nil {
		present, err = t.has(c.name)
	}
	if err != nil {
		return unread(t.name, err)
	}
	if slices.Contains(t.columns[indexOf(t.columns, c.name)+1:], c.name) {
		return check.Errored("column_ambiguous: more than one column is named %s", c.name)
	}
	return t.eitherWay(func(emptyRows int64) check.Result {
		switch {
		case t.rows+emptyRows == 0:
			return check.Failed(t.at(0), "no_rows: %s is empty", t.name)
		case !present:
			return check.Failed(t.at(t.headerLine), "column_missing: %s", c.name)
		default:
			return judge(t, emptyRows)
		}
	})
}

// tally counts cells of some sort, and keeps the line of the first.
type tally struct {
	count int64
	line  int
}

func (t *tally) addIf(counts bool, c cell) {
	if !counts {
		return
	}
	if t.count++; t.count == 1 {
		t.line = c.line
	}
}

type nullRate struct {
	column
	want comparison[float64]
}

func parseNullRate(operand string, _ check.Spec) (check.Program, error) {
	of, rule, err := parseColumn(operand, "<= FRACTION")
	if err != nil {
		return nil, err
	}
	want, err := parseComparison(rule, func(text string) (float64, error) {
		bound, err := strconv.ParseFloat(text, 64)
		if math.IsNaN(bound) {
			err = strconv.ErrSyntax
		}
		return bound, err
	})
	return nullRate{of, want}, err
}

func (p nullRate) Run(ctx context.Context, in *check.Snapshot) check.Result {
	var nulls tally
	visit := func(c cell) { nulls.addIf(c.isNull(), c) }
	return p.scan(ctx, in, visit, func(t table, emptyRows int64) check.Result {
		if rate := float64(nulls.count+emptyRows) / float64(t.rows+emptyRows); !p.want.holds(rate) {
			return check.Failed(t.at(nulls.line), "nullrate(%s) observed=%.4g expected %v", p.name, rate, p.want)
		}
		return check.Passed(t.at(t.headerLine))
	})
}

type domain struct {
	column
	// allowed is sorted.
	allowed []string
}

func parseDomain(operand string, _ check.Spec) (check.Program, error) {
	of, rule, err := parseColumn(operand, "{VALUE,VALUE}")
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(rule, "{") || !strings.HasSuffix(rule, "}") {
		return nil, errors.New("list the values in braces, as in {open,closed}")
	}
	return domain{of, splitList(rule[1 : len(rule)-1])}, nil
}

func (p domain) Run(ctx context.Context, in *check.Snapshot) check.Result {
	var outside tally
	visit := func(c cell) {
		_, allowed := slices.BinarySearch(p.allowed, c.text)
		outside.addIf(!allowed, c)
	}
	return p.scan(ctx, in, visit, func(t table, emptyRows int64) check.Result {
		if count := outside.count + emptyRows; count > 0 {
			return check.Failed(t.at(outside.line), "outside_domain: %s, in %d of %d rows", p.name, count, t.rows+emptyRows)
		}
		return check.Passed(t.at(t.headerLine))
	})
}
