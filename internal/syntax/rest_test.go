package syntax

import "testing"

func TestARestingParserHoldsNothingAndStillWorks(t *testing.T) {
	p := newParser(t)
	mustParse(t, p, "before")
	child := p.child
	if p.Rest(); !child.hasEnded() || p.cache.used != 0 {
		t.Errorf("the child has ended: %t; %d bytes are kept", child.hasEnded(), p.cache.used)
	}
	mustParse(t, p, "after")
}
