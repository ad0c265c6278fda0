package data

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"assay/internal/check"
)

// reconcile checks that two sides are equal. A side is a table's row count or a query's first cell.
type reconcile [2]source

var errReconcileUsage = errors.New("want SIDE~~SIDE, where a side is csv:TABLE or sqlite:DATABASE::QUERY")

func parseReconcile(operand string, _ check.Spec) (check.Program, error) {
	left, right, _ := strings.Cut(operand, "~~")
	var p reconcile
	for i, side := range []string{left, right} {
		var err error
		if p[i], err = parseSide(strings.TrimSpace(side)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func parseSide(side string) (source, error) {
	engine, rest, _ := strings.Cut(side, ":")
	if engine == "csv" {
		return parseSource(rest)
	}
	database, query, _ := strings.Cut(rest, "::")
	if engine != "sqlite" || isBlank(query) {
		return source{}, errReconcileUsage
	}
	clean, err := check.CleanPath(database)
	return source{written: database, clean: clean, query: query}, err
}

func (p reconcile) Paths() []string { return slices.Compact([]string{p[0].written, p[1].written}) }

func (p reconcile) Run(ctx context.Context, in *check.Snapshot) check.Result {
	var tables [2]table
	var cells [2]cell
	for i, side := range p {
		var err error
		if tables[i], err = side.read(ctx, in, "", func(c cell) { cells[i] = c }); err != nil {
			return unread(tables[i].name, err)
		}
	}
	valueOf := func(i int, emptyRows int64) cell {
		if p[i].query != "" {
			return cells[i]
		}
		return cell{kind: integerCell, text: strconv.FormatInt(tables[i].rows+emptyRows, 10)}
	}
	// A query's answer may be any cell, so only a count is shown.
	describe := func(i int) string {
		if p[i].query != "" {
			return "the query of " + tables[i].name
		}
		return "the " + valueOf(i, 0).text + " rows of " + tables[i].name
	}

	equal := sameValue(valueOf(0, 0), valueOf(1, 0))
	if equal != sameValue(valueOf(0, tables[0].emptyRows), valueOf(1, tables[1].emptyRows)) {
		if tables[0].emptyRows > 0 {
			return tables[0].undecided()
		}
		return tables[1].undecided()
	}
	if !equal {
		return check.Failed(tables[0].at(0), "reconcile mismatch: %s against %s", describe(0), describe(1))
	}
	return check.Passed(tables[0].at(0))
}

// sameValue compares numbers exactly, whether whole or not, and anything else by type and content.
func sameValue(a, b cell) bool {
	if x, y := a.number(), b.number(); x != nil && y != nil {
		return x.Cmp(y) == 0
	}
	return a == b
}

func (c cell) number() *big.Float {
	if n, err := strconv.ParseInt(c.text, 10, 64); err == nil && c.kind == integerCell {
		return new(big.Float).SetInt64(n)
	}
	// SQLite has no NaN, on which this would panic.
	if n, err := strconv.ParseFloat(c.text, 64); err == nil && c.kind == realCell {
		return big.NewFloat(n)
	}
	return nil
}
