package background

import (
	"context"
	"fmt"
	"sync"

	"assay/internal/forge"
	"assay/internal/trust"
)

const (
	// maxThreads keeps a steered model from using up the forge's rate limit.
	maxThreads     = 10
	maxThreadPosts = 15
)

// Issues reads one repository's issues on demand, each once. It is safe for concurrent use.
type Issues struct {
	reader Reader

	mu          sync.Mutex
	maintainers *maintainers
	read        map[int]reading
}

// Thread is an issue and its first comments by maintainers, neither masked nor cut.
type Thread struct {
	forge.Issue
	Posts []forge.Post
}

type reading struct {
	thread Thread
	err    error
}

// NewIssues makes no request.
func NewIssues(reader Reader, gate trust.Policy) *Issues {
	return &Issues{reader: reader, maintainers: newMaintainers(reader, gate), read: map[int]reading{}}
}

// Repo is like "owner/name".
func (i *Issues) Repo() string { return homeOf(i.reader).name }

// Links lists the issues that text refers to, those that it closes first. It makes no request.
func (i *Issues) Links(text string) []Link { return allLinks(text, homeOf(i.reader)) }

// Read leaves strangers' comments out, or anyone could speak to a review while it runs.
func (i *Issues) Read(ctx context.Context, number int) (Thread, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	r, asked := i.read[number]
	if !asked {
		if len(i.read) == maxThreads {
			return Thread{}, fmt.Errorf("a review reads at most %d issues", maxThreads)
		}
		r.thread, r.err = i.fetch(ctx, number)
		i.read[number] = r
	}
	return r.thread, r.err
}

func (i *Issues) fetch(ctx context.Context, number int) (Thread, error) {
	issue, err := i.reader.Issue(ctx, number)
	if err != nil || issue.Comments == 0 {
		return Thread{Issue: issue}, err
	}
	posts, err := i.reader.Conversation(ctx, number, true)
	if err != nil {
		return Thread{}, err
	}
	posts, _ = i.maintainers.first(ctx, posts, maxThreadPosts) // Issue.Comments shows how many are left out.
	return Thread{Issue: issue, Posts: posts}, nil
}
