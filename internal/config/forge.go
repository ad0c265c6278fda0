package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"assay/internal/safetext"
	"assay/internal/trust"
)

// GitHub is the one GitHub that the host's credentials belong to.
type GitHub struct {
	Server, API     *url.URL
	Token, AppToken string
	AppID, AppKey   string
}

// Publishing says what Assay's writes look like.
type Publishing struct {
	CheckName string
	// CheckBranches are the targets, besides the default branch, where a stranger's change gets that name.
	CheckBranches  []string
	MaxInline      int
	RequestChanges bool
	// Marker opens the summary, and Markers are all that an earlier one may begin with.
	Marker  safetext.Markdown
	Markers []string
	// Outcomes fill a check's field for scripts.
	Outcomes Outcomes
}

// Outcomes are prefixes, which all begin with Family.
type Outcomes struct{ Family, Verdict, Skip, Failed string }

var (
	ownMarker   = safetext.Trusted("<!-- assay:summary -->")
	ownOutcomes = Outcomes{"assay:", "assay:verdict:", "assay:skip:", "assay:failed:"}
)

var forgeSettings = []setting{
	{
		key: "github_url", set: store(parseURL, func(h *Host) **url.URL { return &h.GitHub.Server }),
		meaning: "GitHub's address, if it is not `https://github.com`. Also `GITHUB_SERVER_URL`.",
	},
	{
		key: "github_api_url", set: store(parseURL, func(h *Host) **url.URL { return &h.GitHub.API }),
		meaning: "The address of GitHub's API. Also `GITHUB_API_URL`. This and `github_url` each imply the other.",
	},
	{
		key: "github_token", secret: true, set: store(parseKey, func(h *Host) *string { return &h.GitHub.Token }),
		meaning: "A workflow's or a user's token for GitHub. Also `GH_TOKEN`, then `GITHUB_TOKEN`.",
	},
	{
		key: "app_token", secret: true, set: store(parseKey, func(h *Host) *string { return &h.GitHub.AppToken }),
		meaning: "A GitHub App's token, used in preference to `github_token`.",
	},
	{
		key: "app_id", set: store(parseKey, func(h *Host) *string { return &h.GitHub.AppID }),
		meaning: "A GitHub App's id or client id.",
	},
	{
		key: "app_key", secret: true, set: store(asText, func(h *Host) *string { return &h.GitHub.AppKey }),
		meaning: "The App's private key, in PEM. With `app_id`, Assay mints a token for the one repository.",
	},
	{
		key: "state_key", secret: true, set: store(asText, func(h *Host) *string { return &h.StateKey }),
		meaning: "Signs what one run leaves for the next. Unset, it is derived from `app_key`, or else from the model's key.",
	},
	{
		key: "audit_log", set: store(asText, func(h *Host) *string { return &h.AuditLog }),
		meaning: "The file for the [record](audit.md).",
	},

	{
		key: "check_name", fallback: "Assay", set: store(asText, func(h *Host) *string { return &h.Publishing.CheckName }),
		meaning: "The name of the check that holds the verdict. No job may have it.",
	},
	{
		key: "check_branches", set: store(asList, func(h *Host) *[]string { return &h.Publishing.CheckBranches }),
		meaning: "Branches, besides the default, that [require the check](github.md#requiring-the-check).",
	},
	{
		key: "max_inline_comments", fallback: "20", set: store(between(0, 50), func(h *Host) *int { return &h.Publishing.MaxInline }),
		meaning: "The most comments on the diff, from 0 to 50. The summary holds every finding.",
	},
	{
		key: "request_changes", fallback: "false", set: store(parseBool, func(h *Host) *bool { return &h.Publishing.RequestChanges }),
		meaning: "Post new inline comments as a request for changes when there is a blocker. A person must dismiss it.",
	},

	{
		key: "enforce_gate", fallback: "true", set: store(parseGateOff, func(h *Host) *bool { return &h.Gate.Off }),
		meaning: "Only the word `false` turns [the gate](gate.md) off, and so lets anyone cause a review.",
	},
	{
		key: "allowed_associations", fallback: "OWNER, MEMBER, COLLABORATOR",
		set:     store(parseAssociations, func(h *Host) *[]string { return &h.Gate.Associations }),
		meaning: "GitHub's associations that are trusted without write permission.",
	},
	{
		key: "allowed_authors", set: store(parseAccounts, func(h *Host) *accounts { return &h.authors }),
		meaning: "Logins that are trusted, such as `dependabot[bot]`. `gitlab:name` is trusted on that forge alone.",
	},
	{
		key: "untrusted_action", fallback: "skip",
		set:     store(oneOf(trust.Skip, trust.CommentOnly), func(h *Host) *trust.Action { return &h.Gate.Untrusted }),
		meaning: "What an untrusted change gets: `skip` or `comment-only`.",
	},
	{
		key: "fork_action", fallback: "comment-only",
		set:     store(oneOf(trust.CommentOnly, trust.Skip, trust.Full), func(h *Host) *trust.Action { return &h.Gate.Fork }),
		meaning: "The most that a fork gets: `skip`, `comment-only` or `full`.",
	},
	{
		key: "approve_labels", fallback: "assay:approved, cora:approved", set: store(parseLabels, func(h *Host) *[]string { return &h.Gate.ApproveLabels }),
		meaning: "Labels that vouch for a head commit.",
	},
	{
		key: "override_labels", fallback: "assay:override", set: store(parseLabels, func(h *Host) *[]string { return &h.Gate.OverrideLabels }),
		meaning: "Labels that pass the check for a head commit.",
	},
	{
		key: "max_runs_per_hour", set: store(between(1, 1_000_000), func(h *Host) *int { return &h.Gate.Caps.RunsPerHour }),
		meaning: "A cap on the repository's runs that call a model.",
	},
	{
		key: "max_runs_per_author_per_hour", set: store(between(1, 1_000_000), func(h *Host) *int { return &h.Gate.Caps.RunsPerAuthorPerHour }),
		meaning: "A cap on the runs that call a model for one author's pull requests.",
	},
	{
		key: "max_tokens_per_pr", set: store(parseTokens, func(h *Host) *int64 { return &h.Gate.Caps.TokensPerPullRequest }),
		meaning: "A cap on all the tokens that one pull request spends.",
	},
	{
		key: "max_cost_per_pr", set: store(parseDollars, func(h *Host) *float64 { return &h.Gate.Caps.USDPerPullRequest }),
		meaning: "A cap on all that one pull request spends, in US dollars. It needs a price for every model.",
	},
}

// githubAliases are the names that GitHub's own tools use. A later one wins.
var githubAliases = []alias{
	{"GITHUB_SERVER_URL", "github_url"},
	{"GITHUB_API_URL", "github_api_url"},
	{"GITHUB_TOKEN", "github_token"},
	{"GH_TOKEN", "github_token"},
}

func oneOf[T ~string](choices ...T) func(string) (T, error) {
	return func(text string) (T, error) { return OneOf(text, choices...) }
}

// parseGateOff takes only the word "false" for off.
func parseGateOff(text string) (bool, error) {
	on, err := parseBool(text)
	if err == nil && !on && !strings.EqualFold(text, "false") {
		err = errors.New(`only "false" turns the gate off; write true or false`)
	}
	return err == nil && !on, err
}

// Associations are GitHub's words for an account's tie to a repository.
var Associations = []string{"OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR", "FIRST_TIME_CONTRIBUTOR", "FIRST_TIMER", "MANNEQUIN", "NONE"}

func parseAssociations(text string) (names []string, err error) {
	names = parseList(text)
	for i := 0; i < len(names) && err == nil; i++ {
		names[i], err = OneOf(names[i], Associations...)
	}
	return names, err
}

// parseLabels splits at commas and line breaks only, since a label may hold a space.
func parseLabels(text string) (labels []string, _ error) {
	for label := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if label = strings.TrimSpace(label); label != "" {
			labels = append(labels, label)
		}
	}
	return labels, nil
}

// completeForge fills in whichever of GitHub's two addresses was left out, and the state's key.
func (h *Host) completeForge() error {
	g := &h.GitHub
	if g.Server == nil && g.API != nil {
		g.Server = new(*g.API)
		var enterprise bool
		if g.Server.Path, enterprise = strings.CutSuffix(strings.TrimSuffix(g.API.Path, "/"), "/api/v3"); !enterprise {
			g.Server.Host = strings.TrimPrefix(g.API.Host, "api.")
		}
	}
	g.Server = cmp.Or(g.Server, &url.URL{Scheme: "https", Host: "github.com"})
	if host := strings.ToLower(g.Server.Host); g.API == nil && (host == "github.com" || strings.HasSuffix(host, ".ghe.com")) {
		g.API = &url.URL{Scheme: "https", Host: "api." + host}
	}
	g.API = cmp.Or(g.API, &url.URL{Scheme: g.Server.Scheme, Host: g.Server.Host, Path: path.Join("/", g.Server.Path, "api/v3")})

	if g.AppKey != "" && g.AppID == "" {
		return h.blame("app_id", errors.New("not set, though the App's key is"))
	}
	// A workflow's token changes with each run, so it cannot serve.
	h.StateKey = cmp.Or(h.StateKey, g.AppKey, h.Model.Key)
	return nil
}

// Owns refuses an address outside the host's GitHub, so that no token goes there.
func (g GitHub) Owns(server *url.URL) error {
	if sameOrigin(server, g.Server) {
		return nil
	}
	return &Error{Where: variableOf("github_url"), Err: fmt.Errorf(
		"the pull request is on %s, but the token is for %s; if both should be the same server, set this to its address", server.Host, g.Server.Host)}
}

// RequireToken refuses a host with no credential.
func (g GitHub) RequireToken() error {
	if g.Token == "" && g.AppToken == "" && g.AppKey == "" {
		return &Error{Where: "GITHUB_TOKEN", Err: errors.New("not set, and publishing needs it")}
	}
	return nil
}

// DefaultAuditLog is where a terminal that publishes keeps its record. It is empty
// without an absolute home.
func (e Env) DefaultAuditLog() string {
	for _, dir := range []string{e["XDG_STATE_HOME"], e["LOCALAPPDATA"], filepath.Join(e["HOME"], ".local", "state")} {
		if filepath.IsAbs(dir) {
			return filepath.Join(dir, "assay", "audit.jsonl")
		}
	}
	return ""
}
