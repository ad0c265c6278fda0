package describe

import (
	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/safetext"
)

func diagram(edges []report.Edge, options config.DescribeOptions) safetext.Markdown {
	edges = first(edges, safetext.MaxArrows)
	var arrows []safetext.Arrow
	for _, edge := range edges {
		arrows = append(arrows, safetext.Arrow(edge))
	}
	return safetext.Flowchart(arrows, options.Direction == "TD" || options.Direction == "" && longestRow(edges) > options.DirectionThreshold)
}

// longestRow counts the nodes on the longest path. An edge that closes a cycle adds none.
func longestRow(edges []report.Edge) int {
	lengths := map[string]int{}
	var from func(node string) int
	from = func(node string) int {
		if length, seen := lengths[node]; seen {
			return length
		}
		lengths[node] = 0
		onward := 0
		for _, edge := range edges {
			if edge.From == node {
				onward = max(onward, from(edge.To))
			}
		}
		lengths[node] = onward + 1
		return onward + 1
	}
	longest := 0
	for _, edge := range edges {
		longest = max(longest, from(edge.From))
	}
	return longest
}

func edgeText(edge report.Edge) string {
	if edge.Label == "" {
		return edge.From + " -> " + edge.To
	}
	return edge.From + " -> " + edge.To + " (" + edge.Label + ")"
}
