// Package origin makes HTTP clients that talk to one origin and no other, so that
// a credential cannot be led anywhere else.
package origin

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

var (
	// ErrElsewhere means that a request or a redirect pointed at another origin.
	ErrElsewhere = errors.New("refused to follow a request to another scheme, host or port")
	// ErrTooLarge means that a response passed its size limit.
	ErrTooLarge = errors.New("the response is too large")
)

// Client returns a client that refuses, with ErrElsewhere, every request and
// redirect outside the scheme, host and port of base. It honours HTTPS_PROXY,
// HTTP_PROXY and NO_PROXY. Time limits come from each request's context.
func Client(base *url.URL) *http.Client {
	return &http.Client{Transport: pinned{origin: of(base), next: connections}}
}

// connections serves every client, so that a run leaves none of its own open. It holds no credential.
var connections = &http.Transport{
	Proxy:                  http.ProxyFromEnvironment,
	ForceAttemptHTTP2:      true,
	MaxIdleConns:           128,
	MaxIdleConnsPerHost:    32,
	IdleConnTimeout:        90 * time.Second,
	MaxResponseHeaderBytes: 1 << 20,
}

// ReadAll reads a body of at most limit bytes, and gives ErrTooLarge past that.
func ReadAll(body io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, ErrTooLarge
	}
	return data, nil
}

type origin struct{ scheme, host, port string }

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func of(u *url.URL) origin {
	o := origin{scheme: u.Scheme, host: strings.Map(lowerASCII, u.Hostname()), port: u.Port()}
	if o.port == "" {
		o.port = defaultPorts[o.scheme]
	}
	return o
}

// lowerASCII leaves other letters alone: Unicode lowers "İ" to "i", but DNS does not.
func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// pinned checks at the transport, which every hop of a redirect passes through.
type pinned struct {
	origin origin
	next   http.RoundTripper
}

func (p pinned) RoundTrip(req *http.Request) (*http.Response, error) {
	if of(req.URL) != p.origin {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, ErrElsewhere
	}
	return p.next.RoundTrip(req)
}
