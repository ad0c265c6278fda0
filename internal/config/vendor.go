package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	apis "assay/internal/model/all"
)

// vendor is a service whose own variables people expect to work.
type vendor struct {
	// prefixes begin its models' names in LiteLLM's style.
	prefixes []string
	api      apis.API
	// keys and addresses name variables, or keys of PR-Agent's. The first that is set counts.
	keys, addresses []string
	// home is nil for a service that has no address of its own.
	home *url.URL
}

func site(host, path string) *url.URL { return &url.URL{Scheme: "https", Host: host, Path: path} }

const (
	apiBase             = "openai.api_base"
	apiType             = "openai.api_type"
	deployment          = "openai.deployment_id"
	fallbackDeployments = "openai.fallback_deployments"
)

var (
	openAI    = vendor{[]string{"openai"}, apis.OpenAI, []string{"openai.key", "OPENAI_API_KEY"}, []string{apiBase, "OPENAI_BASE_URL", "OPENAI_API_BASE"}, site("api.openai.com", "/v1")}
	anthropic = vendor{[]string{"anthropic"}, apis.Anthropic, []string{"anthropic.key", "ANTHROPIC_API_KEY"}, []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"}, site("api.anthropic.com", "/v1")}
	azure     = vendor{[]string{"azure"}, apis.Azure, []string{"AZURE_API_KEY"}, []string{"AZURE_API_BASE"}, nil}
	// theirAzure is Azure as PR-Agent sets it up, under OpenAI's names.
	theirAzure = vendor{azure.prefixes, apis.Azure, openAI.keys, []string{apiBase}, nil}
	ollama     = vendor{
		[]string{"ollama", "ollama_chat"}, apis.OpenAI, []string{"ollama.api_key", "OLLAMA_API_KEY"}, []string{"ollama.api_base", "OLLAMA_API_BASE"},
		&url.URL{Scheme: "http", Host: "localhost:11434"},
	}

	vendors = []vendor{
		openAI, anthropic, azure, ollama,
		{[]string{"gemini"}, apis.OpenAI, []string{"google_ai_studio.gemini_api_key", "GEMINI_API_KEY"}, nil, site("generativelanguage.googleapis.com", "/v1beta/openai")},
		compatible("openrouter", site("openrouter.ai", "/api/v1"), "openrouter.api_base"),
		compatible("groq", site("api.groq.com", "/openai/v1")),
		compatible("deepseek", site("api.deepseek.com", "/v1")),
		compatible("mistral", site("api.mistral.ai", "/v1")),
		compatible("xai", site("api.x.ai", "/v1")),
	}
)

func compatible(name string, home *url.URL, addresses ...string) vendor {
	upper := strings.ToUpper(name)
	return vendor{[]string{name}, apis.OpenAI, []string{name + ".key", upper + "_API_KEY"}, append(addresses, upper+"_API_BASE"), home}
}

func (v vendor) is(other vendor) bool { return slices.Equal(v.prefixes, other.prefixes) }

// keyVariable is the name that every tool knows.
func (v vendor) keyVariable() string { return v.keys[len(v.keys)-1] }

// variables are all that may name a vendor's key or address.
type variables struct {
	env Env
	theirs
}

func (vs variables) first(names []string) value {
	for _, name := range names {
		if text := vs.text(name); text != "" {
			return value{text, vs.theirs[name].source}
		}
		if text := vs.env[name]; text != "" && !strings.Contains(name, ".") {
			return value{text, name}
		}
	}
	return value{}
}

func (vs variables) has(names []string) bool { return vs.first(names).text != "" }

// address is the one place to which the vendor's key may go. It is nil if there is none.
func (v vendor) address(vs variables) (*url.URL, error) {
	given := vs.first(v.addresses)
	if given.text == "" {
		return v.home, nil
	}
	u, err := parseURL(given.text)
	if err != nil {
		return nil, &Error{Where: given.source, Err: err}
	}
	return u, nil
}

// splitName reads a name in LiteLLM's style. One whose prefix is unknown comes back whole, as OpenAI's.
func splitName(name string) (v vendor, bare string, known bool) {
	prefix, bare, hasPrefix := strings.Cut(name, "/")
	if !hasPrefix && strings.HasPrefix(name, "claude") {
		return anthropic, name, true
	}
	for _, v := range vendors {
		if hasPrefix && bare != "" && slices.Contains(v.prefixes, strings.ToLower(prefix)) {
			return v, bare, true
		}
	}
	return openAI, name, !hasPrefix
}

func (h *Host) setByTheirs(key string) bool {
	return theirKey(strings.TrimPrefix(h.values[key].source, "--")) != "" || h.values[key].source == theirDefault
}

const theirDefault = "PR-Agent's default"

// namedVendor finds the vendor in a model's name, and takes it out of every model's. In
// Assay's own setting a name is as its server knows it, unless nothing names a server.
func (h *Host) namedVendor(vs variables) (v vendor, named bool, err error) {
	m := &h.Model
	isAzure := strings.EqualFold(vs.text(apiType), "azure")
	v, bare, known := splitName(m.Name)
	serverNamed := m.URL != nil || m.API != "" || vs.has(openAI.addresses) || vs.has(anthropic.addresses)
	if !h.setByTheirs("model") && !isAzure && (serverNamed || bare == m.Name) {
		return v, false, nil
	}

	switch gateway := vs.first(openAI.addresses[:1]); {
	case !known && m.URL == nil && !vs.has(openAI.addresses):
		prefix, _, _ := strings.Cut(m.Name, "/")
		return v, false, h.blame("model", fmt.Errorf(
			"%.40q is no service that Assay can speak to; put an OpenAI-compatible gateway before it and set ASSAY_MODEL_URL, or use one of: %s", prefix, vendorNames()))
	case v.is(azure) && gateway.text != "", isAzure && v.is(openAI):
		v = theirAzure
	case gateway.text != "" && !v.is(openAI) && m.URL == nil && !vs.has(v.addresses):
		// The change must not go to a vendor when the host may have meant its own gateway.
		if address, _ := parseURL(gateway.text); !sameOrigin(address, v.home) {
			return v, false, h.blame("model", fmt.Errorf(
				"this is a model of %s, but %s names another server; to use that server write openai/ before the name, or else unset it", v.prefixes[0], gateway.source))
		}
		v.keys = slices.Concat(v.keys, openAI.keys) // OpenAI's key was given for this very address.
	}
	m.Name = bare
	if v.is(azure) {
		m.Name = cmp.Or(vs.text(deployment), bare)
		if deployments, _ := vs.theirs[fallbackDeployments].words(); len(deployments) > 0 {
			m.Fallbacks = deployments
		}
	}
	return v, true, nil
}

func vendorNames() string {
	names := make([]string, len(vendors))
	for i, v := range vendors {
		names[i] = v.prefixes[0]
	}
	return strings.Join(names, ", ")
}

// keepOwnModels drops the other models that belong to another vendor, since a run has one server and one key.
func (h *Host) keepOwnModels(service vendor, named bool) {
	var foreign []string
	own := func(key, name string) string {
		if name == "" || !named && !h.setByTheirs(key) {
			return name
		}
		v, bare, known := splitName(name)
		switch {
		case bare == name && !h.setByTheirs(key), service.is(azure) && known && v.is(openAI):
			return bare
		case v.is(service) && (known || !sameOrigin(h.Model.URL, openAI.home)):
			return bare
		}
		foreign = append(foreign, name)
		return ""
	}
	m := &h.Model
	for i, name := range m.Fallbacks {
		m.Fallbacks[i] = own("fallback_models", name)
	}
	m.Fallbacks = slices.DeleteFunc(m.Fallbacks, func(name string) bool { return name == "" })
	m.Weak = own("weak_model", m.Weak)
	if len(foreign) > 0 {
		h.notes = append(h.notes, "these models are not used, being on another service than "+m.Name+": "+strings.Join(foreign, ", "))
	}
}

// chooseEndpoint fills in the address, dialect and key that the host left implied.
func (h *Host) chooseEndpoint(vs variables) error {
	m := &h.Model
	switch {
	case h.RulesOnly:
		return nil
	case m.Name == "" && (m.URL != nil || m.Key != "" || len(m.Fallbacks) > 0):
		return h.blame("model", errors.New("a server, key or fallback is set but no model; name one, or pass --rules-only"))
	case m.Name == "":
		return nil
	case m.URL == nil && (m.API == apis.Azure || m.Key != "" && m.API == ""):
		return h.blame("model_url", errors.New("not set, so Assay cannot tell which server the key belongs to; give its address"))
	}

	service, named, err := h.namedVendor(vs)
	if err != nil {
		return err
	}
	if m.API == "" {
		if m.API = service.api; !named || service.is(openAI) && m.URL != nil {
			m.API = impliedAPI(*m, vs)
		}
		h.values["model_api"] = value{string(m.API), "implied"}
	}
	if !named {
		if service = openAI; m.API == apis.Anthropic {
			service = anthropic
		}
	}
	if err := h.useVendor(service, vs); err != nil {
		return err
	}
	h.keepOwnModels(service, named)
	return nil
}

// useVendor takes the vendor's address if there is no other, and its key only for that address.
func (h *Host) useVendor(service vendor, vs variables) error {
	m := &h.Model
	address, err := service.address(vs)
	if err != nil {
		return err
	}
	if m.URL == nil {
		if m.URL = address; address == nil {
			return h.blame("model_url", fmt.Errorf("not set, and Azure has no one address; give the resource's here or in %s", theirVariable(service.addresses[0])))
		}
		if service.is(ollama) && strings.Trim(address.Path, "/") == "" {
			m.URL = new(*address)
			m.URL.Path = "/v1"
		}
		h.values["model_url"] = value{m.URL.String(), "implied"}
	}
	if key := vs.first(service.keys); m.Key == "" && key.text != "" && sameOrigin(m.URL, address) {
		h.values["model_key"] = key
		if m.Key, err = parseKey(key.text); err != nil {
			return h.blame("model_key", err)
		}
	}
	if m.Key == "" && sameOrigin(m.URL, service.home) && !service.is(ollama) {
		m.MissingKey = service.keyVariable()
		if !sameOrigin(address, service.home) { // That variable's key belongs to another server.
			m.MissingKey = variableOf("model_key")
		}
	}
	return nil
}

func impliedAPI(m Model, vs variables) apis.API {
	if m.URL != nil {
		switch host := strings.ToLower(m.URL.Hostname()); {
		case host == anthropic.home.Host:
			return apis.Anthropic
		case strings.HasSuffix(host, ".azure.com"):
			return apis.Azure
		default:
			return apis.OpenAI
		}
	}
	if strings.HasPrefix(m.Name, "claude") || vs.has(anthropic.keys) && !vs.has(openAI.keys) && !vs.has(openAI.addresses) {
		return apis.Anthropic
	}
	return apis.OpenAI
}
