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
	paths      = regexp.MustCompile(`^/(v1/messages|(openai/)?v1/responses|(v1|openai/v1|openai/deployments/[^/]+)/chat/completions)$`)
	plainName  = regexp.MustCompile(`^[\w-]{1,64}$`)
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
	switch req.API {
	case Anthropic:
		read = req.readMessages
	case Responses:
		read = req.readResponses
	case OpenAI, Azure:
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
	owner := req.API
	if strings.HasPrefix(req.Path, "/openai/") {
		owner = Azure
	} else if owner == Responses {
		owner = OpenAI
	}
	for api, header := range keyHeaders {
		if api != owner && req.Header.Get(header) != "" {
			return fmt.Errorf("this API takes no %s header", header)
		}
	}
	req.Key = req.Header.Get(keyHeaders[owner])
	if owner != OpenAI && req.Key == "" {
		return fmt.Errorf("the %s header is required", keyHeaders[owner])
	}
	if owner == OpenAI && req.Key != "" {
		var bearer bool
		if req.Key, bearer = strings.CutPrefix(req.Key, "Bearer "); !bearer {
			return errors.New("the key must be a bearer token")
		}
	}
	return nil
}

func decodeStrictly(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
