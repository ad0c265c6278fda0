package background

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"assay/internal/forge"
	"assay/internal/safetext"
	"assay/internal/trust"
)

const (
	maxComments     = 6
	maxCommentBytes = 1000
	// maxLookups bounds the requests that strangers can cause by commenting.
	maxLookups = 10
)

func (g *gathering) comments(ctx context.Context, pr forge.PullRequest) {
	posts, err := g.reader.Conversation(ctx, pr.Number, false)
	if err != nil {
		g.lacks("maintainers' comments", err)
		return
	}
	slices.Reverse(posts)
	if posts, err = newMaintainers(g.reader, g.Gate).first(ctx, posts, maxComments); err != nil {
		g.lacks("the comments of someone who may be a maintainer", err)
	}
	for _, post := range slices.Backward(posts) {
		g.add(ctx, "a comment by the maintainer "+post.Author.Login, post.Body, safetext.Clip, maxCommentBytes)
	}
}

// maintainers looks each permission up once.
type maintainers struct {
	reader Reader
	gate   trust.Policy
	known  map[string]lookedUp
}

type lookedUp struct {
	permission forge.Permission
	err        error
}

func newMaintainers(reader Reader, gate trust.Policy) *maintainers {
	return &maintainers{reader, gate, map[string]lookedUp{}}
}

// first keeps up to most posts by maintainers. With an error, it also left out someone unknown.
func (m *maintainers) first(ctx context.Context, posts []forge.Post, most int) (kept []forge.Post, unsure error) {
	for _, post := range posts {
		if len(kept) == most {
			break
		}
		if !post.Author.Person || !isRemark(post.Body) {
			continue
		}
		trusted, err := m.include(ctx, post.Author)
		if unsure = cmp.Or(unsure, err); trusted {
			kept = append(kept, post)
		}
	}
	return kept, unsure
}

func (m *maintainers) include(ctx context.Context, user forge.User) (bool, error) {
	if m.gate.Lists(user) {
		return true, nil
	}
	found, asked := m.known[user.Login]
	if !asked {
		if len(m.known) == maxLookups {
			return false, fmt.Errorf("only %d commenters' permissions are looked up", maxLookups)
		}
		found.permission, found.err = m.reader.Permission(ctx, user.Login)
		m.known[user.Login] = found
	}
	return found.err == nil && m.gate.Trusts(trust.Account{User: user, Permission: found.permission}), found.err
}

// isRemark leaves out a command, and what Assay wrote under a person's token, which starts with a marker.
func isRemark(body string) bool {
	body = strings.TrimSpace(body)
	word, _, _ := strings.Cut(body, " ")
	isCommand := strings.LastIndex(word, "/") == 0 && !strings.Contains(body, "\n")
	return body != "" && !isCommand && !strings.HasPrefix(body, "<!--")
}
