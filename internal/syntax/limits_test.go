package syntax

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestTheLimitOnNodes(t *testing.T) {
	if os.Getenv("CI_COSTLY") != "1" {
		t.Skip("costly; set CI_COSTLY=1")
	}
	p := newParser(t)
	p.timeout = time.Hour
	for nodes, want := range map[int]string{maxNodes: "<nil>", maxNodes + 1: "2000000 nodes"} {
		// The program is one node, a loop ten, and a comment one. Most other shapes meet the limit on memory first.
		text := strings.Repeat("for(;;);", (nodes-1)/10) + strings.Repeat("/**/", (nodes-1)%10)
		if _, err := p.Outline(t.Context(), JavaScript, text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d nodes gave %v", nodes, err)
		}
	}
}
