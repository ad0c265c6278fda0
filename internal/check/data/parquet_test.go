package data

import (
	"bytes"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"assay/internal/check"
	"assay/internal/check/checktest"
)

func parquetOf[Row any](t *testing.T, rows []Row, options ...parquet.WriterOption) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func inParquet(file []byte) *check.Snapshot { return checktest.Files("f.parquet", string(file)) }

func ordersParquet(t *testing.T, options ...parquet.WriterOption) []byte {
	type order struct {
		ID      int32  `parquet:"id"`
		Status  string `parquet:"status,dict"`
		Updated string `parquet:"updated,optional"`
		Note    string `parquet:"note,optional"`
	}
	return parquetOf(t, []order{
		{1, "open", "2026-01-05", "café"}, {2, "closed", "2026-03-01T10:00", ""}, {3, "open", "2025-12-31", checktest.Secret}, {4, "open", "", " "},
	}, options...)
}

func TestParquetTablesLeaveNoFileBehind(t *testing.T) {
	spool := t.TempDir()
	t.Setenv("TMPDIR", spool)
	expectOrders(t, inParquet(ordersParquet(t, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(3))), "f.parquet")
	if left, _ := os.ReadDir(spool); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestParquetTypes(t *testing.T) {
	type row struct {
		Tags  []string  `parquet:"tags,list"`
		Day   int32     `parquet:"day,date"`
		At    time.Time `parquet:"at,timestamp(millisecond)"`
		Local int64     `parquet:"local,timestamp(microsecond:local)"`
		Price int64     `parquet:"price,decimal(2:10)"`
		Wide  [2]byte   `parquet:"wide,decimal(1:4)"`
		Large uint32    `parquet:"large"`
		Real  float64   `parquet:"real"`
		Done  bool      `parquet:"done"`
		Long  string    `parquet:"long"`
	}
	at := time.Date(2026, 1, 31, 10, 0, 0, 0, time.UTC)
	in := inParquet(parquetOf(t, []row{{[]string{"a"}, 20484, at, at.UnixMicro(), -5, [2]byte{0xff, 0xf1}, 1 << 31, 1e-5, true, strings.Repeat("x", maxCellBytes+1)}}))
	expect(t, in, map[string]string{
		"schema:f.parquet::tags,day":                     "PASS",
		"nullrate:f.parquet::tags::== 0":                 "ERROR column_unsupported",
		"domain:f.parquet::day::{2026-01-31}":            "PASS",
		"freshness:f.parquet::at::>= 2026-01-31T10:00Z":  "PASS",
		"freshness:f.parquet::at::>= 2026-01-31T10:01Z":  "FAIL",
		"domain:f.parquet::local::{2026-01-31 10:00:00}": "PASS",
		"domain:f.parquet::price::{-0.05}":               "PASS",
		"domain:f.parquet::wide::{-1.5}":                 "PASS",
		"domain:f.parquet::large::{2147483648}":          "PASS",
		"domain:f.parquet::real::{1e-05}":                "PASS",
		"domain:f.parquet::done::{True}":                 "PASS",
		"nullrate:f.parquet::long::== 0":                 "ERROR table_too_large: a cell",
	})
}

// damageFirstColumn overwrites the end of the first column's only page.
func damageFirstColumn(t *testing.T, file []byte) []byte {
	opened, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	chunk := opened.Metadata().RowGroups[0].Columns[0].MetaData
	copy(file[chunk.DataPageOffset+chunk.TotalCompressedSize-4:], "\xff\xff\xff\xff")
	return file
}

func TestOnlyTheNamedColumnIsRead(t *testing.T) {
	expect(t, inParquet(damageFirstColumn(t, ordersParquet(t))), map[string]string{
		"nullrate:f.parquet::id::== 0": "ERROR parquet_malformed", "nullrate:f.parquet::status::== 0": "PASS",
	})
}

func TestAParquetFileCannotTakeAllMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux refuses memory that is asked for and never used")
	}
	// The footer says that its schema is a list of 2^24 structs, which take over a gigabyte.
	const bomb = "PAR1" + "\x15\x02\x19\xfc\x80\x80\x80\x08" + "\x08\x00\x00\x00PAR1"
	expect(t, inParquet([]byte(bomb)), map[string]string{"rowcount:f.parquet::>= 0": "ERROR reader_failed: the file is damaged, or needs over 512 MiB"})
}

func TestDamagedParquetNeitherCrashesNorLeaks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	whole := ordersParquet(t)
	for range 30 {
		damaged := bytes.Clone(whole)
		for range 4 {
			damaged[random.IntN(len(damaged))] = byte(random.Uint32())
		}
		if got := run(t, inParquet(damaged), "domain:f.parquet::note::{x}"); got.Status == check.Pass ||
			strings.Contains(got.Detail, "crashed") || strings.Contains(got.Detail, checktest.Secret) {
			t.Errorf("%q: %+v", damaged, got)
		}
	}
	expect(t, inParquet([]byte(checktest.Secret+orders)), map[string]string{"rowcount:f.parquet::>= 0": "ERROR parquet_malformed"})
}
