package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"assay/internal/config"
	"assay/internal/secret"
	"assay/internal/server/ledger"
	"assay/internal/server/store/storetest"
)

func TestPauseAndResumeWorkBesideAServerAndAreRecorded(t *testing.T) {
	storetest.Addresses(t, func(t *testing.T, address string) {
		good, unwritable := filepath.Join(t.TempDir(), "audit.jsonl"), t.TempDir()
		turn := func(verb, log string) error {
			a := &app{env: config.Env{"ASSAY_AUDIT_LOG": log, "USER": "operator"}, masker: secret.NewMasker()}
			a.console = newConsole(a.env, a.masker)
			serve := &cobra.Command{SilenceErrors: true, SilenceUsage: true}
			serve.AddCommand(a.pauseCommands()...)
			serve.SetArgs([]string{verb, "--database", address})
			return serve.ExecuteContext(t.Context())
		}
		if turn("pause", good) == nil {
			t.Fatal("paused a database that no server has used")
		}

		server := ledger.New(storetest.Open(t, address), config.Host{})
		for _, step := range []struct {
			verb, log string
			paused    bool
		}{{"pause", good, true}, {"resume", unwritable, true}, {"resume", good, false}, {"pause", unwritable, true}} {
			err := turn(step.verb, step.log)
			if paused, readErr := server.Paused(t.Context()); paused != step.paused || readErr != nil || (err == nil) != (step.log == good) {
				t.Fatalf("%+v gave %v, and then paused is %v, %v", step, err, paused, readErr)
			}
		}
		record, err := os.ReadFile(good)
		if text := string(record); err != nil || strings.Count(text, `"requester":"operator"`) != 2 || !strings.Contains(text, `"decision":"resume"`) {
			t.Errorf("the record is %s, %v", text, err)
		}
	})
}
