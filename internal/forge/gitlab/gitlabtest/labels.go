package gitlabtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// RenameLabel needs only the Planner role. Every earlier event shows the new name, and no hook is sent.
func (s *Server) RenameLabel(from, to string) {
	defer s.lock()()
	s.renamed[to] = s.tick()
	for _, m := range s.merges {
		if slices.Contains(m.labels, from) {
			m.relabel([]string{to}, []string{from})
		}
		for _, event := range m.labelEvents {
			if event["label"].(object)["name"] == from {
				event["label"] = labelJSON(to, "name")
			}
		}
	}
}

// queryLabels knows one query. GraphQL gives whole seconds, and null for what the caller cannot see.
func (s *Server) queryLabels(c *call) answer {
	const known = "query($path:ID!,$iid:String!){project(fullPath:$path){mergeRequest(iid:$iid){labels{nodes{titleupdatedAt}}}}}"
	var in struct {
		Query     string
		Variables struct{ Path, IID string }
	}
	if s.decode(c, &in); strings.Join(strings.Fields(in.Query), "") != known {
		s.t.Errorf("gitlabtest: unknown query %s", in.Query)
	}
	m := find(s.merges, func(m *MergeRequest) bool { return fmt.Sprint(m.Number) == in.Variables.IID })
	if m == nil || !strings.EqualFold(in.Variables.Path, Repo) || !s.Project.showsCodeTo(c.user) {
		return answer{body: object{"data": object{"project": nil}}}
	}
	nodes := each(m.labels, func(label string) object {
		return object{"title": label, "updatedAt": cmp.Or(s.renamed[label], time.Unix(0, 0).UTC()).Format(time.RFC3339)}
	})
	return answer{body: object{"data": object{"project": object{"mergeRequest": object{"labels": object{"nodes": nodes}}}}}}
}
