// Package wire is the HTTP that the providers share: it posts JSON to one origin,
// and turns whatever goes wrong into a *model.Failure.
package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"unicode"

	"assay/internal/model"
	"assay/internal/origin"
)

// mostResponseBytes is many times the longest answer that a model can write.
const mostResponseBytes = 8 << 20

// Endpoint is one address of a provider's API.
type Endpoint struct {
	url    *url.URL
	header http.Header
	key    string
	client *http.Client
}

// NewEndpoint returns the endpoint at address. The header carries the key, which is
// also given apart so that it can be struck from whatever the server says.
func NewEndpoint(address *url.URL, header http.Header, key string) *Endpoint {
	header = header.Clone()
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json")
	header.Set("User-Agent", "assay")
	return &Endpoint{url: address, header: header, key: key, client: origin.Client(address)}
}

// OpenAIHeader carries a key, if there is one, to either of OpenAI's APIs.
func OpenAIHeader(key string, azure bool) http.Header {
	switch {
	case key == "":
		return http.Header{}
	case azure:
		return http.Header{"Api-Key": {key}}
	default:
		return http.Header{"Authorization": {"Bearer " + key}}
	}
}

// Post sends request as JSON and decodes a successful reply into response. Its error
// is a *Refusal when the server gave a reason, and always wraps a *model.Failure.
func (e *Endpoint) Post(ctx context.Context, request, response any) error {
	if strings.ContainsFunc(e.key, unicode.IsControl) {
		return &model.Failure{Kind: model.Permanent, Free: true, Message: "the key holds a line break or a control character: check ASSAY_MODEL_KEY"}
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	req, err := e.newRequest(httptrace.WithClientTrace(ctx, trace), request)
	if err != nil {
		return &model.Failure{Free: true, Message: "the request could not be written: check ASSAY_MODEL_URL and ASSAY_TEMPERATURE"}
	}
	resp, err := e.client.Do(req)
	if err != nil {
		return e.lost(ctx, err, connected.Load())
	}
	defer resp.Body.Close()
	body, err := origin.ReadAll(resp.Body, mostResponseBytes)
	if resp.StatusCode/100 != 2 {
		// The status says enough, even if the body could not be read.
		return e.refusal(resp, readComplaint(body))
	}
	if err != nil {
		return e.lost(ctx, err, true)
	}
	// Gateways send 200 first, and so report a later failure in the body.
	if c := readComplaint(body); c.isError {
		return e.refusal(resp, c)
	}
	if json.Unmarshal(body, response) != nil {
		return NotAnAnswer()
	}
	return nil
}

// NotAnAnswer is the failure for a successful reply that is not in the API's shape.
func NotAnAnswer() error {
	return &model.Failure{Kind: model.Transient, Message: "the server's reply was not a model's answer: check ASSAY_MODEL_URL and ASSAY_MODEL_API"}
}

func (e *Endpoint) newRequest(ctx context.Context, request any) (*http.Request, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(request); err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), &body)
	if err != nil {
		return nil, err
	}
	req.Header = e.header.Clone()
	return req, nil
}

// lost describes a request that got no whole reply. It can have been billed only if
// a connection was made.
func (e *Endpoint) lost(ctx context.Context, err error, connected bool) *model.Failure {
	// The outer error repeats the address, with its query.
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err
	}
	f := &model.Failure{Kind: model.Transient, Free: !connected, Detail: e.withoutKey(err.Error())}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, origin.ErrElsewhere):
		f.Kind, f.Free = model.Permanent, true
		f.Message = "the server redirected to another address, where the key may not go: set ASSAY_MODEL_URL to the final address"
	case errors.Is(err, origin.ErrTooLarge):
		f.Kind = model.Rejected
		f.Message = fmt.Sprintf("the server's reply passed %d MiB: check ASSAY_MODEL_URL", mostResponseBytes>>20)
	case untrusted:
		f.Kind = model.Permanent
		f.Message = "the certificate of " + e.url.Host + " is not trusted: check ASSAY_MODEL_URL, or name its authority in SSL_CERT_FILE"
	case !connected:
		f.Kind = model.Unreachable
		f.Message = "could not reach " + e.url.Scheme + "://" + e.url.Host + ": check that the server is running, and ASSAY_MODEL_URL"
	case ctx.Err() != nil:
		f.Message, f.Detail = "the call timed out: raise ASSAY_MODEL_TIMEOUT", ""
	default:
		f.Message = "the connection broke before the answer arrived: try again, or check ASSAY_MODEL_URL"
	}
	return f
}

// withoutKey spares placeholder keys such as "x", which would match ordinary words.
func (e *Endpoint) withoutKey(text string) string {
	if len(e.key) < 8 {
		return text
	}
	return strings.ReplaceAll(text, e.key, "[key]")
}
