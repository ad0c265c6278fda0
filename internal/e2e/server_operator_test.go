package e2e

import (
	"net/http"
	"regexp"
	"testing"

	"assay/internal/server/store/storetest"
)

func TestAnOperatorPausesSpendingAndReadsThePage(t *testing.T) {
	const token = "admin-token-5Hq8Zc2Wn7Rt"
	h, database := newHub(t), storetest.SQLite(t)
	h.useApp(nil)
	h.modelFinds(risk("blocker"))
	s := h.serve(database, "ASSAY_ADMIN_TOKEN="+token)
	page := func(path string) string {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL+path, nil) // The address is the server's own.
		request.SetBasicAuth("anyone", token)
		status, body := s.do(request)
		h.same("the status of "+path, status, http.StatusOK)
		return body
	}
	turn := func(to string) {
		r := h.start(nil, "serve", to, "--database", database).wait()
		h.same(to+": "+r.stderr, r.status, 0)
	}
	status, _ := s.get("/admin/")
	h.same("the page without its token", status, http.StatusUnauthorized)

	elsewhere := h.start(nil, "serve", "pause").wait()
	h.same("the status with no server's database", elsewhere.status, 2)
	h.says(elsewhere.stderr, "--database", "name the one that the server uses")

	turn("pause")
	pr, opened := h.branchPR(h.maintainer)
	s.deliver(opened).idle()
	h.same("checks, calls and the gauge", []any{h.conclusions(pr.Head()), len(h.model.Requests()), s.metrics()["assay_spending_paused"]}, "[[cancelled] 0 1]")
	h.says(page("/admin/"), "Spending is paused", "spending is paused on this server")

	turn("resume")
	s.deliver(pr.Comment(h.maintainer, "/review")).idle()
	h.same("checks and calls", []any{h.conclusions(pr.Head()), len(h.model.Requests())}, "[[cancelled failure] 1]")
	overview := page("/admin/")
	newest := page(regexp.MustCompile(`/admin/runs/\w+`).FindString(overview))
	h.says(newest, "maintainer", "the author is trusted", "A blocker about return total / count", "1 call", s.awaitLog("delivery", 2).Job)
	h.omits(overview, "Spending is paused")
	h.omits(overview+newest+s.String(), token, hubModelKey, webhookSecret)
}
