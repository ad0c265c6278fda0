// Package giteatest starts a real Gitea for tests, and acts as its users.
//
// A test binary shares one server, so its TestMain calls [Stop] after the tests.
package giteatest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const (
	subPath = "/forge"
	// PageSize is the most that the server puts on a page. It is small, so that lists need paging.
	PageSize = 5
	// Password is every user's.
	Password = "not-a-secret-1"
	nobody   = 65534
	patience = time.Minute
)

const settings = `RUN_MODE = prod
WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d%[3]s/
LOCAL_ROOT_URL = http://127.0.0.1:%[2]d%[3]s/
USE_SUB_URL_PATH = true
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[oauth2]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = %[4]d
DEFAULT_PAGING_NUM = %[4]d
DEFAULT_GIT_TREES_PER_PAGE = %[4]d
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 30
[queue]
TYPE = channel
BATCH_LENGTH = 1
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[log]
LEVEL = Warn
`

// tether ends Gitea and removes its files when standard input closes, as it does however the test binary ends.
const tether = `"$0" web --config "$HOME/app.ini" & read -r _; kill -KILL $!; wait; rm -rf "$HOME"`

// Server is a running Gitea.
type Server struct {
	// URL has a sub-path, and no final slash.
	URL *url.URL

	adminToken, log string
	users           atomic.Int64
	stop            func()
}

var shared struct {
	once   sync.Once
	server *Server
	err    error
}

// Start gives the test binary's one server, which it starts at the first call.
func Start(t testing.TB) *Server {
	t.Helper()
	program, err := exec.LookPath("gitea")
	if err != nil && os.Getenv("CI_REQUIRE_TOOLS") != "1" {
		t.Skip("gitea is not on PATH")
	}
	if err == nil {
		shared.once.Do(func() { shared.server, shared.err = start(program) })
		err = shared.err
	}
	if err != nil {
		t.Fatal("start Gitea: ", err)
	}
	return shared.server
}

// Stop ends the server, if there is one, and waits for its files to go.
func Stop() {
	if shared.server != nil {
		shared.server.stop()
	}
}

func start(program string) (_ *Server, err error) {
	// Not under TMPDIR, which another user may be unable to enter.
	home, err := os.MkdirTemp("/tmp", "giteatest")
	if err != nil {
		return nil, err
	}
	s := &Server{stop: func() { _ = os.RemoveAll(home) }}
	defer func() {
		if err != nil {
			s.stop()
		}
	}()
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s.URL = &url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", port), Path: subPath}
	if s.adminToken, err = install(program, home, port); err != nil {
		return nil, err
	}
	s.log = filepath.Join(home, "output")
	log, err := os.Create(s.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	web := command(home, "sh", "-c", tether, program)
	web.Stdout, web.Stderr = log, log
	lifeline, err := web.StdinPipe()
	if err == nil {
		err = web.Start()
	}
	if err != nil {
		return nil, err
	}
	s.stop = func() { _, _ = lifeline.Close(), web.Wait() }
	if !eventually(s.answers) {
		said, _ := os.ReadFile(s.log)
		return nil, fmt.Errorf("it did not answer:\n%s", said)
	}
	return s, nil
}

func install(program, home string, port int) (adminToken string, err error) {
	config := filepath.Join(home, "app.ini")
	err = os.WriteFile(config, fmt.Appendf(nil, settings, home, port, subPath, PageSize), 0o600)
	if os.Getuid() == 0 {
		err = errors.Join(err, os.Chown(home, nobody, nobody), os.Chown(config, nobody, nobody))
	}
	if err != nil {
		return "", err
	}
	var said []byte
	for _, step := range []string{"migrate", "admin user create --admin --username keeper --email keeper@example.test --must-change-password=false --access-token --password " + Password} {
		if said, err = command(home, program, append(strings.Fields(step), "--config", config)...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", step, err, said)
		}
	}
	for word := range strings.FieldsSeq(string(said)) {
		if len(word) == 40 && strings.Trim(word, "0123456789abcdef") == "" {
			return word, nil
		}
	}
	return "", fmt.Errorf("it gave no token:\n%s", said)
}

// command runs as nobody in root's place, since Gitea refuses root.
func command(home, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "USER=nobody", "GOGC=400", "PATH=" + os.Getenv("PATH")}
	// In a group of its own, the tether outlives an interrupt.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Getuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (s *Server) answers() bool {
	status, _, err := s.request(s.adminToken, http.MethodGet, "/version", nil)
	return err == nil && status == http.StatusOK
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Await fails the test unless something that Gitea does in the background comes to pass.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !eventually(done) {
		t.Fatal("gave up waiting for ", what)
	}
}

// NextSecond returns once the clock shows another second. Gitea's times are no finer, and a
// vouch covers only a push from an earlier one.
func NextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

// Proxy gives another address for the server, at which intercept sees each request first.
func (s *Server) Proxy(t testing.TB, intercept func(w http.ResponseWriter, r *http.Request, gitea http.Handler)) *url.URL {
	gitea := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: s.URL.Scheme, Host: s.URL.Host})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, gitea) }))
	t.Cleanup(proxy.Close)
	return &url.URL{Scheme: "http", Host: proxy.Listener.Addr().String(), Path: subPath}
}
