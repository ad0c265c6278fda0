package syntax

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestTheLimitOnNodes(t *testing.T) {
	if os.Getenv("CI_ALL_LIMITS") != "1" {
		t.Skip("costly; set CI_ALL_LIMITS=1")
	}
	p := newParser(t)
	p.timeout = time.Hour
	for nodes, want := range map[int]string{maxNodes: "<nil>", maxNodes + 1: "2000000 nodes"} {
		// The program, the statement, the list and its brackets are five, and each comma is one.
		if _, err := p.Outline(t.Context(), JavaScript, "["+strings.Repeat(",", nodes-5)+"]"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d nodes gave %v", nodes, err)
		}
	}
}
