package data

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"assay/internal/check"
)

type rowCount struct {
	source
	want comparison[int64]
}

func parseRowCount(operand string, _ check.Spec) (check.Program, error) {
	from, parts, err := splitOperand(operand, "TABLE::>= COUNT")
	if err != nil {
		return nil, err
	}
	want, err := parseComparison(parts[0], func(text string) (int64, error) {
		return strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	})
	return rowCount{from, want}, err
}

func (p rowCount) Run(ctx context.Context, in *check.Snapshot) check.Result {
	t, err := p.read(ctx, in, "", nil)
	if err != nil {
		return unread(t.name, err)
	}
	return t.eitherWay(func(emptyRows int64) check.Result {
		if rows := t.rows + emptyRows; !p.want.holds(rows) {
			return check.Failed(t.at(0), "rowcount observed=%d expected %v", rows, p.want)
		}
		return check.Passed(t.at(0))
	})
}

type schema struct {
	source
	columns []string
}

func parseSchema(operand string, _ check.Spec) (check.Program, error) {
	from, parts, err := splitOperand(operand, "TABLE::COLUMN,COLUMN")
	if err != nil {
		return nil, err
	}
	columns := splitList(parts[0])
	if len(columns) == 0 || len(columns) > maxColumns {
		return nil, errors.New("name at least one column, and no more than a table can have")
	}
	return schema{from, columns}, nil
}

func (p schema) Run(ctx context.Context, in *check.Snapshot) check.Result {
	t, err := p.read(ctx, in, "", nil)
	if err != nil {
		return unread(t.name, err)
	}
	var missing []string
	for _, column := range p.columns {
		present, err := t.has(column)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return unread(t.name, err)
		} else if !present {
			missing = append(missing, column)
		}
	}
	if missing != nil {
		return check.Failed(t.at(t.headerLine), "column_missing: %s", strings.Join(missing, ", "))
	}
	return check.Passed(t.at(t.headerLine))
}
