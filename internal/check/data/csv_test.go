package data

import (
	"encoding/csv"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/check"
	"assay/internal/check/checktest"
)

func TestCSVReadsTheSameHoweverItWasSaved(t *testing.T) {
	with := func(old, replacement string) string { return strings.ReplaceAll(orders, old, replacement) }
	for name, saved := range map[string]string{
		"clean": orders, "BOM": "\uFEFF" + orders, "CRLF": with("\n", "\r\n"), "CR": with("\n", "\r"),
		"Unicode text": checktest.UTF16(strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(orders)),
		"semicolons":   with(",", ";"), "pipes": with(",", "|"), "sep=": "sep=^\n" + with(",", "^"), "quoted sep=": "\"sep=,\"\n" + orders,
		"blank lines": "\n" + with("\n", "\n\n"), "empty rows above": ",,,\n" + orders,
		"empty columns": "," + strings.TrimSuffix(with("\n", ",,\n,"), ","), "no last newline": strings.TrimSuffix(orders, "\n"),
		"line of spaces": with("\n2", "\n \n2"), "short rows": with(",, \n", "\n"), "quotes": with("s3cr3t", "\"a,;\n\"\"b\""),
	} {
		t.Run(name, func(t *testing.T) { expectOrders(t, checktest.Files("f.csv", saved), "f.csv") })
	}
}

func TestADoubtfulCSVIsAnErrorThatNamesTheCause(t *testing.T) {
	semicolons := strings.ReplaceAll(orders, ",", ";")
	for saved, want := range map[string]string{
		strings.Replace(orders, "é", "\xe9", 1):      "csv_encoding",
		checktest.UTF16("a,b\n1,2\n")[2:]:            "csv_encoding",
		"Orders\n\n" + orders:                        "csv_malformed: the first row has one cell",
		"Orders\nMarch\n" + semicolons:               "csv_malformed: the first row has one cell",
		"Orders,,,\n" + orders:                       "csv_malformed: line 2 has a value in a column with no name",
		"Orders, March\n" + orders:                   "csv_malformed: line 2 has a value in a column with no name",
		"Orders, March\n" + semicolons:               "csv_malformed: line 2 has no separator",
		orders + "Exported by s3cr3t\n":              "csv_malformed: line 6 has no separator",
		orders + "Total,,,4\n,,,\n":                  "csv_malformed: line 6 seems to be a total",
		"id,weight\n,kg\n1,2.5\n":                    "csv_malformed: line 2 seems to give units",
		orders + orders:                              "csv_malformed: line 6 repeats the header",
		orders + "5,\"s3cr3t,,\n6,,,\n":              "csv_malformed: line 6 has a stray or unclosed quote",
		"id;price, EUR\n1;2,5\n":                     "csv_ambiguous: the first row has more than one kind",
		"a,b\n1," + strings.Repeat("x", maxRowBytes): "table_too_large: the row after line 1",
		strings.Repeat("a,", maxColumns):             "table_too_large: it has over 16384 columns",
	} {
		for _, program := range []string{"rowcount:f.csv::>0", "schema:f.csv::id", "nullrate:f.csv::id::<1"} {
			checktest.Want(t, saved, run(t, checktest.Files("f.csv", saved), program), "ERROR "+want)
		}
	}
}

func TestColumnNames(t *testing.T) {
	in := checktest.Files("f.csv", "ID, status,Order Date,a,a\n1,x,,2,3\n", "titled.csv", "Orders,March\nid,status\n1,x\n")
	expect(t, in, map[string]string{
		"schema:f.csv::id": "ERROR column_ambiguous: column 1", "domain:f.csv::status::{x}": "ERROR column_ambiguous: column 2",
		"schema:f.csv::order_date": "ERROR column_ambiguous: column 3", "schema:f.csv::a,ID": "PASS@1 ",
		"domain:f.csv::a::{2}":  "ERROR column_ambiguous: more than one",
		"schema:titled.csv::id": "ERROR csv_malformed: the header seems to be on line 2",
	})
}

func TestEmptyRowsAreAnErrorOnlyWhereTheyMatter(t *testing.T) {
	in := checktest.Files("f.csv", orders+",,,\n , ,,\n", "clean.csv", orders, "one.csv", "a\n\"x\ny\"\n\nz\n\n")
	const undecided = "ERROR csv_ambiguous: the answer depends on whether empty rows count, the first at line "
	expect(t, in, map[string]string{
		"rowcount:f.csv::>= 4": "PASS", "rowcount:f.csv::> 6": "FAIL", "rowcount:f.csv::== 4": undecided + "6", "rowcount:f.csv::== 6": undecided,
		"nullrate:f.csv::id::< 0.5": "PASS", "nullrate:f.csv::id::== 0": undecided,
		"domain:f.csv::status::{open}": "FAIL@3 ", "domain:f.csv::status::{open,closed}": undecided,
		"freshness:f.csv::updated::>= 2026-01-01": "PASS@3 ",
		"reconcile:csv:clean.csv~~csv:f.csv":      undecided + "6", "reconcile:csv:f.csv~~csv:f.csv": "PASS",
		"nullrate:one.csv::a::== 0": undecided + "4", "rowcount:one.csv::<= 3": "PASS",
	})
}

func TestDataMayResembleATotalOrUnits(t *testing.T) {
	for _, content := range []string{"a,b\nopen,1\ntotal,2\n", "a,b\ntotal,\nopen,1\n", "a,b\n,x\n1,y\n", "a,b\nx,NA\n1,2\n"} {
		expect(t, checktest.Files("f.csv", content), map[string]string{"rowcount:f.csv::== 2": "PASS"})
	}
}

func TestNoRowsBearOutNoColumnClaim(t *testing.T) {
	for _, content := range []string{"", "a,b\n"} {
		expect(t, checktest.Files("f.csv", content), map[string]string{
			"rowcount:f.csv::== 0": "PASS", "nullrate:f.csv::a::< 1": "FAIL no_rows",
			"domain:f.csv::z::{x}": "FAIL no_rows", "freshness:f.csv::a::>= 2026-01-01": "FAIL no_rows",
		})
	}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "a", "é", " ", ",", ";", "\t", "\"", "\n"}
	for range 300 {
		var text strings.Builder
		writer := csv.NewWriter(&text)
		writer.Comma, writer.UseCRLF = rune(separators[random.IntN(len(separators))]), random.IntN(2) == 0
		records, want := [][]string{{"id", "note"}}, []string(nil)
		for i := range random.IntN(6) {
			note := pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]
			records, want = append(records, []string{fmt.Sprint(i), note}), append(want, note)
		}
		var got []string
		err := writer.WriteAll(records)
		if err == nil {
			err = new(table).readCSV(strings.NewReader(text.String()), "note", func(c cell) { got = append(got, c.text) })
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, %v", text.String(), got, err)
		}
	}
}

// endless is a file system whose files go on for ever with one piece of text.
type endless struct {
	fs.File
	piece string
}

func (e endless) Open(string) (fs.File, error) {
	file, err := checktest.Files("f", "").Files.Open("f")
	return endless{file, e.piece}, err
}

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(e.piece, len(p)/len(e.piece)+1)), nil
}

func TestAnEndlessFileIsStopped(t *testing.T) {
	defer func(limit int64) { maxSpoolBytes = limit }(maxSpoolBytes)
	maxSpoolBytes = 1 << 20
	expect(t, &check.Snapshot{Files: endless{piece: "x"}}, map[string]string{
		"rowcount:f.csv::>0": "ERROR table_too_large: the row", "rowcount:f.parquet::>0": "ERROR table_too_large: outside a work tree",
	})
	file := ordersParquet(t)
	for past, want := range []string{"PASS", "ERROR table_too_large: outside a work tree"} {
		maxSpoolBytes = int64(len(file) - past)
		expect(t, inParquet(file), map[string]string{"rowcount:f.parquet::>0": want})
	}
	spec := check.Spec{Type: "C5", Program: "rowcount:f.csv::>0", Timeout: 50 * time.Millisecond}
	checktest.Want(t, "rows", forms.Run(t.Context(), &check.Snapshot{Files: endless{piece: "x\n"}}, spec), "ERROR timeout")
}
