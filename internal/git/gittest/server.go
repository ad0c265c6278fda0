package gittest

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
)

// Handler serves the repository for fetching, through git's own HTTP backend, at
// any path such as /owner/name.git. It allows filters unless the repository's own
// settings say otherwise.
func (r *Repo) Handler() http.Handler {
	r.t.Helper()
	git, err := exec.LookPath("git")
	r.must(err)
	if r.Git("config", "--default=unset", "uploadpack.allowFilter") == "unset" {
		r.Git("config", "uploadpack.allowFilter", "true")
	}
	env := append(Env(), "GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT="+r.Git("rev-parse", "--absolute-git-dir"))

	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		for _, endpoint := range []string{"/info/refs", "/git-upload-pack"} {
			if root, ok := strings.CutSuffix(request.URL.Path, endpoint); ok {
				// Git sends a long request in chunks, which CGI cannot pass on.
				body, _ := io.ReadAll(request.Body)
				request = request.Clone(request.Context())
				request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
				backend := cgi.Handler{Path: git, Args: []string{"http-backend"}, Root: root, Dir: r.Dir, Env: env, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0)}
				backend.ServeHTTP(w, request)
				return
			}
		}
		http.NotFound(w, request)
	})
}

// Server serves one repository on loopback until the test ends.
type Server struct {
	URL *url.URL
	// Requests and Bytes count what it was asked, and what it sent.
	Requests, Bytes atomic.Int64
}

// Serve starts a server that wants exactly this Authorization header, or none.
func (r *Repo) Serve(authorization string) *Server {
	r.t.Helper()
	server, backend := &Server{}, r.Handler()
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		server.Requests.Add(1)
		if request.Header.Get("Authorization") != authorization {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "bad credentials", http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(countingWriter{w, &server.Bytes}, request)
	}))
	r.t.Cleanup(listener.Close)
	server.URL = &url.URL{Scheme: "http", Host: listener.Listener.Addr().String(), Path: "/owner/name.git"}
	return server
}

type countingWriter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (c countingWriter) Write(p []byte) (int, error) {
	c.count.Add(int64(len(p)))
	return c.ResponseWriter.Write(p)
}
