package data

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"assay/internal/check"
)

// BenchmarkGigabyteCSV runs each checker on 1 GB beside wc -l, and fails if memory passes 100 MiB.
func BenchmarkGigabyteCSV(b *testing.B) {
	dir := b.TempDir()
	path := filepath.Join(dir, "f.csv")
	rows := writeLargeCSV(b, path, 1e9)
	b.Run("wc -l", func(b *testing.B) {
		for b.Loop() {
			if out, err := exec.CommandContext(b.Context(), "wc", "-l", path).Output(); err != nil || !bytes.Contains(out, fmt.Append(nil, rows+1)) {
				b.Fatalf("%s %v", out, err)
			}
		}
	})
	in := &check.Snapshot{Files: os.DirFS(dir)}
	for _, program := range []string{
		fmt.Sprint("rowcount:f.csv::== ", rows), "nullrate:f.csv::note::== 0",
		"domain:f.csv::status::{open,closed}", "freshness:f.csv::updated::>= 2026-01-01",
	} {
		form, _, _ := strings.Cut(program, ":")
		b.Run(form, func(b *testing.B) {
			for b.Loop() {
				if got := forms.Run(b.Context(), in, check.Spec{Type: "C5", Program: program, Timeout: check.MaxTimeout}); got.Status != check.Pass {
					b.Fatalf("%+v", got)
				}
			}
			peak := peakMiB(b)
			if b.ReportMetric(peak, "peak-MiB"); peak >= 100 {
				b.Errorf("the peak was %.0f MiB", peak)
			}
		})
	}
}

func writeLargeCSV(b *testing.B, path string, size int) (rows int) {
	const blockRows = 10_000
	var block []byte
	for i := range blockRows {
		updated := time.Date(2026, 1, 1, 0, 7*i, 0, 0, time.UTC).Format(time.DateTime)
		block = fmt.Appendf(block, "%d,%s,%s,%d.50,\"boxed, with a label for order %d\"\n", i, []string{"open", "closed"}[i%2], updated, i%900, i)
	}
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	_, err = file.WriteString("id,status,updated,total,note\n")
	for ; size > 0 && err == nil; size, rows = size-len(block), rows+blockRows {
		_, err = file.Write(block)
	}
	if err != nil {
		b.Fatal(err)
	}
	return rows
}

// peakMiB is the most that this process has had resident.
func peakMiB(b *testing.B) (peak float64) {
	status, _ := os.ReadFile("/proc/self/status")
	_, figure, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(figure, &peak); err != nil {
		b.Skip("peak memory is read from Linux's /proc")
	}
	return peak / 1024
}
