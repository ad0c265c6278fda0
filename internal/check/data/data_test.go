package data

import (
	"os"
	"strings"
	"testing"

	"assay/internal/check"
	"assay/internal/check/checktest"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	os.Exit(m.Run())
}

var forms = check.Set{Forms: Forms()}

func run(t *testing.T, in *check.Snapshot, program string) check.Result {
	return forms.Run(t.Context(), in, check.Spec{Type: "C5", Program: program})
}

func expect(t *testing.T, in *check.Snapshot, cases map[string]string) {
	t.Helper()
	for program, want := range cases {
		checktest.Want(t, program, run(t, in, program), want)
	}
}

const orders = "id,status,updated,note\n1,open,2026-01-05,café\n2,closed,2026-03-01T10:00,\n3,open,2025-12-31,s3cr3t\n4,open,, \n"

// expectOrders checks a table that holds the same as orders.
func expectOrders(t *testing.T, in *check.Snapshot, table string) {
	t.Helper()
	for program, want := range map[string]string{
		"rowcount:T::== 4": "PASS", "rowcount:T::>4": "FAIL rowcount observed=4 expected > 4",
		"schema:T::note, id": "PASS", "schema:T::id,total": "FAIL column_missing: total ",
		"nullrate:T::note::== 0.5": "PASS", "nullrate:T::updated::< 0.25": "FAIL nullrate(updated) observed=0.25",
		"nullrate:T::total::< 1":           "FAIL column_missing: total",
		"domain:T::status::{open, closed}": "PASS", "domain:T::id::{1,2,3,4}": "PASS",
		"domain:T::note::{café}":                    "FAIL outside_domain: note, in 3 of 4 rows",
		"freshness:T::updated::>= 2026-03-01T10:00": "PASS", "freshness:T::updated::>=2026-03-02": "FAIL stale",
	} {
		program = strings.Replace(program, ":T:", ":"+table+":", 1)
		checktest.Want(t, program, run(t, in, program), want)
	}
}

func TestMalformedPrograms(t *testing.T) {
	for _, program := range []string{
		"rowcount:f.csv", "rowcount:f.csv::4", "rowcount:f.csv::= 4", "rowcount:f.csv::> 1.5", "rowcount:../f.csv::> 1", "rowcount:f.db::> 1",
		"schema:f.csv:: , ", "nullrate:f.csv::a::< nan", "nullrate:f.csv::::< 1", "domain:f.csv::a::x,y",
		"freshness:f.csv::a::< 2026-01-01", "freshness:f.csv::a::>= 31/01/2026", "snapshot:", "snapshot:/f",
		"reconcile:csv:f.csv", "reconcile:csv:f.csv~~sqlite:f.db:: ", "reconcile:csv:f.csv~~sqlite:../f.db::SELECT 1",
	} {
		checktest.Want(t, program, run(t, checktest.Files("f.csv", orders), program), "ERROR bad_program")
	}
}

func TestAProgramNamesItsFiles(t *testing.T) {
	for text, want := range map[string]string{
		"rowcount:a#1.csv::>1": "a#1.csv", "domain:./a.db#t::c::{x}": "./a.db", "snapshot: a.bin": "a.bin",
		"reconcile:csv:a.csv ~~ sqlite:b::SELECT ~~1": "a.csv b",
	} {
		if _, program, err := forms.Parse(check.Spec{Type: "C5", Program: text}); err != nil || strings.Join(program.Paths(), " ") != want {
			t.Errorf("%s: got %v, %v", text, program, err)
		}
	}
}

func TestOperators(t *testing.T) {
	for operator, want := range map[string][3]bool{
		"==": {false, true, false}, "!=": {true, false, true}, ">=": {false, true, true},
		"<=": {true, true, false}, ">": {false, false, true}, "<": {true, false, false},
	} {
		if c := (comparison[int64]{operator, 5}); want != [3]bool{c.holds(4), c.holds(5), c.holds(6)} {
			t.Errorf("%s is wrong", operator)
		}
	}
}

func TestFreshness(t *testing.T) {
	for _, c := range [][3]string{
		{"20260131", "2026-01-31", "PASS@2 "},
		{"2026-01-01\n2026-01-31 10:00:00.5\n2026-01-02T10", "2026-01-31T10:00:00.4", "PASS@3 "},
		{"2026-01-31T10:00:00Z", "2026-01-31T12:00+02:00", "PASS"},
		{"2026-01-31T10:00:00+0100", "2026-01-31T09:30Z", "FAIL@2 stale"},
		{"2026-01-31\nzzzz", "2026-01-01", "FAIL@3 not_a_date"},
		{"2026-01-31\n01/02/2026", "2026-01-01", "ERROR date_format: a at line 3"},
		{"46053", "2026-01-01", "ERROR date_format"},
		{"2026-02-30", "2026-01-01", "ERROR date_format"},
		{"s3cr3t", "2026-01-01", "ERROR date_format"},
		{"2026-01-31\n2026-01-30T10:00Z", "2026-01-01", "ERROR mixed_zones"},
		{"2026-01-31T10:00Z", "2026-01-01", "ERROR mixed_zones"},
	} {
		expect(t, checktest.Files("f.csv", "a\n"+c[0]), map[string]string{"freshness:f.csv::a::>= " + c[1]: c[2]})
	}
	expect(t, checktest.Files("f.csv", "a,b\n,1\n"), map[string]string{"freshness:f.csv::a::>= 2026-01-01": "FAIL no_values"})
}

const pointer = pointerPrefix + "v1\noid sha256:00\nsize 9\n"

func TestSnapshot(t *testing.T) {
	hash, _ := check.Hash(strings.NewReader(orders), "")
	spec := check.Spec{Type: "C5", Program: "snapshot:old.csv", Supports: []check.Support{
		{URI: "old.csv", Selector: "L1-1", Hash: "sha256:0"}, {URI: "old.csv", Hash: hash},
	}}
	for content, want := range map[string]string{
		orders: "PASS", strings.ReplaceAll(orders, "\n", "\r\n"): "PASS", orders + "\n": "FAIL snapshot", "": "FAIL snapshot", pointer: "ERROR data_elsewhere",
	} {
		in := checktest.Files("new.csv", content)
		in.Renamed = map[string]string{"old.csv": "new.csv"}
		checktest.Want(t, content, forms.Run(t.Context(), in, spec), want)
	}
	checktest.Want(t, "deleted", forms.Run(t.Context(), checktest.Files(), spec), "FAIL file_gone")
	expect(t, checktest.Files("f.csv", orders), map[string]string{"snapshot:f.csv": "ERROR no_support_entry"})
}

func TestAnAbsentTable(t *testing.T) {
	for _, table := range []string{"f.csv", "f.parquet", "f.db#t"} {
		name, _, _ := strings.Cut(table, "#")
		expect(t, checktest.Files(), map[string]string{"rowcount:" + table + "::>= 0": "FAIL file_gone"})
		expect(t, checktest.Files(name, pointer), map[string]string{"rowcount:" + table + "::>= 0": "ERROR data_elsewhere"})
	}
}
