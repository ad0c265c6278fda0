package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Instance is one installation of a forge that needs only an address and a token.
type Instance struct {
	// URL has any sub-path. Without it the token goes nowhere.
	URL   *url.URL
	Token string
	// fault is what is wrong with a variable that other tools read too. It stops only a run on this forge.
	fault         error
	webhookSecret string
}

// instanceKind is a forge whose settings are NAME_url, NAME_token and NAME_webhook_secret.
type instanceKind struct {
	name  ForgeName
	place func(*Host) *Instance
	// prefixes begin the _URL and _TOKEN variables that other tools read too. A later one wins.
	prefixes []string
	// theirSecret is PR-Agent's key for the webhook's secret, and theirURL its default address.
	theirSecret, theirURL string
}

var instanceKinds = []instanceKind{
	{OnGitea, func(h *Host) *Instance { return &h.Gitea }, []string{"FORGEJO", "GITEA"}, "webhook_secret", "https://gitea.com"},
	{OnGitLab, func(h *Host) *Instance { return &h.GitLab }, []string{"GITLAB"}, "shared_secret", "https://gitlab.com"},
}

func (k instanceKind) key(name string) string      { return string(k.name) + "_" + name }
func (k instanceKind) theirKey(name string) string { return string(k.name) + "." + name }
func (k instanceKind) variable(name string) string { return strings.ToUpper(k.key(name)) }

func ofInstances[T any](list func(instanceKind) []T) (all []T) {
	for _, k := range instanceKinds {
		all = append(all, list(k)...)
	}
	return all
}

var instanceSettings = ofInstances(func(k instanceKind) []setting {
	return []setting{
		{
			key: k.key("url"), set: k.setURL,
			meaning: "The address of the forge's front page, with any sub-path. " + k.otherNames("_URL"),
		},
		{
			key: k.key("token"), secret: true, set: k.setToken,
			meaning: "An access token for the forge. " + k.otherNames("_TOKEN"),
		},
		{
			key: k.key("webhook_secret"), secret: true, set: store(asText, func(h *Host) *string { return &k.place(h).webhookSecret }),
			meaning: "On the server, takes the place of `webhook_secret` for this forge.",
		},
	}
})

func (k instanceKind) otherNames(suffix string) string {
	var names []string
	for _, prefix := range slices.Backward(k.prefixes) {
		names = append(names, "`"+prefix+suffix+"`")
	}
	return "Also " + strings.Join(names, ", then ") + "."
}

var instanceAliases = ofInstances(func(k instanceKind) (aliases []alias) {
	for _, prefix := range k.prefixes {
		aliases = append(aliases, alias{prefix + "_URL", k.key("url")}, alias{prefix + "_TOKEN", k.key("token")})
	}
	return aliases
})

// otherToolsTokens lists the secrets that only such a variable as GITLAB_TOKEN holds.
func (e Env) otherToolsTokens() []string {
	rest := e.without(instanceAliases).Secrets()
	return slices.DeleteFunc(e.Secrets(), func(secret string) bool { return slices.Contains(rest, secret) })
}

var theirInstanceKeys = ofInstances(func(k instanceKind) []alias {
	return []alias{
		{k.theirKey("url"), k.key("url")},
		{k.theirKey("personal_access_token"), k.key("token")},
		{k.theirKey(k.theirSecret), k.key("webhook_secret")},
	}
})

func (k instanceKind) setURL(h *Host, text string) (err error) {
	if k.place(h).URL, err = parseInstanceURL(text); err != nil {
		h.values[k.key("url")] = value{hidden, h.values[k.key("url")].source} // It may hold a password.
	}
	return k.excuse(h, "url", err)
}

func (k instanceKind) setToken(h *Host, text string) (err error) {
	k.place(h).Token, err = parseKey(text)
	return k.excuse(h, "token", err)
}

// excuse keeps for later the fault of a variable that may have been set for another tool.
func (k instanceKind) excuse(h *Host, name string, err error) error {
	source := h.values[k.key(name)].source
	if err == nil || theirKey(source) == "" && !slices.Contains(instanceAliases, alias{source, k.key(name)}) {
		return err
	}
	k.place(h).fault = cmp.Or[error](k.place(h).fault, &Error{Where: source, Err: err})
	return nil
}

// parseInstanceURL also takes the address of the API, which other tools ask for.
func parseInstanceURL(text string) (*url.URL, error) {
	u, err := parseURL(text)
	if err != nil {
		return nil, err
	}
	if u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("want the address of the front page, with nothing from ? or # on")
	}
	base := strings.TrimRight(u.Path, "/")
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(strings.TrimSuffix(base, "/api/v1"), "/api/v4")}, nil
}

// completeInstances leaves each token with the address that it was given for, or with none.
func (h *Host) completeInstances(vs variables, file map[string]value) {
	for _, k := range instanceKinds {
		i, token := k.place(h), h.values[k.key("token")]
		if theirKey(token.source) != "" && !h.given(k.key("url")) {
			h.values[k.key("url")] = value{k.theirURL, theirDefault}
			i.URL, _ = parseInstanceURL(k.theirURL)
		}
		beside := k.addressBeside(token, vs, file)
		if meant, _ := parseInstanceURL(beside); i.URL != nil && i.Token != "" && beside != "" && !sameInstance(meant, i.URL) {
			h.Warnings = append(h.Warnings, fmt.Sprintf("the token from %s is for another address, so it is not sent to the one from %s; set %s",
				token.source, h.values[k.key("url")].source, variableOf(k.key("token"))))
			h.drop(k.key("token"), &i.Token)
		}
	}
}

// addressBeside is the address that was given in the same place and spelling as a token, if any.
func (k instanceKind) addressBeside(token value, vs variables, file map[string]value) string {
	switch address := file[k.key("url")]; {
	case token.source == address.source:
		return address.text
	case theirKey(token.source) != "":
		return vs.text(k.theirKey("url"))
	case slices.Contains(instanceAliases, alias{token.source, k.key("token")}):
		return vs.env[strings.TrimSuffix(token.source, "_TOKEN")+"_URL"]
	default:
		return ""
	}
}

func sameInstance(a, b *url.URL) bool { return sameOrigin(a, b) && a.Path == b.Path }

// address says why there is none.
func (k instanceKind) address(h *Host) (*url.URL, error) {
	switch i := k.place(h); {
	case i.fault != nil:
		return nil, i.fault
	case i.URL == nil:
		return nil, &Error{Where: k.variable("url"), Err: errors.New("not set; give the address of the forge's front page, which is the only one that its token goes to")}
	default:
		return i.URL, nil
	}
}
