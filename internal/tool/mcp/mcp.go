// Package mcp reaches the tools that the host has allowed on its MCP servers. A server
// can ask nothing of Assay in return.
package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"assay/internal/config"
	"assay/internal/model"
	"assay/internal/tool"
)

const (
	connectTime    = 15 * time.Second
	maxListPages   = 20
	maxTools       = 32
	maxSchemaBytes = 8 << 10
)

// Session is a [tool.Extra]. It is safe for concurrent use.
type Session struct {
	servers []*server
	tools   []model.Tool
	owners  map[string]*server
	notes   []string
}

var _ tool.Extra = (*Session)(nil)

// Connect fails only for a required server. With no server, it does nothing.
func Connect(ctx context.Context, settings config.MCP) (*Session, error) {
	s := &Session{owners: map[string]*server{}}
	var connecting sync.WaitGroup
	for _, settings := range settings.Servers {
		one := &server{MCPServer: settings}
		s.servers = append(s.servers, one)
		connecting.Go(func() { one.err = one.explain(one.connect(ctx)) })
	}
	connecting.Wait()

	for _, one := range s.servers {
		switch {
		case one.err == nil:
			s.adopt(one)
		case one.Required:
			s.Close()
			return nil, fmt.Errorf("the required MCP server %q is out of reach: %w", one.Name, one.err)
		default:
			s.notes = append(s.notes, fmt.Sprintf("the MCP server %q is out of reach, so its tools were not used: %v", one.Name, one.err))
		}
	}
	return s, nil
}

// adopt lets the first server that offers a name keep it.
func (s *Session) adopt(one *server) {
	if len(one.offered) == 0 {
		s.notes = append(s.notes, fmt.Sprintf("the MCP server %q offers no tool that mcp_tools allows", one.Name))
	}
	for _, offered := range one.offered {
		schema, err := json.Marshal(offered.InputSchema)
		var root struct{ Type string }
		var problem string
		switch {
		case tool.IsBuiltIn(offered.Name) || s.owners[offered.Name] != nil:
			problem = "its name is taken"
		case err != nil || len(schema) > maxSchemaBytes || json.Unmarshal(schema, &root) != nil || root.Type != "object":
			problem = fmt.Sprintf("its parameters are not an object's schema of up to %d KiB", maxSchemaBytes>>10)
		case len(s.tools) == maxTools:
			problem = fmt.Sprintf("there are already %d", maxTools)
		default:
			s.tools = append(s.tools, model.Tool{Name: offered.Name, Description: offered.Description, Parameters: schema})
			s.owners[offered.Name] = one
			continue
		}
		s.notes = append(s.notes, fmt.Sprintf("the tool %s of the MCP server %q is not used: %s", offered.Name, one.Name, problem))
	}
}

// Notes say which servers and allowed tools were left out. They may quote a server.
func (s *Session) Notes() []string { return s.notes }

// Tools lists the allowed tools.
func (s *Session) Tools() []model.Tool { return slices.Clone(s.tools) }

// Send implements [tool.Extra]. It neither records nor masks.
func (s *Session) Send(ctx context.Context, name string, arguments json.RawMessage) (string, error) {
	owner := s.owners[name]
	if owner == nil {
		return "", errors.New("there is no such tool")
	}
	result, err := owner.session.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
	switch {
	case err != nil:
		return "", owner.explain(err)
	case result.NeedsInput():
		return "", errors.New("the tool asked for more input, which Assay never gives")
	case result.IsError:
		return "", errors.New(textOf(result))
	}
	return textOf(result), nil
}

func textOf(result *sdk.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		if text, ok := content.(*sdk.TextContent); ok {
			parts = append(parts, text.Text)
		} else if embedded, ok := content.(*sdk.EmbeddedResource); ok && embedded.Resource != nil && embedded.Resource.Text != "" {
			parts = append(parts, embedded.Resource.Text)
		} else {
			parts = append(parts, "(something that is not text is left out)")
		}
	}
	if len(parts) > 0 {
		return strings.Join(parts, "\n")
	}
	if structured, err := json.Marshal(result.StructuredContent); err == nil && result.StructuredContent != nil {
		return string(structured)
	}
	return "(the tool gave nothing)"
}

// Close ends each session, as far as its server listens.
func (s *Session) Close() {
	var closing sync.WaitGroup
	for _, one := range s.servers {
		if one.session != nil {
			closing.Go(func() { _ = one.session.Close() }) // A server forgets a session by itself.
		}
	}
	closing.Wait()
}
