package config

// CheckerTrust says which side of a change supplies the claims that are rechecked.
type CheckerTrust string

// The values of ASSAY_CHECKER_TRUST.
const (
	TrustHead CheckerTrust = "head"
	TrustBase CheckerTrust = "base"
)

// SandboxKind names what confines an executing checker.
type SandboxKind string

// The values of ASSAY_SANDBOX.
const (
	SandboxAuto       SandboxKind = "auto"
	SandboxBubblewrap SandboxKind = "bubblewrap"
	SandboxLandlock   SandboxKind = "landlock"
	SandboxOff        SandboxKind = "off"
)

// WarrantEnv is what the environment says about running checkers.
type WarrantEnv struct {
	DenyExec, DenyShell bool
	CheckerTrust        CheckerTrust
	Sandbox             SandboxKind
}

// LoadWarrantEnv reads Assay's variables and dorian's. Either spelling can deny, and
// neither can lift the other's denial. For the rest, Assay's outranks dorian's.
func LoadWarrantEnv(env Env) (WarrantEnv, error) {
	w := WarrantEnv{CheckerTrust: TrustHead, Sandbox: SandboxAuto}
	deny := func(denied *bool) func(string) error {
		return func(text string) error {
			on, err := parseBool(text)
			*denied = *denied || on
			return err
		}
	}
	trust := func(text string) (err error) {
		w.CheckerTrust, err = OneOf(text, TrustHead, TrustBase)
		return err
	}
	sandbox := func(text string) (err error) {
		w.Sandbox, err = OneOf(text, SandboxAuto, SandboxBubblewrap, SandboxLandlock, SandboxOff)
		return err
	}
	for _, variable := range []struct {
		name string
		set  func(string) error
	}{
		{"DORIAN_DENY_EXEC", deny(&w.DenyExec)}, {"ASSAY_DENY_EXEC", deny(&w.DenyExec)},
		{"DORIAN_DENY_SHELL", deny(&w.DenyShell)}, {"ASSAY_DENY_SHELL", deny(&w.DenyShell)},
		{"DORIAN_CHECKER_SOURCE", trust}, {"ASSAY_CHECKER_TRUST", trust},
		{"ASSAY_SANDBOX", sandbox},
	} {
		if text := env[variable.name]; text != "" {
			if err := variable.set(text); err != nil {
				return WarrantEnv{DenyExec: true, DenyShell: true, CheckerTrust: TrustBase}, &Error{Where: variable.name, Err: err}
			}
		}
	}
	return w, nil
}

// Secrets lists the credentials in the environment, for a command that loads no settings.
func (e Env) Secrets() (secrets []string) {
	names := []string{openAI.keyVariable, anthropic.keyVariable, coraKey, "GITHUB_TOKEN", "GH_TOKEN"}
	for _, s := range hostSettings {
		if s.secret {
			names = append(names, variableOf(s.key))
		}
	}
	for _, name := range names {
		if e[name] != "" {
			secrets = append(secrets, e[name])
		}
	}
	return secrets
}
