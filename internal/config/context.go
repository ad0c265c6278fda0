package config

// Context is what the host lets a model read from outside the repository.
type Context struct {
	// SkillPaths are folders and files on the host.
	SkillPaths  []string
	SkillTokens int
	// Siblings are the repositories, such as "owner/name", whose files a repository may ask for.
	Siblings     []string
	SiblingFiles int
	// Artifact is a file that CI made, and ArtifactInstructions say what to do with it.
	Artifact, ArtifactInstructions string
}

// SiblingFile is a file on another repository's default branch.
type SiblingFile struct{ Repo, Path string }

// Organisation is the default branch of the owner's settings repository. The zero value is none.
type Organisation struct {
	Files Files
	// Name is like "owner/pr-agent-settings".
	Name    string
	Private bool
}

// SettingsRepository names, without its owner, the repository whose settings lie under
// those of repo. It is empty when there is none to look for.
func (h Host) SettingsRepository(repo Repo) string { return "" }

// Over lays a repository's settings over its organisation's.
func (r Repo) Over(org Organisation) (Repo, error) { return r, nil }
