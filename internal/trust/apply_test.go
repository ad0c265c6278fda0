package trust

import (
	"slices"
	"testing"
)

func TestCodeIsWrittenOnlyWhenEveryConditionHolds(t *testing.T) {
	granted := 0
	for _, requester := range []Account{privateMember, member, triager, unknown, bot} {
		for bits := range 1 << 11 {
			bit := func(n int) bool { return bits>>n&1 == 1 }
			pick := func(n int, yes, no string) string { return map[bool]string{true: yes, false: no}[bit(n)] }
			f := Facts{
				Trigger: map[bool]Trigger{true: Commanded, false: Automatic}[bit(0)], Head: head, EventHead: head, Author: privateMember, Requester: requester,
				Open: bit(1), SameRepo: bit(2), Applying: bit(3),
				Application: Application{ID: pick(4, "id", ""), Head: pick(5, pick(6, head, other), ""), SparesDefault: bit(7), Unapplied: bit(8), Unused: bit(9)},
			}
			d := Decide(Policy{Off: bit(10)}, f)
			want := requester == privateMember && bits&(1<<10-1) == 1<<10-1
			if d.Grant.Allows(WriteCode) != want || (d.Outcome == Apply) != want || f.Applying && d.Grant.Allows(Spend) || d.Outcome == Reply && d.Remedy == "" {
				t.Fatalf("%+v gave %+v", f, d)
			}
			if want && slices.Equal(d.Grant.Names(), []string{"write-code", "answer"}) && d.Grant.Head() == head {
				granted++
			}
		}
	}
	if granted != 2 {
		t.Errorf("%d exact grants, not one with the gate on and one with it off", granted)
	}
}
