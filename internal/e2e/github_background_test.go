package e2e

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestACommentOnlyRunGetsBackgroundButNoToolAndNoMCP(t *testing.T) {
	var reached atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reached.Store(true)
		w.WriteHeader(http.StatusNotFound)
	}))
	t.Cleanup(server.Close)
	h := newHub(t, "ASSAY_MCP_URL="+server.URL, "ASSAY_MCP_TOOLS=search", "ASSAY_SECOND_OPINION_MODEL=second", "ASSAY_MODE=deep")
	h.modelFinds(risk("blocker"))
	pr, _ := h.forkPR(h.stranger)
	pr.Comment(h.stranger, "A stranger's remark.")
	pr.Comment(h.maintainer, "A maintainer's remark.")

	request := h.action(pr.Comment(h.maintainer, "/review")).ends(endsBlocked).prompts[0]
	h.same("tools, and whether MCP was reached", []any{len(request.Tools), reached.Load()}, []any{0, false})
	h.says(request.Prompt, "A maintainer's remark.")
	h.omits(request.Prompt, "A stranger's remark.")

	// A required server that is down leaves a deep review incomplete.
	_, opened := h.branchPR(h.maintainer)
	h.action(opened).ends(ending{3, "incomplete", "failure", 0})
}
