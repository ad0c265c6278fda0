// Package browsertest loads pages in a headless Chromium that can reach only loopback.
package browsertest

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"testing"
	"time"
)

// Browser is an installed Chromium. Its methods fail the test that found it.
type Browser struct {
	t       testing.TB
	program string
}

// Find skips the test if there is no Chromium, unless one is required or named.
func Find(t testing.TB) Browser {
	t.Helper()
	for _, name := range []string{"chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(cmp.Or(os.Getenv("CI_CHROMIUM"), name)); err == nil {
			return Browser{t, path}
		}
	}
	if os.Getenv("CI_REQUIRE_TOOLS") == "1" || os.Getenv("CI_CHROMIUM") != "" {
		t.Fatal("Chromium must be on PATH, or be what CI_CHROMIUM names")
	}
	t.Skip("Chromium is not on PATH, and CI_CHROMIUM is not set")
	return Browser{}
}

// Load gives the document at an address, as it is once the page has loaded.
func (b Browser) Load(address string, flags ...string) string {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), 3*time.Minute)
	defer cancel()
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir="+b.t.TempDir(), "--dump-dom")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	var complaints bytes.Buffer
	browser := exec.CommandContext(ctx, b.program, append(flags, address)...)
	browser.Stderr, browser.WaitDelay = &complaints, 10*time.Second
	dom, err := browser.Output()
	if err != nil {
		b.t.Fatalf("%v\n%s", err, &complaints)
	}
	return string(dom)
}
