package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"assay/internal/config"
	"assay/internal/origin"
	"assay/internal/safetext"
	"assay/internal/secret"
)

const (
	maxResponseBytes = 1 << 20
	maxErrorBytes    = 300
)

type server struct {
	config.MCPServer
	session *sdk.ClientSession
	// offered holds the allowed tools that the server has.
	offered []*sdk.Tool
	err     error
}

func (s *server) connect(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	web := origin.Client(s.URL)
	web.Transport = transport{next: web.Transport, token: s.Token}
	client := sdk.NewClient(&sdk.Implementation{Name: "assay", Version: "1"}, &sdk.ClientOptions{
		Capabilities:   &sdk.ClientCapabilities{}, // The default offers roots.
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
	})
	s.session, err = client.Connect(ctx, &sdk.StreamableClientTransport{
		Endpoint: s.URL.String(), HTTPClient: web, MaxRetries: -1, DisableStandaloneSSE: true,
	}, nil)
	if err != nil {
		return err
	}

	var cursor string
	for range maxListPages {
		page, err := s.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return err
		}
		for _, offered := range page.Tools {
			if offered != nil && slices.Contains(s.Tools, offered.Name) &&
				!slices.ContainsFunc(s.offered, func(t *sdk.Tool) bool { return t.Name == offered.Name }) {
				s.offered = append(s.offered, offered)
			}
		}
		if cursor = page.NextCursor; cursor == "" {
			return nil
		}
	}
	return fmt.Errorf("its list of tools is over %d pages", maxListPages)
}

// explain leaves out the token and the address, either of which may be private.
func (s *server) explain(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	text := strings.ReplaceAll(err.Error(), s.URL.String(), "its address")
	text = secret.NewMasker(s.Token, s.URL.RawQuery).Mask(text)
	if len(text) > maxErrorBytes {
		// Cut at a space, since half a secret would escape masking later.
		text = text[:max(strings.LastIndexByte(text[:maxErrorBytes], ' '), 0)] + " …"
	}
	return errors.New(safetext.TerminalLine(text))
}

// transport adds the token above the check of origin, and bounds each answer.
type transport struct {
	next  http.RoundTripper
	token string
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.token != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+t.token)
	}
	resp, err := t.next.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxResponseBytes)
	}
	return resp, err
}
