package forge

// ThreadID names a thread on the diff.
type ThreadID string

// Thread is a discussion on the diff. Body is its first comment's.
type Thread struct {
	ID       ThreadID
	Resolved bool
	Body     string
}
