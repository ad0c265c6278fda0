package origin

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
)

func parse(t *testing.T, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// post sends a key in a header that net/http itself would carry across origins.
func post(t *testing.T, base, address string) (string, error) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader("prompt"))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("X-Api-Key", "key")
	resp, err := Client(parse(t, base)).Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func TestACredentialNeverFollowsARedirectElsewhere(t *testing.T) {
	var reached atomic.Int32
	other := serve(t, func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	for _, status := range []int{301, 302, 303, 307, 308} {
		home := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", r.URL.Query().Get("to"))
			w.WriteHeader(status)
		})
		for name, target := range map[string]string{
			"another port":        other,
			"no scheme":           strings.TrimPrefix(other, "http:"),
			"another scheme":      strings.Replace(home, "http:", "https:", 1),
			"home as a user name": home + "@" + strings.TrimPrefix(other, "http://"),
			"after a hop at home": "/?to=" + url.QueryEscape(other),
		} {
			if _, err := post(t, home, home+"/?to="+url.QueryEscape(target)); !errors.Is(err, ErrElsewhere) {
				t.Errorf("%d, %s: got %v", status, name, err)
			}
		}
		if _, err := post(t, home, other); !errors.Is(err, ErrElsewhere) {
			t.Errorf("with no redirect: got %v", err)
		}
	}
	if n := reached.Load(); n > 0 {
		t.Errorf("the other server got %d requests", n)
	}
}

func TestARedirectAtHomeIsFollowed(t *testing.T) {
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/new" {
			http.Redirect(w, r, "/new", http.StatusTemporaryRedirect)
			return
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, r.Header.Get("X-Api-Key")+" "+string(body))
	})
	if got, err := post(t, home+"/v1", home+"/old"); got != "key prompt" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWhatCountsAsOneOrigin(t *testing.T) {
	home := of(parse(t, "https://api.example.test/v1"))
	for address, same := range map[string]bool{
		"HTTPS://API.Example.test:443/x?y":    true,
		"http://api.example.test":             false,
		"http://api.example.test:443":         false,
		"https://api.example.test:8443":       false,
		"https://eu.api.example.test":         false,
		"https://api.example.test.other.test": false,
		"https://apİ.example.test":            false,
	} {
		if got := of(parse(t, address)) == home; got != same {
			t.Errorf("%s: same=%v, want %v", address, got, same)
		}
	}
}

func TestReadAll(t *testing.T) {
	if got, err := ReadAll(strings.NewReader("abc"), 3); string(got) != "abc" || err != nil {
		t.Errorf("at the limit: %q, %v", got, err)
	}
	long := strings.NewReader("abcdefgh")
	if got, err := ReadAll(long, 3); got != nil || !errors.Is(err, ErrTooLarge) || long.Len() != 4 {
		t.Errorf("past the limit: %q, %v, with %d bytes unread", got, err, long.Len())
	}
	if _, err := ReadAll(iotest.ErrReader(io.ErrUnexpectedEOF), 3); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a broken body: %v", err)
	}
}
