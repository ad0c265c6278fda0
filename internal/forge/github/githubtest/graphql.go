package githubtest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The documents that are known, with single spaces.
var (
	viewerQuery  = regexp.MustCompile(`^(?:query)?\{viewer\{login\}\}$`)
	threadsQuery = regexp.MustCompile(`^` + strings.Replace(regexp.QuoteMeta(
		`query($owner:String!,$name:String!,$after:String){repository(owner:$owner,name:$name){pullRequest(number:NUMBER){`+
			`reviewThreads(first:100,after:$after){pageInfo{hasNextPage endCursor} nodes{id isResolved comments(first:1){nodes{body viewerDidAuthor}}}}}}}`,
	), "NUMBER", `(\d+)`, 1) + `$`)
	resolveField    = regexp.MustCompile(`(\w+):resolveReviewThread\(input:\{threadId:\$(\w+)\}\)\{thread\{isResolved\}\} ?`)
	resolveMutation = regexp.MustCompile(`^mutation\((?:\$\w+:ID!,?)+\)\{(?:` + resolveField.String() + `)+\}$`)
)

const threadPrefix = "PRRT_"

func graphQLError(kind, message string) answer {
	return answer{body: object{"data": nil, "errors": []object{{"type": kind, "message": message}}}}
}

func (s *Server) graphQL(c *call) answer {
	var request struct {
		Query     string
		Variables map[string]string
	}
	s.decode(c, &request)
	switch query := strings.Join(strings.Fields(request.Query), " "); {
	case viewerQuery.MatchString(strings.ReplaceAll(query, " ", "")):
		return answer{body: object{"data": object{"viewer": object{"login": c.user.Login}}}}
	case threadsQuery.MatchString(query):
		number, _ := strconv.Atoi(threadsQuery.FindStringSubmatch(query)[1])
		return s.listThreads(c, number, request.Variables)
	case resolveMutation.MatchString(query):
		return s.resolveThreads(c, query, request.Variables)
	default:
		s.t.Errorf("githubtest: unknown GraphQL query %q", request.Query)
		return graphQLError("", "Parse error")
	}
}

func (s *Server) listThreads(c *call, number int, variables map[string]string) answer {
	if variables["owner"]+"/"+variables["name"] != Repo || number < 1 || number > len(s.pulls) || !s.mayRead(c.credential, "pull_requests") {
		return graphQLError("NOT_FOUND", "Could not resolve to a PullRequest")
	}
	nodes := []object{}
	for _, first := range s.comments {
		if first.pr.Number == number && first.isInline() && first.ReplyTo == 0 {
			nodes = append(nodes, object{
				"id": fmt.Sprint(threadPrefix, first.ID), "isResolved": first.Resolved,
				"comments": object{"nodes": []object{{"body": first.Body, "viewerDidAuthor": first.user == c.user}}},
			})
		}
	}
	from, _ := strconv.Atoi(variables["after"])
	to := min(from+100, len(nodes))
	threads := object{"nodes": nodes[from:to], "pageInfo": object{"hasNextPage": to < len(nodes), "endCursor": strconv.Itoa(to)}}
	return answer{body: object{"data": object{"repository": object{"pullRequest": object{"reviewThreads": threads}}}}}
}

// resolveThreads asks an installation for the right to write contents, as GitHub does.
func (s *Server) resolveThreads(c *call, query string, variables map[string]string) answer {
	if c.user.bot && !c.grants.allow("contents", "write") || !c.user.bot && c.user.role < Write {
		return graphQLError("FORBIDDEN", "Resource not accessible by integration")
	}
	data := object{}
	for _, field := range resolveField.FindAllStringSubmatch(query, -1) {
		id, _ := strconv.ParseInt(strings.TrimPrefix(variables[field[2]], threadPrefix), 10, 64)
		first := s.comment(id)
		if first == nil || !strings.Contains(query, "$"+field[2]+":ID!") {
			return graphQLError("NOT_FOUND", "Could not resolve to a node")
		}
		first.Resolved, data[field[1]] = true, object{"thread": object{"isResolved": true}}
	}
	return answer{body: object{"data": data}}
}
