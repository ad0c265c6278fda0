package config

import (
	"encoding/json"
	"errors"
	"maps"
)

const (
	deploymentType = "github.deployment_type"
	// forceApp is on unless it is turned off, and makes PR-Agent's server an App whatever the type says.
	forceApp = "github_app.override_deployment_type"
)

// withoutDeployment takes out the variables that only a server reads.
func (e Env) withoutDeployment() (rest Env, deployment theirs) {
	rest, deployment = maps.Clone(e), theirs{}
	for name := range e {
		if key := theirKey(name); key == deploymentType || key == forceApp {
			deployment[key] = choice{field{key, looseValue(e[name])}, name}
			delete(rest, name)
		}
	}
	return rest, deployment
}

// deployAs chooses between the App and the token as PR-Agent's server would.
func (h *Host) deployAs(t theirs) error {
	given, found := t[deploymentType]
	if !found {
		return nil
	}
	forced, err := t.says(forceApp, true)
	if err != nil {
		return err
	}
	kind, err := parsed(given.field, oneOf("app", "user"))
	switch g := &h.GitHub; {
	case err != nil:
	case kind == "app" && g.AppKey == "":
		err = errors.New("it asks for an App, but GITHUB__APP_ID and GITHUB__PRIVATE_KEY are not both set")
	case kind == "user" && !forced:
		h.drop("app_id", &g.AppID)
		h.drop("app_key", &g.AppKey)
	}
	if err != nil {
		return &Error{Where: given.source, Err: err}
	}
	return nil
}

// WithSecretsFile lays PR-Agent's .secrets.toml under the variables, as PR-Agent does.
func (e Env) WithSecretsFile(name string) (Env, error) {
	merged, given := maps.Clone(e), e.theirs()
	take := func(section string, f field) error {
		key := theirKey(section + "." + f.key)
		text, err := f.text()
		if list, listErr := f.list(); err != nil && listErr == nil {
			encoded, _ := json.Marshal(list) // Strings always encode, and as TOML would.
			text, err = string(encoded), nil
		}
		if _, outranked := given[key]; key != "" && text != "" && !outranked {
			merged[theirVariable(key)] = text
		}
		return f.blame(err)
	}

	content, err := readSmallFile(name)
	var top table
	if err == nil {
		top, err = parseTOML(content)
	}
	if err == nil {
		err = top.each(func(section field) error {
			return section.blame(section.each(func(f field) error { return take(section.key, f) }))
		})
	}
	if err != nil {
		return nil, &Error{Where: name, Err: err}
	}
	return merged, nil
}
