package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/command"
	"assay/internal/report/render"
	"assay/internal/slash"
)

func (a *app) reviewCommand() *cobra.Command {
	opts := &changeOptions{order: slash.Order{Name: slash.Review}}
	review := a.onChange(opts, &cobra.Command{
		Use:   "review [PR-URL]",
		Short: "Review a change with the rules and, if one is set, a model",
		Long: `Review a change with the rules and, if one is set, a model.

The change is a pull request, or else the current branch with its uncommitted work, from
where it left the default branch. Settings and guidance come from the base, never from
the change. For Gitea or Forgejo set GITEA_URL, and for GitLab GITLAB_URL.

Exit status: 0 done; 1 a finding at or above --fail-on; 2 wrong usage or settings;
3 the review is incomplete.`,
		Example: `  assay review
  assay review --base v1.2.0 --head v1.3.0 --format json
  assay review --dry-run
  assay review --staged --rules-only
  assay review https://github.com/OWNER/REPO/pull/12 --publish
  GITLAB_URL=https://gitlab.com assay review https://gitlab.com/GROUP/REPO/-/merge_requests/12
  ASSAY_MODEL=qwen3-coder ASSAY_MODEL_URL=http://localhost:11434/v1 assay review`,
	})
	addChoice(review, &opts.format, "format", "text, json, markdown, sarif, rdjsonl or codequality", render.Formats()...)
	review.Flags().BoolVar(&opts.target.Staged, "staged", false, "review only what git commit would record, with the settings of HEAD")
	review.Flags().BoolVarP(&opts.order.Incremental, "incremental", "i", false, "with --publish, also post what was read since the last review")
	return review
}

func (a *app) otherCommand(c command.Command) *cobra.Command {
	opts := &changeOptions{order: slash.Order{Name: c.Name}, takes: c.Takes}
	other := a.onChange(opts, &cobra.Command{
		Use:   strings.TrimSpace(string(c.Name) + " [PR-URL] " + c.Takes),
		Short: strings.TrimSuffix(c.Purpose, "."),
		Long: c.Purpose + `

The change is chosen as for review. Nothing is posted without --publish.
Exit status: 0 done; 2 wrong usage or settings; 3 something was left out, or failed.`,
	})
	addChoice(other, &opts.format, "format", "text, json or markdown", render.Text, render.JSON, render.Markdown)
	return other
}
