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

var commandSettings = []setting{
	{
		key: "patches", fallback: "false", set: store(parseBool, func(h *Host) *bool { return &h.Patches }),
		meaning: "Let a review propose edits. A write to code waits for a person's `/apply`.",
	},
	{
		key: "judge_patches", fallback: "true", set: store(parseBool, func(h *Host) *bool { return &h.JudgePatches }),
		meaning: "Have a model look at each proposed edit again.",
	},
	{
		key: "save_plan", set: store(asText, func(h *Host) *string { return &h.SavePlan }),
		meaning: "A file that receives the plan in place of the forge, for `assay publish`.",
	},
	{
		key: "settings_repo", set: store(parseSettingsRepo, func(h *Host) *string { return &h.settingsRepo }),
		meaning: "A repository of the same owner, or on GitLab of the top group, whose settings lie under each repository's, or `none`.",
	},
	{
		key: "skill_paths", set: store(parseLabels, func(h *Host) *[]string { return &h.Context.SkillPaths }),
		meaning: "Folders and files of skills on the host, separated by commas.",
	},
	{
		key: "skill_tokens", fallback: "8000", set: store(between(1, 1_000_000), func(h *Host) *int { return &h.Context.SkillTokens }),
		meaning: "The most tokens of skills that a prompt holds.",
	},
	{
		key: "sibling_repos", set: store(parseAccounts, func(h *Host) *accounts { return &h.siblings }),
		meaning: "The repositories, as `owner/name` or `gitlab:group/subgroup/name`, whose files a repository may ask for.",
	},
	{
		key: "sibling_files", fallback: "5", set: store(between(0, 20), func(h *Host) *int { return &h.Context.SiblingFiles }),
		meaning: "How many files of other repositories are read, up to 20.",
	},
	{
		key: "artifact_path", set: store(asText, func(h *Host) *string { return &h.Context.Artifact }),
		meaning: "A file that CI made, such as a test log, to show to the model.",
	},
	{
		key: "artifact_instructions", set: store(asText, func(h *Host) *string { return &h.Context.ArtifactInstructions }),
		meaning: "What the model should do with the file at `artifact_path`.",
	},
}

// SiblingFile is a file on another repository's default branch.
type SiblingFile struct{ Repo, Path string }
