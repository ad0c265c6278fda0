package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
)

func reviewCommand(t *testing.T, repo *gittest.Repo, model *modeltest.Server, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary, "review", "--format", "json")
	cmd.Dir = repo.Dir
	cmd.Env = append(append(gittest.Env(), "ASSAY_MODEL=first", "ASSAY_MODEL_URL="+model.URL), env...)
	return cmd
}

func TestDefaultsRead300FilesInThreeRounds(t *testing.T) {
	t.Parallel()
	model := modeltest.New(t, modeltest.InTurn(modeltest.Reply{Text: cleanAnswer}))
	output, err := reviewCommand(t, largeChange(t, 300), model).Output()
	var r report.Report
	if err != nil || json.Unmarshal(output, &r) != nil {
		t.Fatalf("%v: %.500s", err, output)
	}
	if lines := r.Subject.AddedLines + r.Subject.RemovedLines; countStatus(r, report.Reviewed) != 300 || lines != 12_000 {
		t.Errorf("read %d files of a change of %d lines", countStatus(r, report.Reviewed), lines)
	}
	const parallel = 10
	requests := model.Requests()
	if len(requests) < 2 || len(requests) > 3*parallel {
		t.Errorf("made %d calls", len(requests))
	}
	for _, request := range requests {
		if request.System != requests[0].System {
			t.Fatal("the calls do not share one prefix")
		}
	}
}

func TestInterruptEndsACallThatHangsAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 1)
	model := modeltest.New(t, func(modeltest.Request) modeltest.Reply {
		asked <- struct{}{}
		return modeltest.Reply{Hang: true}
	})
	scratch := t.TempDir()
	cmd := reviewCommand(t, largeChange(t, 1), model, "TMPDIR="+scratch, "ASSAY_MODEL_TIMEOUT=1h")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-asked
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Skipf("this system cannot send an interrupt: %v", err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v, want exit status 130", err)
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left behind %v, %v", left, err)
	}
}
