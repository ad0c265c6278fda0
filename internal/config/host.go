// Package config reads settings, and is the only package that knows how they are
// spelt. The host's and the repository's are separate types, so a repository
// cannot reach what only the host may set.
package config

import (
	"cmp"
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
	Gitea      Instance
	GitLab     Instance
	Gate       trust.Policy
	Publishing Publishing
	Warrants   Warrants
	MCP        MCP
	Context    Context
	Server     Server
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

	// forge is the one that the run is on. authors, owners and siblings are those of all forges.
	forge                     ForgeName
	authors, owners, siblings accounts

	values       map[string]value
	files        map[string]secretFile
	ceilings     []SharedCeiling
	settingsRepo string
	prAgent      prAgentHost
	// defaults lie under a repository's options, and layers over them.
	defaults []choice
	layers   []layer
	// notes join those of the repository in [Settings.Notes].
	notes []string
	// fileOptions are checked only by the commands that use them.
	fileOptions []choice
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

// Flag is a setting given on the command line, such as "fail-on", or PR-Agent's "config.model".
type Flag struct{ Name, Value string }

// LoadHost reads the host's settings. Flags outrank variables, which outrank the
// host file. file is the --config flag, and may be empty.
func LoadHost(file string, env Env, flags []Flag) (Host, error) {
	return loadHost(file, env, flags, inTerminal)
}

// LoadCIHost is like [LoadHost], and also reads the variables of a job that ran cora.
// A terminal does not, since a gateway's variables there may be meant for other tools.
func LoadCIHost(file string, env Env, flags []Flag) (Host, error) {
	return loadHost(file, env, flags, inJob)
}

// entry is the way in that settings are read for.
type entry int

const (
	inTerminal entry = iota
	inJob
	onServer
)

func loadHost(file string, env Env, flags []Flag, at entry) (Host, error) {
	host, inCI := newHost(), at == inJob
	if err := cmp.Or(host.readFile(file, env), host.readSecretFiles()); err != nil {
		return Host{}, err
	}
	fileURL, fileKey := host.values["model_url"], host.values["model_key"]
	vs, inFile := variables{env, env.theirs()}, maps.Clone(host.values)
	host.readAliases(env, instanceAliases)
	switch {
	case env.inGiteaJob(): // Its runner puts Gitea's address and token under GitHub's names.
		host.readTheirSettings(vs.theirs)
	case inCI: // A runner's word about its GitHub outranks PR-Agent's variables. A terminal's may be about another server.
		host.readTheirSettings(vs.theirs)
		host.readAliases(env, githubAliases)
	default:
		host.readAliases(env, githubAliases)
		host.readTheirSettings(vs.theirs)
	}
	if inCI && env.Cora() {
		host.readCora(env)
	}
	gatewayURL, gatewayKey := host.values["model_url"], host.values["model_key"]
	host.readAliases(env, slices.Concat(coraGateAliases, dorianAliases))
	if err := cmp.Or(host.readEnv(env), host.readSecretFiles()); err != nil {
		return Host{}, err
	}
	theirFlags := host.readFlags(flags)
	if err := host.readOptions(vs, theirFlags); err != nil {
		return Host{}, err
	}
	if at != inTerminal {
		host.useTheirDefaultModel(env)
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
	if err := host.chooseEndpoint(vs); err != nil {
		return Host{}, err
	}
	if host.values["model_url"].source == coraGateway && host.Model.Key == "" {
		host.Model.MissingKey = coraKey
	}
	host.completeServer(env)
	host.completeInstances(vs, inFile)
	host.warnOfUnknownForges()
	if err := errors.Join(host.completeForge(), host.completeLedger(), host.completeWarrants(env, inCI), host.completeMCP(env, inCI && env.Cora())); err != nil {
		return Host{}, err
	}
	return host.On(host.Forge()), nil
}

// readFlags applies the flags that are the host's settings, and returns all that are in PR-Agent's words.
func (h *Host) readFlags(flags []Flag) theirs {
	t := theirs{}
	for _, flag := range flags {
		if !strings.Contains(flag.Name, ".") && !strings.Contains(flag.Name, "__") {
			h.values[strings.ReplaceAll(flag.Name, "-", "_")] = value{flag.Value, "--" + flag.Name}
			continue
		}
		key := cmp.Or(theirKey(flag.Name), "unknown."+flag.Name)
		t[key] = choice{field{key, looseValue(flag.Value)}, "--" + flag.Name}
		h.readTheirSettings(theirs{key: t[key]})
		h.Secrets = append(h.Secrets, theirSecrets(map[string]string{flag.Name: flag.Value})...)
	}
	return t
}

// readOptions layers the host's options as its settings are: the file, PR-Agent's variables,
// Assay's, then flags. It adds the flags to vs.
func (h *Host) readOptions(vs variables, flags theirs) error {
	file, own := layer{source: "the host file"}, layer{source: "the host's variables"}
	for _, c := range h.fileOptions {
		if err := file.chooseOwn(c.field, c.source); err != nil {
			return &Error{Where: c.source, Err: err}
		}
	}
	for _, o := range optionTable {
		if name := variableOf(o.key); vs.env[name] != "" {
			if err := own.choose(field{o.key, looseValue(vs.env[name])}, name); err != nil {
				return &Error{Where: name, Err: err}
			}
		}
	}
	theirVariables, variableErr := vs.layer("PR-Agent's variables")
	theirFlags, flagErr := flags.layer("the command line")
	theirVariables.theirs = true
	h.layers = []layer{file, theirVariables, own, theirFlags}
	maps.Copy(vs.theirs, flags)
	return cmp.Or(variableErr, flagErr, h.readTheirSwitches(vs.theirs))
}

func newHost() Host {
	host := Host{values: map[string]value{}, files: map[string]secretFile{}}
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

func (e Env) without(aliases []alias) Env {
	rest := maps.Clone(e)
	for _, a := range aliases {
		delete(rest, a.variable)
	}
	return rest
}

// blame attributes an error to the place where a setting was given.
func (h *Host) blame(key string, err error) error {
	source := h.values[key].source
	if source == defaultSource {
		source = variableOf(key)
	} else if !strings.HasPrefix(source, "--") && source != strings.ToUpper(source) && !h.setByTheirs(key) {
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
		if slices.Contains(optionNames(""), f.key) {
			h.fileOptions = append(h.fileOptions, choice{f, file})
			return nil
		}
		if slices.Contains(repoKeys, f.key) {
			return fmt.Errorf("%q belongs in a repository's %s", f.key, RepoFile)
		}
		return unknownKey(f.key, append(hostKeys(), optionNames("")...))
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

func variableOf(key string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

func (h *Host) readEnv(env Env) error {
	known := []string{FileVariable}
	for _, key := range hostKeys() {
		name := variableOf(key)
		known = append(known, name)
		if text := env[name]; text != "" {
			h.values[key] = value{text, name}
		}
	}
	for _, o := range optionTable {
		known = append(known, variableOf(o.key))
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
