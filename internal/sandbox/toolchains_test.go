//go:build linux && (amd64 || arm64)

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assay/internal/sandbox/sandboxtest"
)

// shownOf lists those of the files in home that a command could read.
func shownOf(options Options, content files) (shown []string) {
	mounts := findToolchains(options).mounts()
	for name := range content {
		resolved := realPath(filepath.Join(options.Env["HOME"], name))
		if slices.ContainsFunc(mounts, func(m mount) bool { return contains(m.From, resolved) }) {
			shown = append(shown, name)
		}
	}
	return shown
}

func TestToolchainsInTheHomeFolderAreShownWithoutTheRest(t *testing.T) {
	tools := files{
		".pyenv/shims/python": "", ".pyenv/versions/3.12/bin/python": "", ".pyenv/libexec/pyenv": "",
		"conda/bin/x": "", "conda/lib/libz.so": "",
		"sdk/go/bin/go": "", "sdk/go/pkg/tool/compile": "", "sdk/go/src/fmt/print.go": "", "go/pkg/mod/cache/download/x": "",
		".cargo/bin/cargo": "", ".local/lib/python3.12/site-packages/x.py": "",
		"repo/.venv/bin/activate": "", "repo/.venv/lib/python3.12/site-packages/x.py": "", "uv/lib/python3.12/os.py": "",
	}
	secrets := files{
		"canary": "", "repo/canary": "", "repo/bin/script": "", "repo/.git/config": "", "repo/.venv/pip.conf": "", ".ssh/key": "",
		"conda/.condarc": "", "conda/conda-meta/state": "", ".cargo/credentials.toml": "", ".local/share/keyrings/x": "", "go/src/private/x.go": "",
	}
	options := host(t, "")
	home := options.Env["HOME"]
	options.Env["PATH"] = strings.ReplaceAll("~/.pyenv/shims:~/conda/bin:~/links:~/.cargo/bin:~/repo/bin:~/repo:~:~/..:/:.", "~", home)
	write(t, home, tools)
	write(t, home, secrets)
	write(t, home, files{"links/go": "-> ../sdk/go/bin/go", "repo/.venv/pyvenv.cfg": "home = " + home + "/uv/bin\n"})

	if shown := shownOf(options, tools); len(shown) != len(tools) {
		t.Errorf("of the tools, only %q are shown", shown)
	}
	if shown := shownOf(options, secrets); shown != nil {
		t.Errorf("%q are shown", shown)
	}
	if path := findToolchains(options).searchPath("/copy"); path[0] != home+"/repo/.venv/bin" || !slices.Contains(path, "/copy/bin") {
		t.Errorf("PATH = %q", path)
	}
}

func TestACommittedVirtualEnvUncoversNothing(t *testing.T) {
	for name, crafted := range map[string]files{
		"a link to a secret":   {".venv": "-> ../.ssh"},
		"a link to the top":    {".venv": "-> .", "pyvenv.cfg": ""},
		"parts that are links": {".venv/pyvenv.cfg": "", ".venv/bin": "-> ../../.ssh", ".venv/lib": "-> ../..", ".venv/share": "-> ../.git"},
		"a false interpreter":  {".venv/pyvenv.cfg": "", ".venv/bin/python": "-> ../../../.ssh/key"},
		"a false base":         {".venv/pyvenv.cfg": "home = ~/.ssh/bin"},
		"a base of its own":    {".venv/pyvenv.cfg": "home = ~/repo/x/bin", "x/lib/python3/os.py": "", "x/bin": "-> ../../.ssh"},
		"itself for a base":    {".venv/pyvenv.cfg": "home = ~/repo/.venv/bin"},
		"a link on PATH":       {"tools": "-> ../.ssh"},
		"a false install":      {".venv/pyvenv.cfg": "", ".venv/lib/python3/site-packages/x.pth": "~/.ssh"},
	} {
		t.Run(name, func(t *testing.T) {
			options := host(t, "")
			home := options.Env["HOME"]
			options.Env["PATH"] = options.Repository + "/tools"
			secrets := files{".ssh/key": "", ".ssh/bin/key": "", "repo/.git/config": "", "repo/lib/original.py": ""}
			write(t, home, secrets)
			for name, text := range crafted {
				write(t, options.Repository, files{name: strings.ReplaceAll(text, "~", home)})
			}
			if shown := shownOf(options, secrets); shown != nil {
				t.Errorf("%q are shown", shown)
			}
		})
	}
}

func TestAnEditableInstallImportsTheCopy(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		options := host(t, os.Getenv("PATH"))
		venv := filepath.Join(options.Repository, ".venv")
		check(t, exec.CommandContext(t.Context(), sandboxtest.Python(t), "-m", "venv", "--without-pip", venv).Run())
		write(t, options.Repository, files{"src/one.py": "print('original')", "lib/two/__init__.py": "print('original')"})
		write(t, glob(venv, "lib/python3*/site-packages")[0], files{
			"__editable__.one-1.pth":         options.Repository + "/src\n",
			"__editable___two_1_0_finder.py": "MAPPING: dict[str, str] = {'two': '" + options.Repository + "/lib/two'}\n",
		})
		wantOutput(t, s.workspace(t, options), Command{
			Programs: []string{"python"}, Args: []string{"-c", "import one, two, sys; print(sys.prefix)"},
			CopyTo: withFiles(t, files{"src/one.py": "print('copy')", "lib/two/__init__.py": "print('copy')"}),
		}, "copy\ncopy\n"+venv)
	})
}
