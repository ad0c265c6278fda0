package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

// releasedAction is a runner that holds a release's commit, and the server that has its archives.
type releasedAction struct {
	scriptRunner
	served   string
	requests *atomic.Int32
}

func newReleasedAction(t *testing.T) releasedAction {
	if runtime.GOOS != "linux" {
		t.Skip("the Action has release binaries only for Linux")
	}
	r := releasedAction{newScriptRunner(t), t.TempDir(), new(atomic.Int32)}
	r.installGo()
	r.install("cc", "")
	r.install("curl", `env; exec '`+requireProgram(t, "curl")+`' "$@"`)
	for tool := range strings.FieldsSeq("cut find gzip mkdir mv rm sha256sum sort tar uname xargs") {
		if err := os.Symlink(requireProgram(t, tool), filepath.Join(r.root, "bin", tool)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(r.root+"/source/action", os.DirFS(projectRoot+"/action")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"go.mod", "go.sum", "cmd/main.go", "internal/prompt.md"} {
		r.write("source/"+name, "as released")
	}
	r.serve("the release")

	// As on a forge, the address redirects to where the file is stored.
	mux := http.NewServeMux()
	mux.Handle("/stored/", http.StripPrefix("/stored", http.FileServer(http.Dir(r.served))))
	mux.HandleFunc("/v1/{name}", func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if request.Header.Get("Authorization") != "" {
			t.Errorf("the download carried a credential")
		}
		http.Redirect(w, request, "/stored/"+request.PathValue("name"), http.StatusFound)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	pin := exec.CommandContext(t.Context(), r.bash, "-s", server.URL+"/v1", r.served)
	pin.Stdin, pin.Dir = strings.NewReader(projectFile(t, ".ci/pin-release.sh")), r.root+"/source"
	pinned, err := pin.Output()
	if err != nil {
		t.Fatal(err)
	}
	r.write("source/action/release.txt", string(pinned))
	return r
}

func (r releasedAction) write(name, content string) {
	path := filepath.Join(r.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		r.t.Fatal(err)
	}
}

func (r releasedAction) serve(program string) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	err := files.WriteHeader(&tar.Header{Name: "assay", Mode: 0o755, Size: int64(len(program))})
	_, written := files.Write([]byte(program))
	err = errors.Join(err, written, files.Close(), zipped.Close())
	for _, arch := range []string{"amd64", "arm64"} {
		err = errors.Join(err, os.WriteFile(r.served+"/assay-action_linux_"+arch+".tar.gz", archive.Bytes(), 0o600))
	}
	if err != nil {
		r.t.Fatal(err)
	}
}

// program is the content of the file that the step named in its output, if it named one.
func (r releasedAction) program() string {
	output, _ := os.ReadFile(r.root + "/output")
	line, _, _ := strings.Cut(string(output), "\n")
	content, _ := os.ReadFile(strings.TrimPrefix(line, "program="))
	return string(content)
}

func TestTheActionFetchesItsReleaseOnceAndWithNoSecret(t *testing.T) {
	t.Parallel()
	r := newReleasedAction(t)
	r.write("home/.curlrc", `header = "Authorization: private"`)
	for range 2 {
		output, process := r.run("build.sh", "HOME="+r.root+"/home", "GH_TOKEN=private", "ASSAY_MODEL_KEY=private")
		if !process.Success() || strings.Contains(output, "private") || r.program() != "the release" {
			t.Fatalf("%v: got the program %q\n%s", process, r.program(), output)
		}
	}
	if got := r.requests.Load(); got != 1 {
		t.Errorf("made %d requests", got)
	}
}

func TestTheActionFailsOnAReleaseThatWasTamperedWith(t *testing.T) {
	t.Parallel()
	r := newReleasedAction(t)
	r.serve("another program")
	// A later step of the job must not find the refused file either.
	for range 2 {
		output, process := r.run("build.sh")
		if process.ExitCode() != 2 || !strings.Contains(output, "the pinned commit expects") || r.program() != "" {
			t.Fatalf("%v: got the program %q\n%s", process, r.program(), output)
		}
	}
}

func TestTheActionBuildsWhenNoReleaseFits(t *testing.T) {
	t.Parallel()
	for reason, arrange := range map[string]func(releasedAction) error{
		"could not be fetched":      func(r releasedAction) error { return os.RemoveAll(r.served) },
		"this runner has no curl":   func(r releasedAction) error { return os.Remove(r.root + "/bin/curl") },
		"changed since the release": func(r releasedAction) error { return os.Truncate(r.root+"/source/internal/prompt.md", 2) },
		"no binary for this system": func(r releasedAction) error {
			err := os.Remove(r.root + "/bin/uname")
			if err == nil {
				r.install("uname", "echo Other")
			}
			return err
		},
	} {
		t.Run(reason, func(t *testing.T) {
			r := newReleasedAction(t)
			if err := arrange(r); err != nil {
				t.Fatal(err)
			}
			output, process := r.run("build.sh")
			if !process.Success() || !strings.Contains(output, reason) || !strings.Contains(r.program(), "built in") {
				t.Errorf("%v: got the program %q\n%s", process, r.program(), output)
			}
		})
	}
}
