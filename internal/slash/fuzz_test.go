package slash

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// reading is what every parser makes of one comment.
type reading struct {
	order   Order
	dismiss Dismiss
	accept  Accept
	apply   string
	takers  int
}

func readAll(body string) (r reading) {
	var taken [4]bool
	r.order, taken[0] = ParseOrder(body, offered)
	r.dismiss, taken[1] = ParseDismiss(body)
	r.accept, taken[2] = ParseAccept(body)
	r.apply, taken[3] = ParseApply(body)
	for _, took := range taken {
		if took {
			r.takers++
		}
	}
	return r
}

func FuzzComment(f *testing.F) {
	id := strings.Repeat("aB", 20)
	for _, body := range []string{
		"/review full " + id, "\n  /assay review -i --a.b=\"c d\" --e true\n--f=“g\nh”\nmore", "/ask " + id + " \"why --x__y=1?\"\nmore", "/assay",
		"/dismiss #0123abcd, `89ABCDEF`: no", "/apply `" + id + "`.", "/accept-claim a,`b` " + id, "/assay unknown", "/other", "> /review",
		"/ask why\n\nnot?",
		"/assay diſmiss", // A pattern that ignores case takes ſ for s.
	} {
		f.Add(body)
	}
	hex := regexp.MustCompile(`\A[0-9a-f]*\z`)
	f.Fuzz(func(t *testing.T, body string) {
		got := readAll(body)
		if got.takers > 1 || got.takers == 1 && !strings.HasPrefix(strings.TrimSpace(body), "/") || got.takers == 0 && !reflect.DeepEqual(got, reading{}) {
			t.Fatalf("%q gives %+v", body, got)
		}
		for _, id := range append([]string{got.order.Commit, got.accept.Commit, got.apply}, got.dismiss.IDs...) {
			if !hex.MatchString(id) || !strings.Contains(strings.ToLower(body), id) {
				t.Fatalf("%q gives the id %q", body, id)
			}
		}
		for _, wrapped := range []string{"> " + body, "```\n" + body + "\n```", "<!--\n" + body + "\n-->", "a\n" + body} {
			if readAll(wrapped).takers > 0 {
				t.Fatalf("%q is a command", wrapped)
			}
		}
		wantSameHoweverSent(t, body, got)
	})
}

func wantSameHoweverSent(t *testing.T, body string, got reading) {
	t.Helper()
	for _, respelt := range []string{"\r\n" + body, " \n" + body} {
		if again := readAll(respelt); !reflect.DeepEqual(again, got) {
			t.Fatalf("%q gives %+v, but %q gives %+v", body, got, respelt, again)
		}
	}
	// A browser sends CRLF, and a script LF.
	if !strings.Contains(body, "\r") {
		again := readAll(strings.ReplaceAll(body, "\n", "\r\n"))
		again.order.Text = strings.ReplaceAll(again.order.Text, "\r\n", "\n")
		for i, a := range again.order.Arguments {
			again.order.Arguments[i] = Argument{strings.ReplaceAll(a.Key, "\r\n", "\n"), strings.ReplaceAll(a.Value, "\r\n", "\n")}
		}
		if !reflect.DeepEqual(again, got) {
			t.Fatalf("%q gives %+v, but with CRLF %+v", body, got, again)
		}
	}
}
