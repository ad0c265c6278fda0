package warrantcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"assay/internal/config"
	"assay/internal/warrant/index"
	"assay/internal/warrant/recheck"
)

type revalidateFlags struct {
	since, changedPaths string
	format              string
	// source and trust are two spellings of one flag.
	source, trust string
	all, fuzzy    bool
	deny          denial
}

func (a *app) revalidateCommand() *cobra.Command {
	var f revalidateFlags
	command := &cobra.Command{
		Use:   "revalidate (--since REF | --changed-paths FILE | --all)",
		Short: "Recheck the claims that a change touches",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return a.revalidate(command.Context(), f) },
	}
	flags := command.Flags()
	flags.StringVar(&f.since, "since", "", "compare the work tree with where it left this `revision`")
	flags.StringVar(&f.changedPaths, "changed-paths", "", "a `file` that lists the changed paths, one a line")
	flags.BoolVar(&f.all, "all", false, "recheck every claim, touched or not")
	flags.StringVar(&f.format, "format", "", "the `form` of the output: text (default), json or md")
	flags.StringVar(&f.source, "checker-source", "", "the `side` that supplies the claims: head (default) or base (or ASSAY_CHECKER_TRUST)")
	flags.StringVar(&f.trust, "checker-trust", "", "another name for --checker-source `side`")
	flags.BoolVar(&f.fuzzy, "enable-c2lite", false, "let a span pass when one much like it is found")
	f.deny.addFlags(command)
	return command
}

func (a *app) revalidate(ctx context.Context, f revalidateFlags) error {
	show, err := a.renderer(f.format)
	if err != nil {
		return err
	}
	in := recheck.Input{All: f.all}
	if in.Trust, err = f.checkerTrust(a.settings.CheckerTrust); err != nil {
		return err
	}
	w, err := a.open(ctx)
	if err != nil {
		return err
	}
	defer w.close()
	if err := w.describeChange(ctx, f, &in); err != nil {
		return err
	}
	if in.Checkers, err = a.checkers(w, f.deny); err != nil {
		return err
	}
	if in.Paths, in.Links, err = a.walk(ctx, w); err != nil {
		return err
	}

	// The verdict on this change needs no memory, so a fault in the index does not stop it.
	memory, state, err := a.remembered(ctx, w)
	if err != nil {
		a.warn("going on without earlier results: %v", err)
	}
	in.Head, in.Earlier = w.snapshot, state.Warrants
	in.Head.Renamed, in.Head.Fuzzy = state.Renamed, f.fuzzy
	result, err := recheck.Run(ctx, in)
	if err != nil {
		return err
	}
	// A claim's text can give away a credential that its detail holds bare.
	for i := range result.Claims {
		result.Claims[i].Text = a.redact(result.Claims[i].Text)
	}
	if memory != nil {
		if err := memory.Record(result, in.Changes); err != nil {
			a.warn("these results are not in this checkout's index: %v", err)
		}
	}
	for _, claim := range result.Claims {
		if claim.Corrupt {
			a.warn("%s", claim.Detail)
		}
	}
	return cmp.Or(show(result), exit(Status(result.Exit)))
}

// checkerTrust checks the flags against each other. A flag outranks the environment.
func (f revalidateFlags) checkerTrust(setting config.CheckerTrust) (_ recheck.Trust, err error) {
	switch {
	case f.since != "" && f.changedPaths != "", f.since == "" && f.changedPaths == "" && !f.all:
		return recheck.TrustBase, errors.New("provide exactly one of --since <ref> or --changed-paths <file>, or ask for --all")
	case f.source != "" && f.trust != "" && f.source != f.trust:
		return recheck.TrustBase, errors.New("--checker-source and --checker-trust are one flag; give it once")
	}
	if flag := cmp.Or(f.source, f.trust); flag != "" {
		if setting, err = config.OneOf(flag, config.TrustHead, config.TrustBase); err != nil {
			return recheck.TrustBase, fmt.Errorf("--checker-source: %w", err)
		}
	}
	if setting == config.TrustHead {
		return recheck.TrustHead, nil
	} else if f.since == "" {
		return recheck.TrustBase, errors.New("checker-source=base needs --since <base ref>, which is where the claims come from")
	}
	return recheck.TrustBase, nil
}

// remembered opens the index and reads it. With an error, it returns neither.
func (a *app) remembered(ctx context.Context, w *workspace) (*index.Index, index.State, error) {
	memory, err := index.Open(ctx, w.Local)
	if err != nil {
		return nil, index.State{}, err
	}
	memory.Actor = a.Mask(cmp.Or(a.Env["GITHUB_ACTOR"], a.Env["GIT_AUTHOR_NAME"], a.Env["USER"]))
	memory.Mask = a.redact
	state, err := memory.State()
	if err != nil {
		return nil, index.State{}, err
	}
	return memory, state, nil
}
