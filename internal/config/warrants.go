package config

import (
	"slices"
	"strings"
)

// CheckerTrust says which side of a change supplies the claims that are rechecked.
type CheckerTrust string

// The values of checker_trust.
const (
	TrustHead CheckerTrust = "head"
	TrustBase CheckerTrust = "base"
)

// SandboxKind names what confines an executing checker.
type SandboxKind string

// The values of sandbox.
const (
	SandboxAuto       SandboxKind = "auto"
	SandboxBubblewrap SandboxKind = "bubblewrap"
	SandboxLandlock   SandboxKind = "landlock"
	SandboxOff        SandboxKind = "off"
)

// WarrantEnv is what the host says about running checkers, in any command.
type WarrantEnv struct {
	DenyExec, DenyShell bool
	CheckerTrust        CheckerTrust
	Sandbox             SandboxKind
}

// Warrants is what the host says about warrants in a review. Its CheckerTrust is empty
// unless the host chose one.
type Warrants struct {
	WarrantEnv
	// AllowExec lets a terminal's review execute checkers.
	AllowExec bool
	// Only makes a CI job check warrants and nothing else, against Base if that is set.
	Only bool
	Base string
	// Env is where the sandbox looks for toolchains. It is not passed on.
	Env Env
}

var setCheckerTrust = store(oneOf(TrustHead, TrustBase), func(h *Host) *CheckerTrust { return &h.Warrants.CheckerTrust })

var warrantSettings = []setting{
	{
		key: "checker_source", set: setCheckerTrust,
		meaning: "Another name for `checker_trust`.",
	},
	{
		key: "checker_trust", set: setCheckerTrust,
		meaning: "Which side supplies the claims: `head` or `base`. A fork or a stranger always gets `base`. Also `DORIAN_CHECKER_SOURCE`.",
	},
	{
		key: "allow_exec", fallback: "false", set: store(parseBool, func(h *Host) *bool { return &h.Warrants.AllowExec }),
		meaning: "Let `assay review` and the server run tests and shell checkers.",
	},
	{
		key: "deny_exec", fallback: "false", set: store(parseBool, func(h *Host) *bool { return &h.Warrants.DenyExec }),
		meaning: "Run no test or shell checker, in any command. A fork or a stranger never runs one. Also `DORIAN_DENY_EXEC`; either name can deny.",
	},
	{
		key: "deny_shell", fallback: "false", set: store(parseBool, func(h *Host) *bool { return &h.Warrants.DenyShell }),
		meaning: "Run no shell checker. Also `DORIAN_DENY_SHELL`.",
	},
	{
		key: "sandbox", fallback: "auto",
		set:     store(oneOf(SandboxAuto, SandboxBubblewrap, SandboxLandlock, SandboxOff), func(h *Host) *SandboxKind { return &h.Warrants.Sandbox }),
		meaning: "What [confines](sandbox.md) an executing checker: `auto`, `bubblewrap`, `landlock` or `off`.",
	},
	{
		key: "warrants_only", fallback: "false", set: store(parseBool, func(h *Host) *bool { return &h.Warrants.Only }),
		meaning: "Make a CI job check warrants and nothing else. Any input of dorian's implies it in a job with no model.",
	},
	{
		key: "base", set: store(asText, func(h *Host) *string { return &h.Warrants.Base }),
		meaning: "The commit or branch that a job under `warrants_only` compares with. Unset, it is the pull request's target.",
	},
	{
		key: "install", set: func(h *Host, _ string) error {
			h.Warnings = append(h.Warnings, "install has no effect: the commit that the workflow pins in `uses` is the version that runs")
			return nil
		},
		meaning: "dorian's input. It has no effect, and says so: the commit in `uses` is the version that runs.",
	},
}

// completeWarrants settles whether a job checks warrants alone, which only CI can.
func (h *Host) completeWarrants(env Env, inCI bool) error {
	h.Warrants.Env = env
	if h.Warrants.Only = inCI && (h.Warrants.Only || h.looksLikeDorian()); h.Warrants.Only {
		h.actAsDorian()
	} else if h.Warrants.Base != "" {
		h.Warnings = append(h.Warnings, "base has no effect, except in a CI job that checks warrants alone")
	}
	return h.Warrants.keepDorianDenials(env)
}

// LoadWarrantEnv reads the settings of `assay warrant`, which a wrong setting of a model's
// does not stop. With an error, it denies everything.
func LoadWarrantEnv(env Env) (WarrantEnv, error) {
	host := newHost()
	err := host.readFile("", env)
	if err == nil {
		host.readAliases(env, dorianAliases)
		err = host.readEnv(env)
	}
	if err == nil {
		err = host.apply(warrantSettings)
	}
	w := host.Warrants.WarrantEnv
	if err == nil {
		err = w.keepDorianDenials(env)
	}
	if err != nil {
		return WarrantEnv{DenyExec: true, DenyShell: true, CheckerTrust: TrustBase}, err
	}
	if w.CheckerTrust == "" {
		w.CheckerTrust = TrustHead
	}
	return w, nil
}

// Secrets lists the credentials in the environment, whichever settings come to use them.
func (e Env) Secrets() (secrets []string) {
	names := []string{coraKey, "CORA_GH_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"}
	for _, a := range instanceAliases {
		if strings.HasSuffix(a.variable, "_TOKEN") {
			names = append(names, a.variable)
		}
	}
	for _, v := range vendors {
		names = append(names, v.keyVariable())
	}
	for _, s := range hostSettings {
		if s.secret {
			names = append(names, variableOf(s.key))
		}
	}
	for _, name := range names {
		if e[name] != "" && !slices.Contains(secrets, e[name]) {
			secrets = append(secrets, e[name])
		}
	}
	return append(secrets, theirSecrets(e)...)
}
