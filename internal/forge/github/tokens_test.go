package github

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestKeptTokensAreRecentAndFew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tokens Tokens
		minted := 0
		get := func(name string, readOnly bool) string {
			got, err := tokens.get(t.Context(), Options{ReadOnly: readOnly}, repository{"octo", name}, func() (signedIn, error) {
				minted++
				return signedIn{token: fmt.Sprint(minted)}, nil
			})
			if err != nil {
				t.Fatal(err)
			}
			return got.token
		}
		got := get("a", false) + get("a", false) + get("a", true) + get("b", false)
		time.Sleep(keptFor)
		if got += get("a", false); got != "11234" || len(tokens.entries) != 1 {
			t.Errorf("got the tokens %s, and %d are kept", got, len(tokens.entries))
		}
		for i := range mostKept + 10 {
			get(fmt.Sprint(i), false)
		}
		if len(tokens.entries) > mostKept {
			t.Errorf("%d are kept", len(tokens.entries))
		}
	})
}
