package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"assay/internal/forge"
)

// errGraphQL marks a refusal that came with status 200.
var errGraphQL = errors.New("GitHub refused")

// graphQL decodes an answer's data. Its variables are all strings.
func (c *Client) graphQL(ctx context.Context, query string, variables map[string]string, data any) error {
	// Enterprise Server has /api/graphql beside /api/v3.
	address := strings.TrimSuffix(strings.TrimSuffix(c.api.BaseURL(), "/"), "/v3") + "/graphql"
	req, err := c.api.NewRequest(ctx, http.MethodPost, address, struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables,omitempty"`
	}{query, variables})
	if err != nil {
		return err
	}
	answer := struct {
		Data   any
		Errors []struct{ Type, Message string }
	}{Data: data}
	if _, err := c.api.Do(req, &answer); err != nil || len(answer.Errors) == 0 {
		return err
	}
	err = fmt.Errorf("%w, saying %.200q", errGraphQL, answer.Errors[0].Message)
	if answer.Errors[0].Type == "FORBIDDEN" {
		err = fmt.Errorf("%w: %w", forge.ErrForbidden, err)
	}
	return err
}

const threadsQuery = `query($owner:String!,$name:String!,$after:String){repository(owner:$owner,name:$name){pullRequest(number:%d){` +
	`reviewThreads(first:100,after:$after){pageInfo{hasNextPage endCursor} nodes{id isResolved comments(first:1){nodes{body viewerDidAuthor}}}}}}}`

type threadsPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []struct {
		ID         forge.ThreadID
		IsResolved bool
		Comments   struct {
			Nodes []struct {
				Body            string
				ViewerDidAuthor bool
			}
		}
	}
}

// OwnThreads implements [forge.Reader].
func (c *Client) OwnThreads(ctx context.Context, number int, marker string) ([]forge.Thread, error) {
	read := task{"read the threads on the diff", readPulls}
	variables := map[string]string{"owner": c.repo.owner, "name": c.repo.name}
	var threads []forge.Thread
	for range maxPages {
		var answer struct {
			Repository struct {
				PullRequest struct{ ReviewThreads *threadsPage }
			}
		}
		if err := c.graphQL(ctx, fmt.Sprintf(threadsQuery, number), variables, &answer); err != nil {
			return nil, read.failed(err, c.token)
		}
		page := answer.Repository.PullRequest.ReviewThreads
		if page == nil {
			return nil, read.failed(errors.New("GitHub's answer lacks them"), c.token)
		}
		for _, node := range page.Nodes {
			if first := node.Comments.Nodes; len(first) > 0 && first[0].ViewerDidAuthor && strings.HasPrefix(first[0].Body, marker) {
				threads = append(threads, forge.Thread{ID: node.ID, Resolved: node.IsResolved, Body: first[0].Body})
			}
		}
		if variables["after"] = page.PageInfo.EndCursor; !page.PageInfo.HasNextPage {
			return threads, nil
		}
	}
	return nil, read.failed(errors.New("there are too many"), c.token)
}

// ResolveThreads takes one request, however many there are.
func (w writer) ResolveThreads(ctx context.Context, _ int, threads []forge.ThreadID) error {
	var declared, fields []string
	variables := map[string]string{}
	for i, thread := range threads {
		name := fmt.Sprint("t", i)
		variables[name], declared = string(thread), append(declared, "$"+name+":ID!")
		fields = append(fields, fmt.Sprintf("%s:resolveReviewThread(input:{threadId:$%[1]s}){thread{isResolved}}", name))
	}
	// GitHub ties this to the right to write code, though it writes none.
	resolve := task{"resolve the threads", writeContents}
	err := w.graphQL(ctx, "mutation("+strings.Join(declared, ",")+"){"+strings.Join(fields, " ")+"}", variables, new(struct{}))
	if errors.Is(err, forge.ErrForbidden) {
		err = fmt.Errorf("%w; it takes `%s`", err, resolve.needs)
	}
	return resolve.failed(err, w.token)
}
