package syntax

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

// roles are what a test may start this binary as, named by its one argument.
var roles = map[string]func(){}

func TestMain(m *testing.M) {
	ServeIfChild()
	if role := roles[os.Args[len(os.Args)-1]]; role != nil {
		role()
		return
	}
	m.Run()
}

func newParser(t testing.TB) *Parser {
	p := NewParser()
	p.patience = time.Hour
	t.Cleanup(p.Close)
	return p
}

// mustParse outlines a file that no other call has, so the child must answer.
func mustParse(t testing.TB, p *Parser, name string) {
	t.Helper()
	outline, err := p.Outline(t.Context(), Python, "def "+name+"(): pass\n")
	if err != nil || len(outline.Find(name)) != 1 {
		t.Errorf("%s: %v, %v", name, outline, err)
	}
}

func TestOneChildServesEveryCaller(t *testing.T) {
	p := newParser(t)
	if p.child != nil {
		t.Fatal("a child started before it was needed")
	}
	mustParse(t, p, "first")
	first := p.child
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() { mustParse(t, p, fmt.Sprint("f", i%10)) })
	}
	callers.Wait()
	if p.child != first {
		t.Error("the child was not reused")
	}
	p.Close()
	if _, err := p.Outline(t.Context(), Go, "package p"); !errors.Is(err, errClosed) || !first.hasEnded() {
		t.Errorf("after Close: %v, ended %v", err, first.hasEnded())
	}
}

func TestParsersTakeTurnsAtAFewChildren(t *testing.T) {
	for range cap(children) - 1 {
		children <- struct{}{}
		defer func() { <-children }()
	}
	first, second := newParser(t), newParser(t)
	mustParse(t, first, "holds")
	held := first.child
	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := second.Outline(brief, Go, "package p"); !errors.Is(err, context.DeadlineExceeded) || second.child != nil {
		t.Errorf("with every place taken: %v", err)
	}

	first.patience, second.patience = 10*time.Millisecond, 10*time.Millisecond
	mustParse(t, first, "rests")
	if mustParse(t, second, "follows"); !held.hasEnded() {
		t.Error("the idle child is still running")
	}
	mustParse(t, first, "resumes")
}

func TestAChildThatDiedIdleCostsNoFile(t *testing.T) {
	p := newParser(t)
	mustParse(t, p, "before")
	if err := p.child.process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-p.child.ended
	mustParse(t, p, "after")
}

func TestLimitsConcernOneFile(t *testing.T) {
	p := newParser(t)
	p.timeout = time.Hour
	for want, file := range map[string]content{
		"4 MiB":           {Go, strings.Repeat(" ", MaxBytes+1)},
		"nesting":         {JavaScript, strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000)},
		"qualified names": {Java, "class " + strings.Repeat("A", 100_000) + "{" + strings.Repeat("int a;", 1000) + "}"},
		"NUL":             {C, "int\x00"},
		"is not Go":       {Unknown, "text"},
	} {
		if _, err := p.Outline(t.Context(), file.language, file.text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		mustParse(t, p, "after"+fmt.Sprint(len(file.text)))
	}
}

func TestACancelledCallerStopsWaiting(t *testing.T) {
	p := newParser(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	p.turn <- struct{}{}
	_, err := p.Outline(ctx, Go, "package p")
	<-p.turn
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestTheCacheGoesByContentAndIsBounded(t *testing.T) {
	p := newParser(t)
	p.cache = newCache(20_000)
	get := func(language Language, text string) *Outline {
		outline, err := p.Outline(t.Context(), language, text)
		if err != nil {
			t.Fatal(err)
		}
		return outline
	}
	first := get(Python, "x = 1")
	if get(Python, "x = 1") != first || get(Ruby, "x = 1") == first {
		t.Error("the cache does not go by language and text")
	}
	for i := range 50 {
		get(Python, fmt.Sprint("y = ", i))
	}
	if p.cache.used > p.cache.limit || get(Python, "x = 1") == first {
		t.Errorf("the cache holds %d bytes", p.cache.used)
	}

	stale := content{Python, "z = 1"}
	p.cache.add(stale, outcome{err: ErrLimit, at: time.Now().Add(-errorLife)})
	get(stale.language, stale.text)
}

func BenchmarkOutline(b *testing.B) {
	text, err := os.ReadFile("outliner.go")
	if err != nil {
		b.Fatal(err)
	}
	p := newParser(b)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := p.outline(b.Context(), Go, string(text)); err != nil {
			b.Fatal(err)
		}
	}
}
