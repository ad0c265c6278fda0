package page

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"hash/maphash"
	"log/slog"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"
)

// leastTokenLength is that of the shortest token that turns the page on.
const leastTokenLength = 16

const (
	// After freeGuesses wrong tokens, a lane has one more for each guessInterval.
	freeGuesses   = 10
	guessInterval = 6 * time.Second
	// All addresses share these lanes, which bounds both memory and the guesses of many machines together.
	lanes = 256
	// knownCookie earns a browser that has signed in a lane that strangers cannot fill, and nothing else.
	// Behind a proxy, everyone has one address.
	knownCookie = "assay_known"
)

// door checks the token, as the password of HTTP Basic.
type door struct {
	token func() string
	log   *slog.Logger
	now   func() time.Time
	seed  maphash.Seed
	// known is random. If it came from the token, it would be a way to guess without being slowed.
	known     string
	warnShort sync.Once

	mu sync.Mutex
	// clear is when each lane's wrong guesses will all have been forgiven.
	clear [lanes + 1]time.Time
}

func newDoor(token func() string, log *slog.Logger) *door {
	return &door{token: token, log: log, now: time.Now, seed: maphash.MakeSeed(), known: rand.Text()}
}

// admits has answered the request if it returns false.
func (d *door) admits(w http.ResponseWriter, r *http.Request) bool {
	token := d.token()
	if len(token) < leastTokenLength {
		if token != "" {
			d.warnShort.Do(func() { d.log.Error("the admin page is off, since its token is too short", "least", leastTokenLength) })
		}
		http.NotFound(w, r)
		return false
	}
	if _, guess, offered := r.BasicAuth(); offered {
		switch right, wait := d.try(d.laneOf(r), guess, token); {
		case right:
			http.SetCookie(w, &http.Cookie{Name: knownCookie, Value: d.known, Path: root, HttpOnly: true, SameSite: http.SameSiteLaxMode})
			return true
		case wait > 0:
			w.Header().Set("Retry-After", strconv.Itoa(int((wait+time.Second-1)/time.Second)))
			http.Error(w, "Too many wrong tokens. Try again in a few seconds.", http.StatusTooManyRequests)
			return false
		default:
			d.log.Warn("a wrong admin token was tried", "from", r.RemoteAddr)
		}
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="Assay", charset="UTF-8"`)
	http.Error(w, "Sign in with any user name, and the admin token as the password.", http.StatusUnauthorized)
	return false
}

// try does not look at a guess in a full lane: to admit a right one there would slow nobody.
func (d *door) try(lane uint64, guess, token string) (right bool, wait time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.now()
	owed := max(d.clear[lane].Sub(now), 0)
	if wait = owed - (freeGuesses-1)*guessInterval; wait > 0 {
		return false, wait
	}
	if same(guess, token) {
		return true, 0
	}
	d.clear[lane] = now.Add(owed + guessInterval)
	return false, 0
}

// laneOf believes no forwarding header, and takes an IPv6 network as one address.
func (d *door) laneOf(r *http.Request) uint64 {
	if cookie, err := r.Cookie(knownCookie); err == nil && same(cookie.Value, d.known) {
		return lanes
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // Peers without an address share a lane.
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return maphash.String(d.seed, network.String()) % lanes
}

// same takes a time that tells neither the secret's bytes nor its length.
func same(guess, secret string) bool {
	a, b := sha256.Sum256([]byte(guess)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
