package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

var (
	paths      = regexp.MustCompile(`^/(v1/messages|(v1|openai/v1|openai/deployments/[^/]+)/chat/completions)$`)
	schemaName = regexp.MustCompile(`^[\w-]{1,64}$`)
	keyHeaders = map[API]string{OpenAI: "Authorization", Azure: "Api-Key", Anthropic: "X-Api-Key"}
)

// read fills in the request, or gives the status and reason of its refusal.
func (req *Request) read(r *http.Request, body []byte) (int, error) {
	switch {
	case !paths.MatchString(req.Path):
		return http.StatusNotFound, errors.New("no such path")
	case strings.Contains(req.Path, "/deployments/") && !r.URL.Query().Has("api-version"):
		return http.StatusNotFound, errors.New("a deployment's path needs api-version")
	case r.Method != http.MethodPost:
		return http.StatusMethodNotAllowed, errors.New("only POST is allowed")
	case r.Header.Get("Content-Type") != "application/json":
		return http.StatusUnsupportedMediaType, errors.New("the body must be application/json")
	}
	if err := req.readKey(); err != nil {
		return http.StatusUnauthorized, err
	}
	read := req.readChat
	if req.API == Anthropic {
		read = req.readMessages
	}
	switch err := read(body); {
	case err != nil:
		return http.StatusBadRequest, err
	case req.Model == "" || req.Prompt == "":
		return http.StatusBadRequest, errors.New("a model and a user's message are required")
	case req.LimitField != "" && req.Limit < 1:
		return http.StatusBadRequest, errors.New(req.LimitField + " must be at least 1")
	}
	return http.StatusOK, nil
}

// readKey allows no key at all in OpenAI's dialect, as local servers do.
func (req *Request) readKey() error {
	for api, header := range keyHeaders {
		if api != req.API && req.Header.Get(header) != "" {
			return fmt.Errorf("this API takes no %s header", header)
		}
	}
	req.Key = req.Header.Get(keyHeaders[req.API])
	if req.API != OpenAI && req.Key == "" {
		return fmt.Errorf("the %s header is required", keyHeaders[req.API])
	}
	if req.API == OpenAI && req.Key != "" {
		var bearer bool
		if req.Key, bearer = strings.CutPrefix(req.Key, "Bearer "); !bearer {
			return errors.New("the key must be a bearer token")
		}
	}
	return nil
}

type turn struct{ Role, Content string }

func (req *Request) readTurns(turns []turn) error {
	for _, t := range turns {
		switch {
		case t.Role == "user":
			req.Prompt += t.Content
		case t.Role == "system" && req.API != Anthropic:
			req.System += t.Content
		default:
			return fmt.Errorf("unexpected role %q", t.Role)
		}
	}
	return nil
}

func (req *Request) readChat(body []byte) error {
	var chat struct {
		Model               string
		Messages            []turn
		MaxTokens           *int64 `json:"max_tokens"`
		MaxCompletionTokens *int64 `json:"max_completion_tokens"`
		Temperature         *float64
		ReasoningEffort     string `json:"reasoning_effort"`
		ResponseFormat      *struct {
			Type       string
			JSONSchema struct {
				Name   string
				Strict bool
				Schema json.RawMessage
			} `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := decodeStrictly(body, &chat); err != nil {
		return err
	}
	req.Model, req.Temperature, req.ReasoningEffort = chat.Model, chat.Temperature, chat.ReasoningEffort
	switch {
	case chat.MaxTokens != nil && chat.MaxCompletionTokens != nil:
		return errors.New("max_tokens and max_completion_tokens cannot both be set")
	case chat.MaxTokens != nil:
		req.LimitField, req.Limit = "max_tokens", *chat.MaxTokens
	case chat.MaxCompletionTokens != nil:
		req.LimitField, req.Limit = "max_completion_tokens", *chat.MaxCompletionTokens
	}
	if err := req.readTurns(chat.Messages); err != nil || chat.ResponseFormat == nil {
		return err
	}
	format := chat.ResponseFormat
	if !format.JSONSchema.Strict || !schemaName.MatchString(format.JSONSchema.Name) {
		return errors.New("invalid schema: it must be strict, and have a plain name")
	}
	return req.readSchema(format.Type, format.JSONSchema.Schema)
}

func (req *Request) readMessages(body []byte) error {
	var messages struct {
		Model     string
		MaxTokens int64 `json:"max_tokens"`
		System    []struct {
			Type, Text   string
			CacheControl *struct{ Type string } `json:"cache_control"`
		}
		Messages     []turn
		Temperature  *float64
		OutputConfig *struct {
			Format struct {
				Type   string
				Schema json.RawMessage
			}
		} `json:"output_config"`
	}
	if err := decodeStrictly(body, &messages); err != nil {
		return err
	}
	req.Model, req.Temperature = messages.Model, messages.Temperature
	req.LimitField, req.Limit = "max_tokens", messages.MaxTokens
	switch version := req.Header.Get("Anthropic-Version"); {
	case version != "2023-06-01" && version != "2026-10-21":
		return errors.New("anthropic-version: a known version is required")
	case version != "2023-06-01" && req.Temperature != nil:
		return errors.New("temperature: not in this version")
	}
	for _, block := range messages.System {
		if block.Type != "text" || block.Text == "" {
			return errors.New("system: blocks must be text, and not empty")
		}
		req.System += block.Text
		req.Cached = block.CacheControl != nil && block.CacheControl.Type == "ephemeral"
	}
	if err := req.readTurns(messages.Messages); err != nil || messages.OutputConfig == nil {
		return err
	}
	return req.readSchema(messages.OutputConfig.Format.Type, messages.OutputConfig.Format.Schema)
}

func decodeStrictly(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
