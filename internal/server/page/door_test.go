package page

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// porch is a door with a clock that stands still.
type porch struct {
	*testing.T
	door  *door
	token string
	now   time.Time
	log   strings.Builder
}

func newPorch(t *testing.T) *porch {
	p := &porch{T: t, token: token, now: time.Unix(1e9, 0)}
	p.door = newDoor(func() string { return p.token }, slog.New(slog.NewTextHandler(&p.log, nil)))
	p.door.now = func() time.Time { return p.now }
	return p
}

func (p *porch) from(address string) *http.Request {
	r := httptest.NewRequestWithContext(p.Context(), http.MethodGet, root, nil)
	r.RemoteAddr = address
	return r
}

func (p *porch) knock(r *http.Request, password string, want int) http.Header {
	p.Helper()
	r.SetBasicAuth("", password)
	w := httptest.NewRecorder()
	if admitted := p.door.admits(w, r); w.Code != want || admitted != (want == http.StatusOK) {
		p.Fatalf("%q gave %d and %t, want %d", password, w.Code, admitted, want)
	}
	return w.Header()
}

func TestOnlyTheCurrentTokenOpens(t *testing.T) {
	p := newPorch(t)
	r := p.from("127.0.0.1:1")
	for _, wrong := range []string{"", token[1:], token + " ", strings.ToUpper(token)} {
		if challenge := p.knock(r, wrong, 401).Get("WWW-Authenticate"); !strings.HasPrefix(challenge, "Basic ") {
			t.Errorf("the challenge is %q", challenge)
		}
	}
	p.knock(r, token, 200)
	p.token = "rotated:with a colon"
	p.knock(r, token, 401)
	p.knock(r, p.token, 200)
	for _, p.token = range []string{"", token[:leastTokenLength-1]} {
		p.knock(r, p.token, 404)
	}
	if log := strings.ToLower(p.log.String()); strings.Contains(log, token[2:10]) || !strings.Contains(log, "too short") || !strings.Contains(log, "wrong admin token") {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestGuessingIsSlowed(t *testing.T) {
	p := newPorch(t)
	cookie, err := http.ParseSetCookie(p.knock(p.from("[::1]:1"), token, 200).Get("Set-Cookie"))
	must(t, err)
	// Neither a new port, nor a new address in one IPv6 network, nor a header gives more guesses.
	guesses := 0
	stranger := func() *http.Request {
		guesses++
		r := p.from(fmt.Sprintf("[::%d]:%[1]d", guesses))
		r.Header.Set("X-Forwarded-For", fmt.Sprint("127.0.0.", guesses))
		r.AddCookie(&http.Cookie{Name: knownCookie, Value: "guessed"})
		return r
	}
	for range freeGuesses {
		p.knock(stranger(), "wrong", 401)
	}
	p.knock(stranger(), "wrong", 429)
	if wait := p.knock(stranger(), token, 429).Get("Retry-After"); wait != "6" {
		t.Errorf("Retry-After is %q", wait)
	}

	known, elsewhere := p.from("[::1]:1"), p.from("127.0.0.1:1")
	known.AddCookie(cookie)
	p.knock(known, token, 200)
	p.knock(known, "wrong", 401)
	for i := 2; p.door.laneOf(elsewhere) == p.door.laneOf(stranger()) && i < 10; i++ {
		elsewhere = p.from(fmt.Sprintf("127.0.0.%d:1", i))
	}
	p.knock(elsewhere, token, 200)

	p.now = p.now.Add(guessInterval)
	p.knock(stranger(), token, 200)
	p.knock(stranger(), "wrong", 401)
	p.knock(stranger(), "wrong", 429)
}
