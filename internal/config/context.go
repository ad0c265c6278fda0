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
	{key: "patches", fallback: "false", set: store(parseBool, func(h *Host) *bool { return &h.Patches })},
	{key: "judge_patches", fallback: "true", set: store(parseBool, func(h *Host) *bool { return &h.JudgePatches })},
	{key: "save_plan", set: store(asText, func(h *Host) *string { return &h.SavePlan })},
	{key: "settings_repo", set: store(parseSettingsRepo, func(h *Host) *string { return &h.settingsRepo })},
	{key: "skill_paths", set: store(parseLabels, func(h *Host) *[]string { return &h.Context.SkillPaths })},
	{key: "skill_tokens", fallback: "8000", set: store(between(1, 1_000_000), func(h *Host) *int { return &h.Context.SkillTokens })},
	{key: "sibling_repos", set: store(parseAccounts, func(h *Host) *accounts { return &h.siblings })},
	{key: "sibling_files", fallback: "5", set: store(between(0, 20), func(h *Host) *int { return &h.Context.SiblingFiles })},
	{key: "artifact_path", set: store(asText, func(h *Host) *string { return &h.Context.Artifact })},
	{key: "artifact_instructions", set: store(asText, func(h *Host) *string { return &h.Context.ArtifactInstructions })},
}

// SiblingFile is a file on another repository's default branch.
type SiblingFile struct{ Repo, Path string }
