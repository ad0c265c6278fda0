package queue

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"assay/internal/forge"
)

var sample = Delivery{Forge: "github", ID: "72d3162e-cc78-11e3-81ab-4c9367dc0958", Member: true, Event: forge.Event{
	Kind: forge.Commented, Name: "pull_request_review_comment.created", Action: forge.Pushed, Repo: "Acme/Shop", Number: 7,
	Sender: forge.User{Login: "octocat", Person: true, Association: "MEMBER"}, Privileged: true,
	Head: "6dcb09b5", Base: "0d1a26e6", Source: forge.Branch{Repo: "octocat/shop", Name: "fix"}, Fork: true, Label: "safe to review",
	Comment: 1<<53 + 1, ReplyTo: 41, Body: "/ask why\x00?", At: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
	On: forge.Place{Path: "a/b.go", Commit: "c3d0be41", Removed: true, Line: 3, EndLine: 5},
}}

func TestTheFirstVersionOfARecordIsStillRead(t *testing.T) {
	frozen, err := os.ReadFile("testdata/delivery-1.json")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := decode(string(frozen)); err != nil || got != sample {
		t.Errorf("read %+v: %v", got, err)
	}
	if _, err := decode(strings.Replace(string(frozen), `"version":1`, `"version":2`, 1)); err == nil {
		t.Error("read a later version")
	}
}

func TestARecordKeepsEveryFieldOfAnEvent(t *testing.T) {
	sample := sample
	sample.Event.HeadLater = true // The frozen record is older than this field.
	for field, value := range reflect.ValueOf(sample.Event).Fields() {
		if value.IsZero() {
			t.Errorf("add %s to the record and to the sample", field.Name)
		}
	}
	text, _ := encode(sample)
	if got, err := decode(text); err != nil || got != sample {
		t.Errorf("read %+v: %v", got, err)
	}
}
