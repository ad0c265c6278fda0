package state

import (
	"fmt"
	"os"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"assay/internal/report"
	"assay/internal/safetext"
)

func TestAnOfferOpensOnlyAsItWasSealed(t *testing.T) {
	key := NewKey("secret", "octo/demo")
	want := Offer{Version: 1, ID: "id", Head: "head", Patch: report.Patch{Edits: []report.Edit{{Path: "a", Old: "b", New: "c"}}}}
	sealed, err := key.SealOffer(7, safetext.CodeBlock("diff", "-b\n+c"), want)
	body := sealed.String()
	if got, valid := key.OpenOffer(7, body); err != nil || !valid || !reflect.DeepEqual(got, want) {
		t.Fatalf("%+v, %v, %v", got, valid, err)
	}
	for number, other := range map[int]Key{8: key, 7: NewKey("secret", "octo/other")} {
		if _, valid := other.OpenOffer(number, body); valid {
			t.Errorf("a copy opened on %d", number)
		}
	}
	if _, err := (Key{}).SealOffer(7, safetext.Markdown{}, want); err == nil {
		t.Error("an offer was sealed with no key")
	}
	if _, valid := key.OpenOffer(7, body+"\n\nThe diff above is stale."); valid {
		t.Error("text can be added to an offer")
	}

	rapid.Check(t, func(t *rapid.T) {
		start := rapid.IntRange(0, len(body)).Draw(t, "start")
		end := rapid.IntRange(start, min(start+3, len(body))).Draw(t, "end")
		edited := body[:start] + rapid.StringMatching(`[ -~]{0,3}`).Draw(t, "text") + body[end:]
		if _, valid := key.OpenOffer(7, edited); valid != (edited == body) {
			t.Fatalf("valid is %v for %q", valid, edited)
		}
	})
}

func TestAnOfferOfVersion1StillOpens(t *testing.T) {
	body, err := os.ReadFile("testdata/offer1.md")
	if err != nil {
		t.Fatal(err)
	}
	o, valid := NewKey("secret", "octo/demo").OpenOffer(7, string(body))
	if got := fmt.Sprintln(o.ID, o.Head, o.Command, o.SkipCI, o.Patch.Title, o.Patch.Edits[0].Path, o.Patch.Edits[0].Old, o.Patch.Edits[0].New); !valid || got != "0123 abc update_changelog true Use b a.txt a b\n" {
		t.Errorf("got %s", got)
	}
}
