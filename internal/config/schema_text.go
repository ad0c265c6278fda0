package config

// meaningOf is what an editor and the manual say of a key of [RepoFile].
func meaningOf(key string) string {
	for _, o := range optionTable {
		if o.key == key {
			return o.meaning
		}
	}
	return meanings[key]
}

// meanings are those of [repoKeys], and of the tables that hold options.
var meanings = map[string]string{
	"fail_on":            "The least serious finding that gives exit status 1, unless the host sets it. It does not change the check.",
	"max_tokens_per_run": "Lowers the host's ceiling on one run's input and output tokens. It never raises it.",
	"max_cost_per_run":   "Lowers the host's ceiling on one run in US dollars. The host must give a price for every model.",
	"instructions":       "Each entry has `text` for the model about the files that its `paths` match.",
	"rules":              "For each rule, a `severity` (`blocker`, `concern`, `nit` or `off`) and patterns to `allow`.",

	"review":           "The sections and labels of a review.",
	"describe":         "The description of a change.",
	"improve":          "Suggestions for a change. Their scores run to 10.",
	"ask":              "Answers to questions about a change.",
	"add_docs":         "Suggested documentation.",
	"update_changelog": "A changelog's entry.",
	"generate_labels":  "The choice of a change's labels.",
	"automatic":        "What runs unasked.",
}
