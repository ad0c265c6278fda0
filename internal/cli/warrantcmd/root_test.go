package warrantcmd_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"assay/internal/check/data"
	"assay/internal/cli"
	"assay/internal/git/gittest"
	"assay/internal/sandbox"
	"assay/internal/syntax"
)

func TestMain(m *testing.M) {
	syntax.ServeIfChild()
	sandbox.ServeIfChild()
	data.ServeIfChild()
	testscript.Main(m, map[string]func(){"assay": func() { os.Exit(cli.Main()) }})
}

type scriptCommands = map[string]func(*testscript.TestScript, bool, []string)

// runScripts starts each script of a folder in $WORK/repo, a repository with no commit.
func runScripts(t *testing.T, dir string, commands scriptCommands) {
	commands["exits"], commands["commit"] = exits, commit
	testscript.Run(t, testscript.Params{
		Dir: dir, Cmds: commands,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, gittest.Env()...)
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
			env.Cd = filepath.Join(env.WorkDir, "repo")
			if err := os.MkdirAll(env.Cd, 0o755); err != nil {
				return err
			}
			gittest.At(env.T().(testing.TB), env.Cd).Git("init", "--quiet", "--template=", "--initial-branch=main")
			return nil
		},
	})
}

// exits STATUS PROGRAM ARGUMENT...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ran := errors.AsType[*exec.ExitError](err)
		if !ran {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if want := args[0]; strconv.Itoa(got) != want {
		ts.Fatalf("exit status %d, want %s", got, want)
	}
}

// commit MESSAGE also sets $HEAD.
func commit(ts *testscript.TestScript, _ bool, args []string) {
	repo := filepath.Join(ts.Getenv("WORK"), "repo")
	ts.Check(ts.Exec("git", "-C", repo, "add", "--all"))
	ts.Check(ts.Exec("git", "-C", repo, "commit", "--quiet", "--allow-empty", "--message", args[0]))
	ts.Setenv("HEAD", ts.ReadFile(filepath.Join(repo, ".git", "refs", "heads", "main"))[:40])
}
