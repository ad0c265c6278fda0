package githubtest

// Retarget changes the branch that the pull request would be merged into.
func (pr *PullRequest) Retarget(by *User, target string) Event {
	defer pr.s.lock()()
	from := pr.target
	pr.target, pr.base = target, pr.s.Git.Git("rev-parse", "refs/heads/"+target)
	pr.record("base_ref_changed", by, object{})
	return pr.event("edited", by, object{"changes": object{"base": object{"ref": object{"from": from}}}})
}

// ForcePush makes a commit that exists the head.
func (pr *PullRequest) ForcePush(by *User, commit string) Event {
	defer pr.s.lock()()
	s := pr.s
	s.moves = append(s.moves, move{id: s.nextID(), repo: pr.Source, ref: "refs/heads/" + pr.Branch, before: pr.head, after: commit, kind: "force_push", by: by, at: s.tick()})
	pr.moveHead(commit)
	return pr.event("synchronize", by, nil)
}
