package run

import (
	"bytes"
	"context"
	"encoding/gob"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type fixedJournal []byte

func (j fixedJournal) Load(context.Context) ([]byte, error) { return j, nil }
func (fixedJournal) Save(context.Context, []byte) error     { return nil }

func TestAJournalOfVersion1StillOpens(t *testing.T) {
	stored, err := os.ReadFile("testdata/journal1.gob")
	if err != nil {
		t.Fatal(err)
	}
	r := &pullRequestRun{Request: Request{Journal: fixedJournal(stored)}}
	if err := r.load(t.Context()); err != nil {
		t.Fatal(err)
	}
	if p := r.progress; p.Writes.Check.Name != "Assay" || p.Writes.Plan.Plan.Summary.String() != "No findings." || p.Admitted.Facts.Author.Login != "author" {
		t.Errorf("got %+v", p)
	}
}

func TestANewerJournalIsLeftForANewerMachine(t *testing.T) {
	var stored bytes.Buffer
	if err := gob.NewEncoder(&stored).Encode(progress{Version: journalVersion + 1}); err != nil {
		t.Fatal(err)
	}
	r := &pullRequestRun{Request: Request{Journal: fixedJournal(stored.Bytes())}}
	if err := r.load(t.Context()); err == nil || !Retryable(err) {
		t.Errorf("got %v", err)
	}
}

// Gob passes over a field whose name it does not know, so a rename would lose it in silence.
func TestAJournalKeepsEveryFieldOfVersion1(t *testing.T) {
	listed, err := os.ReadFile("testdata/journal1.fields")
	if err != nil {
		t.Fatal(err)
	}
	fields := storedFields("", reflect.TypeFor[progress]())
	for field := range strings.Lines(string(listed)) {
		if !slices.Contains(fields, field) {
			t.Errorf("a journal no longer has %s", field)
		}
	}
}

func storedFields(path string, t reflect.Type) (fields []string) {
	switch kind := t.Kind(); {
	case kind == reflect.Func:
		return nil
	case t.Implements(reflect.TypeFor[gob.GobEncoder]()):
		return []string{path + " encoded\n"}
	case kind == reflect.Pointer:
		return storedFields(path, t.Elem())
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		return storedFields(path+"[]", t.Elem())
	case kind != reflect.Struct:
		return []string{path + " " + kind.String() + "\n"}
	}
	for field := range t.Fields() {
		if field.IsExported() {
			fields = append(fields, storedFields(path+"."+field.Name, field.Type)...)
		}
	}
	return fields
}
