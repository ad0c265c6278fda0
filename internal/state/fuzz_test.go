package state

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"assay/internal/report"
	"assay/internal/safetext"
)

// FuzzStored tries a text as an edit to a sealed comment, and then, under a good signature,
// as a state, a memory and an offer.
func FuzzStored(f *testing.F) {
	remembering := sample
	remembering.Memory = Memory{Summary: "s", Read: []Reading{{1, []byte("12345678")}}, Findings: []Finding{{Finding: report.Finding{Path: "a", Line: 1}, Standing: Fixed}}}
	offer := Offer{Version: offerVersion, ID: "id", Head: "head", Patch: report.Patch{Edits: []report.Edit{{Path: "a", Old: "b", New: "c"}}}}
	for i, value := range []any{sample, remembering.Memory, offer} {
		encoded, _ := json.Marshal(value)
		f.Add(string(encoded), uint16(i*40), uint8(i))
	}
	f.Add("<!-- assay:state ", uint16(0), uint8(0))
	// Removing a marker must form neither another nor a workflow command.
	f.Add("<!-- assay:st<!-- assay:memory -->ate -->", uint16(0), uint8(0))
	f.Add("#<!-- assay:memory -->#[error]x\n:<!-- assay:state -->:error::x\n", uint16(0), uint8(0))
	sealedState, _ := key.Seal(7, remembering)
	sealedOffer, _ := key.SealOffer(7, safetext.CodeBlock("diff", "-b\n+c"), offer)

	f.Fuzz(func(t *testing.T, text string, at uint16, length uint8) {
		edit := func(sealed safetext.Markdown) string {
			body := sealed.String()
			start := int(at) % (len(body) + 1)
			return body[:start] + text + body[min(start+int(length), len(body)):]
		}
		if got, err := key.Open(7, edit(sealedState)); err == nil && !reflect.DeepEqual(got, remembering) {
			t.Fatalf("an edit made the state %+v", got)
		}
		if _, valid := key.OpenOffer(7, edit(sealedOffer)); valid && strings.TrimRight(edit(sealedOffer), "\n") != sealedOffer.String() {
			t.Fatalf("an edited offer opens: %q", edit(sealedOffer))
		}
		resealed := safetext.Join(Unsealed(edit(sealedState)), sealedState).String()
		if got, err := key.Open(7, resealed); err != nil || !reflect.DeepEqual(got, remembering) || safetext.Terminal(resealed) != resealed {
			t.Fatalf("sealing an edited comment again gives %+v, %v: %q", got, err, resealed)
		}

		if got, err := key.Open(7, signedState([]byte(text))); err == nil {
			wantStateKept(t, got)
		}
		sum := sha256.Sum256([]byte(text))
		encoded, _ := json.Marshal(signed{sample, sum[:]})
		if got, err := key.Open(7, safetext.Marker(memoryMarker, []byte(text)).String()+signedState(encoded)); err == nil {
			wantStateKept(t, got)
		}
		if s := sample; json.Unmarshal([]byte(text), &s.Memory) == nil && s.Memory.Fits() {
			wantStateKept(t, s)
		}
		body := "a\n\n" + safetext.Marker(offerMarker, append(key.signOffer(7, "a", []byte(text)), text...)).String()
		if got, valid := key.OpenOffer(7, body); valid {
			sealed, err := key.SealOffer(7, safetext.Join(safetext.Trusted("a"), safetext.CodeBlock("diff", text)), got)
			if again, valid := key.OpenOffer(7, sealed.String()); err != nil || !valid || !sameJSON(again, got) {
				t.Fatalf("the offer %+v came back as %+v, %v", got, again, err)
			}
		}
	})
}

func signedState(encoded []byte) string {
	return safetext.Marker(markerName, append(key.sign(7, encoded), encoded...)).String()
}

func wantStateKept(t *testing.T, s State) {
	t.Helper()
	if got, err := key.Open(7, seal(t, s)); err != nil || !sameJSON(got, s) || !sameJSON(got.Memory, s.Memory) {
		t.Fatalf("%+v came back as %+v, %v", s, got, err)
	}
}

// sameJSON takes an empty list for an absent one, as the formats do.
func sameJSON[T any](a, b T) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
