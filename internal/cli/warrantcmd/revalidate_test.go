package warrantcmd_test

import "testing"

func TestRechecking(t *testing.T) { runScripts(t, "testdata/recheck", scriptCommands{}) }
