package gitea

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge/rest"
)

// stubbed is for lists that would take minutes to make on a real server.
func stubbed(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL)
	client, err := New(rest.Options{URL: address, Repo: "octo/demo", Token: "token"})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestAListPastItsLimitIsAnError(t *testing.T) {
	for total, want := range map[int]string{maxPages: "<nil>", maxPages + 1: "longer than the 100 entries"} {
		client := stubbed(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Total-Count", fmt.Sprint(total))
			fmt.Fprintf(w, `[{"id": %s}]`, r.FormValue("page"))
		})
		if _, err := client.Conversation(t.Context(), 1, false); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d pages gave %v", total, err)
		}
	}
}

func TestReviewsPastTheLimitAreAnError(t *testing.T) {
	const review = `{"id": 1, "state": "COMMENT", "comments_count": 1}`
	for total, want := range map[int]string{maxReviews: "<nil>", maxReviews + 1: "more than the 300 reviews"} {
		client := stubbed(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/reviews") {
				fmt.Fprintf(w, "[%s%s]", strings.Repeat(review+",", total-1), review)
			} else {
				fmt.Fprint(w, "[]")
			}
		})
		if _, err := client.notes(t.Context(), 1, rest.Everything[*sdk.PullReview]); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d reviews gave %v", total, err)
		}
	}
}
