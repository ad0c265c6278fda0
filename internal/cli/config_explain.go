package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/config"
	"assay/internal/doctor"
	"assay/internal/explain"
	"assay/internal/forge"
	"assay/internal/forge/all"
	"assay/internal/git"
	"assay/internal/report/render"
	"assay/internal/secret"
)

type explainOptions struct {
	question   explain.Question
	permission string
	dir        string
	address    *all.RepositoryAddress
	format     render.Format
	// usual is set when no flag asks a question.
	usual bool
}

var (
	writingRoles   = []string{"write", "maintain", "admin"}
	roles          = slices.Concat([]string{"none", "read", "triage"}, writingRoles)
	supposedEvents = []explain.Event{explain.Opens, explain.Comments, explain.Vouched, explain.Pushes, explain.Relayed}
)

func (a *app) explainCommand() *cobra.Command {
	var opts explainOptions
	command := &cobra.Command{
		Use:   "explain [LOGIN]",
		Short: "Say what would happen if someone opened a pull request, or commented",
		Example: `  assay config explain                     the usual people and events
  assay config explain octocat --fork      looks the permission up, if a token is set
  assay config explain --permission write --comment /describe`,
		Args: opts.parse,
	}
	readAddress := addSiteFlags(command, &opts.dir, &opts.address)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := readAddress(); err != nil {
			return err
		}
		return a.explain(command, opts)
	}
	q, flags := &opts.question, command.Flags()
	flags.StringVar(&q.Login, "login", "", "the `login` of the pull request's author")
	flags.Var(choice[string]{&opts.permission, roles}, "permission", "their permission: "+strings.Join(roles, ", "))
	flags.Var(choice[string]{&q.Association, config.Associations}, "association", "GitHub's word for their tie to the repository, such as MEMBER (default NONE)")
	flags.BoolVar(&q.Fork, "fork", false, "the pull request is from a fork")
	flags.StringVar(&q.Comment, "comment", "", "they comment this `text`; with --event vouch, a maintainer does")
	flags.Var(choice[explain.Event]{&q.Event, supposedEvents}, "event", "open (default), comment, vouch, push or relay")
	offer(command, "permission", roles...)
	offer(command, "association", config.Associations...)
	offer(command, "event", supposedEvents...)
	addChoice(command, &opts.format, "format", "text or json", render.Text, render.JSON)
	return command
}

func (opts *explainOptions) parse(command *cobra.Command, args []string) error {
	q, comments := &opts.question, command.Flags().Changed("comment")
	if len(args) > 1 || len(args) == 1 && q.Login != "" {
		return errors.New("name one login; put a comment's text in quotes, after --comment")
	} else if len(args) == 1 {
		q.Login = args[0]
	}
	q.Login = strings.TrimPrefix(strings.TrimSpace(q.Login), "@")
	opts.usual = *q == explain.Question{} && opts.permission == ""
	if comments {
		q.Event = cmp.Or(q.Event, explain.Comments)
	}
	switch q.Event = cmp.Or(q.Event, explain.Opens); {
	case len(q.Login) > 255 || strings.ContainsAny(q.Login, " /"):
		return errors.New("that is no login; put a comment's text in quotes, after --comment")
	case comments && q.Comment == "":
		return errors.New("--comment needs the comment's text")
	case comments && q.Event != explain.Comments && q.Event != explain.Vouched:
		return fmt.Errorf("--event %s leaves no use for --comment", q.Event)
	default:
		return nil
	}
}

func (a *app) explain(command *cobra.Command, opts explainOptions) error {
	ctx := command.Context()
	e, notes, err := a.explainer(command, opts)
	if err != nil {
		return err
	}
	var answers []explain.Answer
	if opts.usual {
		answers, err = e.Usual(ctx)
	} else {
		answers = make([]explain.Answer, 1)
		var source string
		if source, err = opts.complete(ctx, e); err == nil {
			notes = append(notes, source)
			answers[0], err = e.Ask(ctx, opts.question)
		}
	}
	if err != nil {
		return err
	}
	return writeAs(a.console.out, opts.format, e.Explanation(answers, notes))
}

// explainer goes by the work tree's settings, and by the forge of its remote.
func (a *app) explainer(command *cobra.Command, opts explainOptions) (e explain.Explainer, notes []string, err error) {
	if e.Runner, err = a.runner(command, config.LoadHost); err != nil {
		return e, nil, err
	}
	site, err := doctor.OpenSite(command.Context(), opts.dir)
	if _, outside := errors.AsType[git.UsageError](err); err != nil && (!outside || opts.dir != "") {
		return e, nil, err
	}
	if notes = []string{"The repository's settings are those in the work tree. A real run takes the default branch's."}; site.Files == nil {
		notes = []string{"There is no work tree here, so no repository's settings were read."}
	}
	if address := cmp.Or(opts.address, site.Address); address != nil {
		if host, repo, err := address.Resolve(e.Runner.Host); err == nil {
			e.Runner.Host, e.Repo = host, repo
		} else if opts.address != nil {
			return e, nil, &config.Error{Where: "--repo", Err: fmt.Errorf("%w; set ASSAY_GITHUB_URL, GITEA_URL or GITLAB_URL", err)}
		} else if likely := address.Likely(e.Runner.Host); len(likely) == 1 {
			e.Runner.Host = e.Runner.Host.On(likely[0]) // With no Repo, nothing is looked up.
		} else {
			notes = append(notes, "The answer is for GitHub, because "+err.Error()+".")
		}
	}
	repo, err := site.Settings()
	if err == nil {
		e.Settings, err = config.Combine(e.Runner.Host, repo)
	}
	if err != nil {
		return e, nil, err
	}
	// The file may be a link to a private one.
	scanner := secret.NewScanner(e.Runner.Masker)
	notes = append(notes, e.Settings.Notes...)
	for i := 0; i < len(notes) && err == nil; i++ {
		notes[i], err = scanner.Redact(command.Context(), notes[i])
	}
	return e, notes, err
}

// complete settles the person's permission, and says where it came from.
func (opts *explainOptions) complete(ctx context.Context, e explain.Explainer) (source string, err error) {
	q, host := &opts.question, e.Runner.Host
	if q.Comment, err = secret.NewScanner(e.Runner.Masker).Screen(ctx, q.Comment); err != nil {
		return "", err
	}
	login := q.Login
	q.Login, q.CanWrite = cmp.Or(login, "this person"), slices.Contains(writingRoles, opts.permission)
	switch {
	case opts.permission != "":
		return "The permission is as given.", nil
	case login == "" || e.Repo == "" || host.RequireToken() != nil:
		return "No write permission is assumed. Give --permission, or a login where a token and a remote let it be looked up.", nil
	}

	ctx, cancel := context.WithTimeout(ctx, doctor.ForgePatience)
	defer cancel()
	var permission forge.Permission
	reader, err := all.Connect(ctx, all.Access{Host: host, Secret: e.Runner.Masker.Add, Warn: e.Runner.Warn}, e.Repo)
	if err == nil { // A repository that the token cannot see has no writers.
		_, err = reader.Repository(ctx, e.Repo)
	}
	if err == nil {
		permission, err = reader.Permission(ctx, login)
	}
	if err != nil {
		return "", fmt.Errorf("%w; or give --permission, which needs no lookup", err)
	}
	q.CanWrite = permission == forge.CanWrite
	return "The permission was looked up in " + e.Repo + ". An association cannot be: give that with --association.", nil
}
