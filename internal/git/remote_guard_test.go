package git

import (
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"assay/internal/git/gittest"
)

func address(t *testing.T, text string) *url.URL {
	t.Helper()
	u, err := url.Parse(text)
	check(t, err)
	return u
}

func serve(t *testing.T, handler http.HandlerFunc) *url.URL {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return address(t, server.URL+"/owner/name.git")
}

func branchesAt(t *testing.T, u *url.URL, authorization string) error {
	_, err := openRemote(t, RemoteOptions{URL: u, Authorization: authorization}).Branches(t.Context(), "main")
	return err
}

func TestOpenRemoteChecksItsOptions(t *testing.T) {
	for _, text := range []string{"file:///x", "ssh://127.0.0.1/x", "ext::x", "/x", "https://me:" + token + "@127.0.0.1/x", "https://127.0.0.1/x?a"} {
		_, err := OpenRemote(t.Context(), RemoteOptions{URL: address(t, text)})
		if wantUsage(t, err, "address must"); strings.Contains(fmt.Sprint(err), token) {
			t.Errorf("%v holds the token", err)
		}
	}
	_, err := OpenRemote(t.Context(), RemoteOptions{URL: address(t, "https://127.0.0.1/x"), Authorization: "a\r\nB: c"})
	wantUsage(t, err, "line break")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	id, elsewhere, backend := ID(repo.Git("rev-parse", "main")), repo.Serve(header), repo.Handler()
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		remote := openRemote(t, RemoteOptions{Authorization: header, URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == method {
				http.Redirect(w, r, "http://"+elsewhere.URL.Host+r.RequestURI, http.StatusTemporaryRedirect)
			} else {
				backend.ServeHTTP(w, r)
			}
		})})
		_, err := remote.Branches(t.Context(), "main")
		wantError(t, err, "no redirect is followed")
		_, _, err = remote.Fetch(t.Context(), id, id)
		wantError(t, err, "no redirect is followed")
	}
	if n := elsewhere.Requests.Load(); n != 0 {
		t.Errorf("the other server saw %d requests", n)
	}
}

func TestARefusalNamesTheRemedyAndNotTheCredential(t *testing.T) {
	for status, want := range map[int]string{401: "contents: read", 403: "contents: read", 404: "contents: read", 500: "cannot read from"} {
		err := branchesAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			http.Error(w, "refused "+r.Header.Get("Authorization")+" "+password, status)
		}), header)
		wantError(t, err, want)
		if text := fmt.Sprint(err); strings.Contains(text, token) || strings.Contains(text, header[6:]) {
			t.Errorf("status %d: %s", status, text)
		}
	}
}

func TestTheUsersOwnCredentialsAreNotSent(t *testing.T) {
	home := gittest.At(t, gittest.Isolate(t))
	home.Write(files{
		".netrc":     "machine 127.0.0.1 login me password mine\n",
		".gitconfig": "[credential]\nhelper = \"!echo username=me; echo password=mine; :\"\n",
	})
	wantError(t, branchesAt(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if sent := r.Header.Get("Authorization"); sent != "" {
			t.Errorf("git sent %q", sent)
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}), ""), "contents: read")
}

func TestOnlyNetworkCommandsHoldTheHeader(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	repo.Commit("Change", files{"a": "2\n"})
	server := repo.Serve(header)
	base, head := ID(repo.Git("rev-parse", "main")), ID(repo.Git("rev-parse", "topic"))
	git, err := exec.LookPath("git")
	check(t, err)
	bin := gittest.At(t, t.TempDir())
	writeScript(t, bin.Path("git"), fmt.Sprintf(`echo "$* | $(env | grep -c '%s')" >> '%s'; exec '%s' "$@"`, header, bin.Path("log"), git))
	t.Setenv("PATH", bin.Dir+string(os.PathListSeparator)+os.Getenv("PATH"))

	p := pull{Remote: openRemote(t, RemoteOptions{URL: server.URL, Authorization: header}), base: base, head: head}
	_, err = p.files(t)
	check(t, err)
	log, err := os.ReadFile(bin.Path("log"))
	check(t, err)
	if !strings.Contains(string(log), "fetch ") || !strings.Contains(string(log), "diff-tree ") {
		t.Fatalf("the stand-in for git saw only:\n%s", log)
	}
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, header) || strings.HasPrefix(line, "fetch ") == strings.HasSuffix(line, "| 0\n") {
			t.Errorf("arguments | copies in the environment: %s", line)
		}
	}
	config, err := os.ReadFile(filepath.Join(p.dir, "config"))
	check(t, err)
	if strings.Contains(string(config), "remote") || strings.Contains(string(config), header) {
		t.Errorf("the store's settings are:\n%s", config)
	}
}

func TestAProxyIsUsed(t *testing.T) {
	for _, name := range []string{"http_proxy", "HTTP_PROXY"} {
		t.Run(name, func(t *testing.T) {
			repo := branched(t, files{"a": "1\n"})
			direct := repo.Serve("")
			t.Setenv("no_proxy", "")
			t.Setenv("NO_PROXY", "")
			t.Setenv("HTTP_PROXY", "")
			t.Setenv(name, "http://"+serve(t, repo.Handler().ServeHTTP).Host)
			check(t, branchesAt(t, direct.URL, ""))
			if direct.Requests.Load() != 0 {
				t.Error("git went round the proxy")
			}
		})
	}
}

func TestAPrivateAuthorityIsTrustedOnlyWhenNamed(t *testing.T) {
	repo := branched(t, files{"a": "1\n"})
	server := httptest.NewTLSServer(repo.Handler())
	defer server.Close()
	u := address(t, server.URL+"/owner/name.git")
	t.Setenv("no_proxy", "*")
	t.Setenv("GIT_SSL_NO_VERIFY", "1")
	t.Setenv("GIT_SSL_CAINFO", "")
	check(t, os.Unsetenv("GIT_SSL_CAINFO"))
	wantError(t, branchesAt(t, u, ""), "certificate")

	repo.Write(files{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	for _, name := range []string{"SSL_CERT_FILE", "GIT_SSL_CAINFO"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, repo.Path("ca.pem"))
			check(t, branchesAt(t, u, ""))
		})
	}
}

// stalling sends a first part of a response, and then waits for the client to leave.
type stalling struct {
	http.ResponseWriter
	left *atomic.Int64
	gone <-chan struct{}
}

func (s stalling) Write(p []byte) (int, error) {
	if s.left.Add(-int64(len(p))) < 0 {
		<-s.gone
	}
	return s.ResponseWriter.Write(p)
}

// The server never finishes, so these calls return only if git is stopped, and the
// server closes only if git's helper is stopped too.
func TestGitIsStoppedAtALimit(t *testing.T) {
	for want, limit := range map[string]func(*upstream){
		"needs over 100 KiB": func(u *upstream) { u.maxBytes = 100 << 10 },
		"took over 300ms":    func(u *upstream) { u.maxTime = 300 * time.Millisecond },
	} {
		repo := branched(t, files{"a": "1\n"})
		p := pull{base: ID(repo.Git("rev-parse", "main")), head: ID(repo.Commit("Change", files{"big": noise(2 << 20)}))}
		var left atomic.Int64
		left.Store(1 << 20)
		backend := repo.Handler()
		p.Remote = openRemote(t, RemoteOptions{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
			backend.ServeHTTP(stalling{w, &left, r.Context().Done()}, r)
		})})
		limit(p.upstream)
		_, err := p.files(t)
		wantError(t, err, want)

		p.upstream.maxBytes = p.upstream.packBytes()
		check(t, p.upstream.checkBytes())
		p.upstream.maxBytes--
		wantError(t, p.upstream.checkBytes(), "needs over")
	}
}

func TestACraftedTreeIsRefused(t *testing.T) {
	repo := branched(t, files{"a": "1\n", "b": "2\n"})
	entry := func(mode, name, id string) string {
		raw, err := hex.DecodeString(id)
		check(t, err)
		return mode + " " + name + "\x00" + string(raw)
	}
	tree := func(entries ...string) string {
		return repo.Feed(strings.Join(entries, ""), "hash-object", "-w", "--literally", "-t", "tree", "--stdin")
	}
	a, b := entry("100644", "a", repo.Git("rev-parse", "main:a")), entry("100644", "b", repo.Git("rev-parse", "main:b"))
	blob := repo.Feed("hidden\n", "hash-object", "-w", "--stdin")
	inner := tree(entry("100644", "x", blob))
	server, base := repo.Serve(""), ID(repo.Git("rev-parse", "main"))

	for name, root := range map[string]string{
		"":                    tree(a, b, entry("40000", "sound", inner)),
		".git":                tree(entry("40000", ".GIT", inner), a, b),
		"a way out":           tree(entry("40000", "..", inner), a, b),
		"a way out of vendor": tree(a, b, entry("40000", "vendor", tree(entry("40000", "..", inner)))),
		"a slash in a name":   tree(a, b, entry("100644", "vendor/x", blob)),
		"one name twice":      tree(a, entry("100644", "a", blob), b),
		"a file and a folder": tree(a, entry("40000", "a", inner), b),
	} {
		head := repo.Git("commit-tree", root, "-p", "main", "-m", "Crafted")
		repo.Git("update-ref", "refs/pull/1/head", head)
		list, err := pull{Remote: openRemote(t, RemoteOptions{URL: server.URL}), base: base, head: ID(head)}.files(t)
		if name == "" {
			wantFiles(t, list, "added sound/x +1:hidden")
		} else if err == nil || !strings.Contains(err.Error(), "malformed") {
			t.Errorf("%s: error = %v", name, err)
		}
	}
}
