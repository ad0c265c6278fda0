package config

import (
	"slices"
	"strings"

	"assay/internal/safetext"
	"assay/internal/warrant/recheck"
)

var dorianMarker = safetext.Trusted(recheck.Marker)

var dorianAliases = []alias{
	{"DORIAN_CHECKER_SOURCE", "checker_trust"},
	{"DORIAN_DENY_EXEC", "deny_exec"},
	{"DORIAN_DENY_SHELL", "deny_shell"},
}

// dorianFailOn holds the words that dorian's Action has for fail_on.
var dorianFailOn = map[string]FailOn{"revoked": FailOnBlocker, "degraded": FailOnConcern}

// keepDorianDenials lets either spelling deny, so that neither can lift the other's denial.
func (w *WarrantEnv) keepDorianDenials(env Env) error {
	for variable, denied := range map[string]*bool{"DORIAN_DENY_EXEC": &w.DenyExec, "DORIAN_DENY_SHELL": &w.DenyShell} {
		if env[variable] == "" {
			continue
		}
		on, err := parseBool(env[variable])
		if err != nil {
			return &Error{Where: variable, Err: err}
		}
		*denied = *denied || on
	}
	return nil
}

// looksLikeDorian reports whether a job names no reviewer, and has an input of dorian's.
func (h *Host) looksLikeDorian() bool {
	_, dorianWord := dorianFailOn[strings.ToLower(h.values["fail_on"].text)]
	return h.Model.Name == "" && !h.given("rules_only") && !h.given("warrants_only") &&
		(dorianWord || slices.ContainsFunc(dorianInputs, h.given))
}

var dorianInputs = []string{"checker_trust", "checker_source", "deny_exec", "deny_shell", "base", "install"}

func (e Env) hasDorianInput() bool {
	_, dorianWord := dorianFailOn[strings.ToLower(e[variableOf("fail_on")])]
	return dorianWord || slices.ContainsFunc(dorianInputs, func(key string) bool { return e[variableOf(key)] != "" })
}

func (h *Host) given(key string) bool { return h.values[key].source != defaultSource }

// actAsDorian gives a job that checks only warrants its own comment and check, so that
// it can neither stand in for a review nor overwrite one.
func (h *Host) actAsDorian() {
	h.Warrants.Only, h.Gate.Free = true, true
	h.Publishing.Marker, h.Publishing.Markers = dorianMarker, []string{dorianMarker.String()}
	if !h.given("check_name") {
		h.Publishing.CheckName = "Assay warrants"
	}
}
