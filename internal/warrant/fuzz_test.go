package warrant

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// FuzzFiles tries a text as each of the three files. A sidecar's id is put right first, or
// nothing behind that check would be reached.
func FuzzFiles(f *testing.F) {
	sample, err := os.ReadFile("testdata/v0.1.sidecar")
	if err != nil {
		f.Fatal(err)
	}
	w, err := Parse(string(sample))
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{string(sample), typedClaims, string(ReadSet{Entries: w.ReadSet}.Marshal())} {
		f.Add(strings.Join(strings.Fields(seed), " "))
	}
	f.Fuzz(func(t *testing.T, content string) {
		wantStable(t, content, ParseClaims, MarshalClaims)
		wantStable(t, content, ParseReadSet, ReadSet.Marshal)
		var file sidecar
		if decode(content, sidecarSchema, &file, false) != nil {
			return
		}
		if !json.Valid([]byte(strings.TrimPrefix(content, "\ufeff"))) {
			t.Fatalf("%q is not JSON", content)
		}
		id := file.warrant.ComputeID()
		if _, err := Parse(content); (err == nil) != (id == file.warrant.ID) {
			t.Fatalf("the id is %s, the hash %s, and the error %v", file.warrant.ID, id, err)
		}
		file.warrant.ID = id
		if !wantStable(t, string(file.warrant.Marshal()), Parse, (*Warrant).Marshal) {
			t.Fatalf("once sealed, it does not open:\n%s", file.warrant.Marshal())
		}
		for _, claim := range file.warrant.Claims {
			for i, spec := range claim.Specs(&file.warrant) {
				if claim.Checkers[i].Watches(file.warrant.Artifact.URI); spec.Timeout < 0 {
					t.Fatalf("a timeout of %v", spec.Timeout)
				}
			}
		}
	})
}

// wantStable checks that whatever is read is written as JSON that reads back the same.
func wantStable[T any](t *testing.T, content string, parse func(string) (T, error), marshal func(T) []byte) (parsed bool) {
	t.Helper()
	first, err := parse(content)
	if err != nil {
		return false
	}
	written := marshal(first)
	second, err := parse(string(written))
	if err != nil || !json.Valid(written) || !bytes.Equal(marshal(second), written) {
		t.Fatalf("%q is written as %q, which reads differently: %v", content, written, err)
	}
	return true
}
