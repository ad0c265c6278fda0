package forge

import "assay/internal/safetext"

// MaxBodyLength bounds a comment, in characters. A forge cuts a check's summary to its own limit.
const MaxBodyLength = 65_535

// CheckID names a check that has started.
type CheckID int64

// Check is a named verdict on one commit.
type Check struct {
	Commit, Name string
	// Number is the pull request's, as several can have one head. It is 0 for a merge queue's commit.
	Number int
	// Outcome, which may be empty, is what the check says while it runs.
	Outcome string
}

// Conclusion is how a check ended.
type Conclusion string

// Only Success and Neutral satisfy a required check.
const (
	Success   Conclusion = "success"
	Neutral   Conclusion = "neutral"
	Failure   Conclusion = "failure"
	Cancelled Conclusion = "cancelled"
	TimedOut  Conclusion = "timed_out"
)

// CheckResult is what a finished check says.
type CheckResult struct {
	Conclusion Conclusion
	// Title is one short line in Assay's own words.
	Title string
	// Outcome is for scripts, such as "assay:verdict:pass".
	Outcome string
}

// Review is a set of comments on one commit's diff.
type Review struct {
	Commit         string
	Body           safetext.Markdown
	RequestChanges bool
	Comments       []InlineComment
}

// InlineComment sits on lines of one hunk.
type InlineComment struct {
	Path string
	// Removed is set when the lines count in the base, and not in the head.
	Removed       bool
	Line, EndLine int
	Body          safetext.Markdown
	// OldPath is the file's name in the base, and Path again for a new file. OldEndLine is where
	// EndLine stands in the base if the change leaves it as it was, and else 0.
	OldPath    string
	OldEndLine int
}

// PartlyPostedError is a review of which the forge took all but some comments.
type PartlyPostedError struct {
	// Refused holds indexes into the review's Comments.
	Refused []int
	// Err is the first refusal, and wraps [ErrRejected].
	Err error
}

func (e *PartlyPostedError) Error() string { return e.Err.Error() }

func (e *PartlyPostedError) Unwrap() error { return e.Err }
