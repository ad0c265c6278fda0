package githubtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// OctokitDir is the variable that names the folder which .ci/contracts.sh filled.
const OctokitDir = "CI_OCTOKIT_DIR"

// OctokitFile returns the path of a file below npm's @octokit. Without [OctokitDir]
// it skips the test, or fails it if CI_REQUIRE_TOOLS is 1.
func OctokitFile(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv(OctokitDir) == "" {
		stop := t.Skipf
		if os.Getenv("CI_REQUIRE_TOOLS") == "1" {
			stop = t.Fatalf
		}
		stop("run .ci/contracts.sh DIR, and set %s to DIR", OctokitDir)
	}
	return octokitPath(name)
}

func octokitPath(name string) string {
	return filepath.Join(os.Getenv(OctokitDir), "node_modules", "@octokit", filepath.FromSlash(name))
}

const descriptionFile = "openapi/generated/api.github.com.json"

// conform holds a server's traffic to GitHub's description, where that is installed.
func conform(t testing.TB, requests []Request) {
	if os.Getenv(OctokitDir) == "" {
		return
	}
	description, err := loadDescription()
	if err != nil {
		t.Errorf("githubtest: %v", err)
		return
	}
	for _, request := range requests {
		if request.Route == graphQLRoute {
			continue
		}
		if err := description.check(request); err != nil {
			t.Errorf("githubtest: %s breaks GitHub's description: %v", request, err)
		}
	}
}

// description is GitHub's OpenAPI document. Each schema is compiled when first needed.
type description struct {
	document object
	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

const descriptionID = "urn:github"

var loadDescription = sync.OnceValues(func() (*description, error) {
	file, err := os.Open(octokitPath(descriptionFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	parsed, err := jsonschema.UnmarshalJSON(file)
	if err != nil {
		return nil, err
	}
	d := &description{compiler: jsonschema.NewCompiler()}
	d.document, _ = parsed.(object)
	adapt(d.document["paths"], false)
	// The fake leaves most of an answer's fields out. Those that it sends must be real.
	adapt(d.document["components"], true)
	for _, pull := range []string{"pull-request", "pull-request-simple"} {
		// GitHub sends null for a deleted fork, which its description leaves unsaid.
		head, _ := d.at([]string{"components", "schemas", pull, "properties", "head", "properties"}).(object)
		head["repo"] = object{"$ref": "#/components/schemas/nullable-repository"}
	}
	d.compiler.DefaultDraft(jsonschema.Draft4)
	d.compiler.AssertFormat()
	return d, d.compiler.AddResource(descriptionID, d.document)
})

// adapt turns OpenAPI's schemas into JSON Schema, and closes them to unknown fields.
func adapt(node any, partial bool) {
	if list, ok := node.([]any); ok {
		for _, child := range list {
			adapt(child, partial)
		}
	}
	schema, _ := node.(object)
	for key, child := range schema {
		adapt(child, partial || key == "responses")
	}
	if required, ok := schema["required"].([]any); ok && (partial || len(required) == 0) {
		delete(schema, "required")
	}
	if schema["type"] == "object" && schema["properties"] != nil && schema["additionalProperties"] == nil {
		schema["additionalProperties"] = false
	}
	if choices, ok := schema["oneOf"]; ok && partial {
		schema["anyOf"] = choices
		delete(schema, "oneOf")
	}
	if schema["nullable"] == true {
		inner := maps.Clone(schema)
		clear(schema)
		schema["anyOf"] = []any{inner, object{"type": "null"}}
	}
}

// at walks down the document, and gives nil for what is not there.
func (d *description) at(path []string) (node any) {
	node = d.document
	for _, key := range path {
		if list, ok := node.([]any); ok {
			i, _ := strconv.Atoi(key)
			node = list[i]
		} else {
			parent, _ := node.(object)
			node = parent[key]
		}
	}
	return node
}

// follow goes down from path, and on through a $ref if it ends at one.
func (d *description) follow(path []string, keys ...string) []string {
	path = slices.Concat(path, keys)
	if ref, ok := d.at(slices.Concat(path, []string{"$ref"})).(string); ok {
		return strings.Split(ref, "/")[1:]
	}
	return path
}

func (d *description) check(request Request) error {
	method, template, _ := strings.Cut(request.Route, " ")
	operation := []string{"paths", template, strings.ToLower(method)}
	if d.at(operation) == nil {
		return errors.New("there is no such operation")
	}
	err := d.checkParameters(operation, template, request)
	if body := d.follow(operation, "requestBody"); request.Body != "" || d.at(d.follow(body, "required")) == true {
		err = errors.Join(err, d.checkJSON(body, request.Body))
	}
	if request.Status < http.StatusMultipleChoices {
		err = errors.Join(err, d.checkJSON(d.follow(operation, "responses", strconv.Itoa(request.Status)), request.Answer))
	}
	return err
}

func (d *description) checkParameters(operation []string, template string, request Request) (err error) {
	given := map[string]string{}
	for name := range request.Query {
		given["query "+name] = request.Query.Get(name)
	}
	segments := strings.Split(request.Path, "/")
	for i, part := range strings.Split(template, "/") {
		if strings.HasPrefix(part, "{") {
			given["path "+strings.Trim(part, "{}")] = segments[i]
		}
	}
	parameters, _ := d.at(slices.Concat(operation, []string{"parameters"})).([]any)
	for i := range parameters {
		path := d.follow(operation, "parameters", strconv.Itoa(i))
		key := fmt.Sprint(d.at(d.follow(path, "in")), " ", d.at(d.follow(path, "name")))
		text, isGiven := given[key]
		delete(given, key)
		if !isGiven && d.at(d.follow(path, "required")) != true {
			continue
		}
		var value any = text
		if number, notNumber := strconv.Atoi(text); notNumber == nil && d.at(d.follow(path, "schema", "type")) == "integer" {
			value = number
		}
		if !isGiven {
			value = nil
		}
		err = errors.Join(err, d.validate(d.follow(path, "schema"), value))
	}
	for key := range given {
		err = errors.Join(err, fmt.Errorf("there is no %s", key))
	}
	return err
}

func (d *description) checkJSON(message []string, text string) error {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(cmp.Or(text, "null")))
	if err != nil {
		return err
	}
	return d.validate(d.follow(message, "content", "application/json", "schema"), value)
}

func (d *description) validate(path []string, value any) error {
	address := []string{descriptionID + "#"}
	for _, key := range path {
		address = append(address, url.PathEscape(strings.ReplaceAll(key, "/", "~1")))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	schema, err := d.compiler.Compile(strings.Join(address, "/"))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}
