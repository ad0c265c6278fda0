package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
)

func BenchmarkReview(b *testing.B) {
	for _, files := range []int{5, 300, 3000} {
		repo := largeChange(b, files)
		b.Run(fmt.Sprintf("%d-files/git-diff", files), func(b *testing.B) {
			measure(b, repo, nil, "git", "diff", "main...HEAD")
		})
		b.Run(fmt.Sprintf("%d-files/assay", files), func(b *testing.B) { benchmarkReview(b, repo, files, 0) })
		if files == 300 {
			b.Run("300-files/assay-slow-model", func(b *testing.B) { benchmarkReview(b, repo, files, time.Second) })
		}
	}
}

func benchmarkReview(b *testing.B, repo *gittest.Repo, files int, delay time.Duration) {
	model := modeltest.New(b, modeltest.InTurn(modeltest.Reply{Text: cleanAnswer, Delay: delay}))
	env := []string{"ASSAY_MODEL=bench", "ASSAY_MODEL_URL=" + model.URL}
	if files > 300 {
		env = append(env, "ASSAY_MAX_TOKENS_PER_RUN=20000000")
	}
	var r report.Report
	if err := json.Unmarshal(measure(b, repo, env, binary, "review", "--mode", "quick", "--format", "json"), &r); err != nil {
		b.Fatal(err)
	}
	if read := countStatus(r, report.Reviewed); read != files {
		b.Fatalf("read %d of %d files", read, files)
	}
	b.ReportMetric(float64(r.Usage.Calls), "calls")
}

func countStatus(r report.Report, status report.Status) (n int) {
	for _, file := range r.Coverage {
		if file.Status == status {
			n++
		}
	}
	return n
}

// largeChange rewrites 40 lines of diff, in two hunks, in each of many 120-line files.
func largeChange(tb testing.TB, files int) *gittest.Repo {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("order total client request limit offset cache key token user account retry config value index result")
	statement := func() string {
		word := func() string { return words[random.IntN(len(words))] }
		return fmt.Sprintf("\t%s%d := %s.Load(ctx, %s, %d)\n", word(), random.IntN(100), word(), word(), random.IntN(1000))
	}
	before, after := gittest.Files{}, gittest.Files{}
	for i := range files {
		name := fmt.Sprintf("service%d/handler%d.go", i/10, i)
		for line := range 120 {
			text := statement()
			before[name] += text
			if line%60 >= 20 && line%60 < 30 {
				text = statement()
			}
			after[name] += text
		}
	}
	repo := gittest.New(tb)
	repo.Commit("Start", before)
	repo.Branch("change")
	repo.Commit("Rework the handlers", after)
	return repo
}

// measureArgument makes the test binary run one command and report its cost. A child
// inherits its parent's peak memory, so the parent must be a fresh process.
const measureArgument = "-measure-child"

type cost struct {
	CPU     time.Duration
	PeakMiB float64
	Output  []byte
}

func measureChild(args []string) int {
	cmd := exec.CommandContext(context.Background(), args[0], args[1:]...)
	output, err := cmd.Output()
	if err != nil {
		fmt.Fprintln(os.Stderr, err, string(output))
		return 1
	}
	state := cmd.ProcessState
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	if json.NewEncoder(os.Stdout).Encode(cost{state.UserTime() + state.SystemTime(), peak, output}) != nil {
		return 1
	}
	return 0
}

// measure reports a command's CPU time, its children's included, and returns its output.
func measure(b *testing.B, repo *gittest.Repo, env []string, args ...string) []byte {
	var last cost
	var cpu time.Duration
	var peak float64
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), os.Args[0], append([]string{measureArgument}, args...)...)
		var stderr bytes.Buffer
		cmd.Dir, cmd.Env, cmd.Stderr = repo.Dir, append(gittest.Env(), env...), &stderr
		output, err := cmd.Output()
		if err != nil || json.Unmarshal(output, &last) != nil {
			b.Fatalf("%v: %.2000s", err, &stderr)
		}
		cpu, peak = cpu+last.CPU, max(peak, last.PeakMiB)
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(peak, "peak-MiB")
	return last.Output
}
