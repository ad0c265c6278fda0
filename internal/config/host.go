// Package config reads settings, and is the only package that knows how they are
// spelt. The host's and the repository's are separate types, so a repository
// cannot reach what only the host may set.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assay/internal/budget"
	"assay/internal/trust"
)

// Host is what whoever runs Assay has set.
type Host struct {
	Model     Model
	Depth     Depth
	RulesOnly bool
	Ceiling   budget.Ceiling
	FailOn    FailOn

	GitHub     GitHub
	Gate       trust.Policy
	Publishing Publishing
	Warrants   Warrants
	MCP        MCP
	Context    Context
	// Patches lets a review propose edits, which wait for approval.
	Patches bool
	// JudgePatches has a model look at each such edit again.
	JudgePatches bool
	// SavePlan is a file that receives the plan in place of the forge.
	SavePlan string
	// StateKey signs what one CI run leaves for the next. It is empty when the host has no lasting secret.
	StateKey string
	AuditLog string

	// Secrets holds every credential that the host gave, for masking.
	Secrets []string
	// Warnings are about settings that were given and have no effect.
	Warnings []string

	values map[string]value
}

// value is a setting as it was typed, and where.
type value struct{ text, source string }

const defaultSource = "default"

// Env is a process's environment. An empty variable counts as unset.
type Env map[string]string

// ParseEnv reads the NAME=value entries of [os.Environ].
func ParseEnv(entries []string) Env {
	env := Env{}
	for _, entry := range entries {
		if name, text, _ := strings.Cut(entry, "="); strings.TrimSpace(text) != "" {
			env[name] = strings.TrimSpace(text)
		}
	}
	return env
}

// Flag is a setting given on the command line, such as "fail-on".
type Flag struct{ Name, Value string }

// LoadHost reads the host's settings. Flags outrank variables, which outrank the
// host file. file is the --config flag, and may be empty.
func LoadHost(file string, env Env, flags []Flag) (Host, error) {
	return loadHost(file, env, flags, false)
}

// LoadCIHost is like [LoadHost], and also reads the variables of a job that ran cora.
// A terminal does not, since a gateway's variables there may be meant for other tools.
func LoadCIHost(file string, env Env, flags []Flag) (Host, error) {
	return loadHost(file, env, flags, true)
}

func loadHost(file string, env Env, flags []Flag, inCI bool) (Host, error) {
	host := newHost()
	if err := host.readFile(file, env); err != nil {
		return Host{}, err
	}
	fileURL, fileKey := host.values["model_url"], host.values["model_key"]
	if inCI && env.Cora() {
		host.readCora(env)
	}
	gatewayURL, gatewayKey := host.values["model_url"], host.values["model_key"]
	host.readAliases(env, slices.Concat(githubAliases, coraGateAliases, dorianAliases))
	if err := host.readEnv(env); err != nil {
		return Host{}, err
	}
	for _, flag := range flags {
		host.values[strings.ReplaceAll(flag.Name, "-", "_")] = value{flag.Value, "--" + flag.Name}
	}

	if err := host.apply(hostSettings); err != nil {
		return Host{}, err
	}
	for _, key := range append(env.Secrets(), fileKey.text) {
		if key != "" && !slices.Contains(host.Secrets, key) {
			host.Secrets = append(host.Secrets, key)
		}
	}
	host.bindKey(fileURL, fileKey)
	host.bindKey(gatewayURL, gatewayKey)
	if err := host.chooseEndpoint(env); err != nil {
		return Host{}, err
	}
	if host.values["model_url"].source == coraGateway && host.Model.Key == "" {
		host.Model.MissingKey = coraKey
	}
	if err := errors.Join(host.completeForge(), host.completeWarrants(env, inCI), host.completeMCP(env, inCI && env.Cora())); err != nil {
		return Host{}, err
	}
	return host, nil
}

func newHost() Host {
	host := Host{values: map[string]value{}}
	host.Publishing = Publishing{Marker: ownMarker, Markers: []string{ownMarker.String(), coraMarker.String()}, Outcomes: ownOutcomes}
	for _, s := range hostSettings {
		host.values[s.key] = value{s.fallback, defaultSource}
	}
	return host
}

// apply parses the values that have been gathered.
func (h *Host) apply(settings []setting) error {
	for _, s := range settings {
		v := h.values[s.key]
		if v.text == "" {
			continue
		}
		if s.secret {
			h.Secrets = append(h.Secrets, v.text)
		}
		if err := s.set(h, v.text); err != nil {
			return h.blame(s.key, err)
		}
	}
	return nil
}

// alias is another tool's name for a setting.
type alias struct{ variable, key string }

func (h *Host) readAliases(env Env, aliases []alias) {
	for _, a := range aliases {
		if text := env[a.variable]; text != "" {
			h.values[a.key] = value{text, a.variable}
		}
	}
}

// blame attributes an error to the place where a setting was given.
func (h *Host) blame(key string, err error) error {
	source := h.values[key].source
	if source == defaultSource {
		source = variableOf(key)
	} else if !strings.HasPrefix(source, "--") && source != strings.ToUpper(source) {
		source += ": " + key
	}
	return &Error{Where: source, Err: err}
}

// FileVariable names the host file.
const FileVariable = "ASSAY_CONFIG"

func (h *Host) readFile(name string, env Env) error {
	if name == "" {
		name = env[FileVariable]
	}
	named := name != ""
	if !named {
		if name = defaultFile(env); name == "" {
			return nil
		}
	}

	content, err := readSmallFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		if !named {
			return nil
		}
		err = fmt.Errorf("no such file; check --config or %s", FileVariable)
	}
	var top table
	if err == nil {
		top, err = parseTOML(content)
	}
	if err == nil {
		err = top.each(func(f field) error { return h.readField(f, name) })
	}
	if err != nil {
		return &Error{Where: name, Err: err}
	}
	return nil
}

func (h *Host) readField(f field, file string) error {
	if _, known := h.values[f.key]; !known {
		if slices.Contains(repoKeys, f.key) {
			return fmt.Errorf("%q belongs in a repository's %s", f.key, RepoFile)
		}
		return unknownKey(f.key, hostKeys())
	}
	text, err := f.joined()
	if text != "" {
		h.values[f.key] = value{text, file}
	}
	return f.blame(err)
}

// defaultFile is empty without an absolute home, since a relative one would lie
// in whatever repository is being reviewed.
func defaultFile(env Env) string {
	for _, dir := range []string{env["XDG_CONFIG_HOME"], env["APPDATA"], filepath.Join(env["HOME"], ".config")} {
		if filepath.IsAbs(dir) {
			return filepath.Join(dir, "assay", "config.toml")
		}
	}
	return ""
}

// readSmallFile reads one byte past the limit, so that the parser can refuse it.
func readSmallFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	return string(content), err
}

const variablePrefix = "ASSAY_"

func variableOf(key string) string { return variablePrefix + strings.ToUpper(key) }

func (h *Host) readEnv(env Env) error {
	known := []string{FileVariable}
	for _, key := range hostKeys() {
		name := variableOf(key)
		known = append(known, name)
		if text := env[name]; text != "" {
			h.values[key] = value{text, name}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !strings.HasPrefix(strings.ToUpper(name), variablePrefix) || slices.Contains(known, name) {
			continue
		}
		// A name far from every setting is likelier a script's own than a slip.
		nearest, distance := Nearest(name, known)
		if distance <= 3 {
			return &Error{Where: name, Err: fmt.Errorf("unknown setting; did you mean %s?", nearest)}
		}
		h.Warnings = append(h.Warnings, fmt.Sprintf("%s is not a setting and has no effect; the nearest is %s", name, nearest))
	}
	return nil
}
