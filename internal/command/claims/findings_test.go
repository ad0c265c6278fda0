package claims

import (
	"strings"
	"testing"

	"assay/internal/diff"
	"assay/internal/report"
	"assay/internal/warrant/recheck"
)

func TestAReportListsWhatMattersMostOfTooManyClaims(t *testing.T) {
	claims := append(make([]recheck.Claim, 20*mostListed), recheck.Claim{State: recheck.Broken}, recheck.Claim{State: recheck.Accepted})
	var r report.Report
	scans := 0
	mask := func(text string) string { scans++; return text }
	Reporter{Change: &diff.Change{}, Mask: mask}.Report(recheck.Result{Claims: claims}, &r)

	if len(r.Claims) != mostListed+1 || scans > len(claims)/2 {
		t.Fatalf("%d claims are listed, after %d scans", len(r.Claims), scans)
	}
	if rest := r.Claims[mostListed]; r.Claims[0].State != "ACCEPTED" || r.Claims[1].State != "BROKEN" ||
		rest.State != "ERRORED" || !strings.HasSuffix(rest.Detail, "19002 more") {
		t.Errorf("%+v ... %+v", r.Claims[:2], rest)
	}

	for past := range 2 {
		listed := Reporter{Mask: mask}.list(claims[:mostListed+past])
		if len(listed) != mostListed+past || strings.HasPrefix(listed[len(listed)-1].Detail, "not_listed") != (past > 0) {
			t.Errorf("%d past the limit: %d entries, ending in %+v", past, len(listed), listed[len(listed)-1])
		}
	}
}
