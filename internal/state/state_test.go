package state

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"assay/internal/safetext"
)

var (
	key    = NewKey("a secret of the host's", "owner/repo")
	noon   = time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC)
	sample = State{
		Version: 1, Author: "someone", Last: Review{Head: "abc", Target: "main", Approved: noon, Complete: true},
		Runs: []Run{{ID: "1", At: noon, Spend: Spend{1000, 0.5}}}, Older: Spend{20, 0.25},
	}
)

func seal(t *testing.T, s State) string {
	t.Helper()
	marker, err := key.Seal(7, s)
	if err != nil {
		t.Fatal(err)
	}
	return marker.String()
}

func TestVersion1StillOpens(t *testing.T) {
	body, err := os.ReadFile("testdata/version1.md")
	if err != nil {
		t.Fatal(err, seal(t, sample))
	}
	if got, err := NewKey("a secret of the host's", "Owner/Repo").Open(7, string(body)); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestStateOpensNowhereElse(t *testing.T) {
	body := seal(t, sample)
	for name, c := range map[string]struct {
		key    Key
		number int
	}{
		"another pull request": {key, 8},
		"another repository":   {NewKey("a secret of the host's", "owner/other"), 7},
		"another secret":       {NewKey("another", "owner/repo"), 7},
		"no secret":            {NewKey("", "owner/repo"), 7},
	} {
		if _, err := c.key.Open(c.number, body); !errors.Is(err, ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
	// Anyone can compute a signature under the empty key.
	forged := safetext.Marker(markerName, append(Key{}.sign(7, []byte(`{"v":1}`)), `{"v":1}`...))
	if _, err := (Key{}).Open(7, forged.String()); !errors.Is(err, ErrInvalid) {
		t.Errorf("the zero key accepted a state: %v", err)
	}
}

func TestAMemoryIsBoundedHoweverWellItPacks(t *testing.T) {
	large := State{Memory: Memory{Summary: strings.Repeat("a", mostInflatedBytes)}}
	if _, err := key.Seal(7, large); err == nil || large.Memory.Fits() {
		t.Error("it fits")
	}
}

func TestADigestDependsOnTheKeyThePullRequestAndEachText(t *testing.T) {
	digest := key.Digester(7)
	for _, other := range []Digest{digest("a", "bc"), key.Digester(8)("ab", "c"), NewKey("another", "owner/repo").Digester(7)("ab", "c")} {
		if other == digest("ab", "c") {
			t.Error("two digests are the same")
		}
	}
}

func TestNoEditChangesAState(t *testing.T) {
	sample := sample
	sample.Memory = Memory{Summary: "A change.", Read: []Reading{{Shape: 1, Diffs: []byte("12345678")}}}
	if got, err := key.Open(7, seal(t, sample)); err != nil || !reflect.DeepEqual(got, sample) {
		t.Fatalf("got %+v, %v", got, err)
	}
	body := seal(t, sample)
	for i := range body {
		for _, edited := range []string{body[:i] + "A" + body[i+1:], body[:i] + body[i+1:], body[:i]} {
			if got, err := key.Open(7, edited); err == nil && !reflect.DeepEqual(got, sample) {
				t.Fatalf("an edit at %d gave %+v", i, got)
			}
		}
	}
}

func TestQuotedStateIsNoState(t *testing.T) {
	body := seal(t, sample)
	for _, quoted := range []safetext.Markdown{safetext.Prose(body), safetext.CodeBlock("", body), safetext.Paragraph(safetext.Code(body))} {
		if _, err := key.Open(7, quoted.String()); !errors.Is(err, ErrAbsent) {
			t.Errorf("%s: %v", quoted, err)
		}
	}
}

func TestManyRunsKeepTheirTotalInBoundedRoom(t *testing.T) {
	var s State
	for i := range 1000 {
		run := Run{ID: strconv.FormatInt(noon.UnixNano()+int64(i), 36), At: noon.Add(time.Duration(i) * time.Minute), Spend: Spend{9e9, 9}}
		s = s.With(run)
		run.Spend = Spend{1_234_567, 1.0 / 3}
		s = s.With(run)
	}
	s = s.With(Run{ID: "spent nothing", At: noon.Add(999 * time.Minute)})
	if total, recent := s.Total().Tokens, s.RunsSince(noon.Add(939*time.Minute)); total != 1_234_567_000 || recent != 60 {
		t.Errorf("%d tokens, %d recent runs", total, recent)
	}
	for i := range MostAccepted {
		s.Accepted, _ = s.Accepted.With("head", strings.Repeat("l", 39), []string{fmt.Sprintf("%0*d", MaxNameBytes, i)})
	}
	if _, fits := s.Accepted.With("head", "l", []string{"one more"}); fits || len(s.Accepted.For("head")) != MostAccepted || s.Accepted.For("next") != nil {
		t.Errorf("accepted = %v", s.Accepted)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for next := s.Memory; next.Fits(); next.Summary += strconv.FormatUint(random.Uint64(), 36) {
		s.Memory = next
	}
	if size := len(seal(t, s)); size > MaxLength {
		t.Errorf("the marker has %d characters", size)
	}
}
