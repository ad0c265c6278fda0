package config

import (
	"errors"
	"testing"
)

func TestWarrantVariables(t *testing.T) {
	for _, c := range []struct {
		env  Env
		want WarrantEnv
	}{
		{Env{}, WarrantEnv{false, false, TrustHead, SandboxAuto}},
		{Env{"DORIAN_DENY_EXEC": "YES", "ASSAY_DENY_EXEC": "false"}, WarrantEnv{true, false, TrustHead, SandboxAuto}},
		{Env{"DORIAN_DENY_SHELL": "0", "ASSAY_DENY_SHELL": "on"}, WarrantEnv{false, true, TrustHead, SandboxAuto}},
		{Env{"DORIAN_CHECKER_SOURCE": "Base", "ASSAY_SANDBOX": "OFF"}, WarrantEnv{false, false, TrustBase, SandboxOff}},
		{Env{"DORIAN_CHECKER_SOURCE": "head", "ASSAY_CHECKER_TRUST": "base"}, WarrantEnv{false, false, TrustBase, SandboxAuto}},
	} {
		if got, err := LoadWarrantEnv(c.env); err != nil || got != c.want {
			t.Errorf("%v gives %+v, %v; want %+v", c.env, got, err, c.want)
		}
	}
}

func TestAMistypedWarrantVariableNeverAllows(t *testing.T) {
	for _, name := range []string{
		"DORIAN_DENY_EXEC", "ASSAY_DENY_EXEC", "DORIAN_DENY_SHELL", "ASSAY_DENY_SHELL",
		"DORIAN_CHECKER_SOURCE", "ASSAY_CHECKER_TRUST", "ASSAY_SANDBOX",
	} {
		got, err := LoadWarrantEnv(Env{name: "ture"})
		if wrong, ok := errors.AsType[*Error](err); !ok || wrong.Where != name || !got.DenyExec {
			t.Errorf("%s=ture gives %+v, %v", name, got, err)
		}
	}
}
