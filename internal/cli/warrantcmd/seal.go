package warrantcmd

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/config"
	"assay/internal/warrant"
	"assay/internal/warrant/seal"
)

// sealFlags are what seal and verify share.
type sealFlags struct {
	request seal.Request
	claims  string
	deny    denial
}

func (f *sealFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.claims, "claims", "", "the claims `file`")
	flags.StringVar(&f.request.Supersede, "supersede", "", "the `id` of the warrant that this one replaces")
	flags.BoolVar(&f.request.AllowRestricted, "allow-restricted", false, allowRestrictedUsage)
	flags.BoolVar(&f.request.NoQuotes, "no-quotes", false, "leave the anchors' quotes out of the sidecar")
	f.request.BindingGate, f.request.StrengthGate = seal.GateOff, seal.GateOff
	flags.Var(gateFlag{&f.request.BindingGate}, "binding-gate", "for a claim that a change could slip past: off, warn or fail")
	flags.Var(gateFlag{&f.request.StrengthGate}, "strength-gate", "for a claim that its checkers could not disprove: off, warn or fail")
	f.deny.addFlags(command)
}

const allowRestrictedUsage = "seal even if the read-set holds files that pyproject.toml restricts"

type gateFlag struct{ gate *seal.Gate }

func (g gateFlag) String() string { return string(*g.gate) }
func (g gateFlag) Type() string   { return "mode" }

func (g gateFlag) Set(text string) (err error) {
	*g.gate, err = config.OneOf(text, seal.GateOff, seal.GateWarn, seal.GateFail)
	return err
}

func oneArtifact(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one artifact, as in `assay warrant %s`", command.Use)
	}
	return nil
}

func (a *app) verifyCommand() *cobra.Command {
	var flags sealFlags
	command := &cobra.Command{
		Use:   "verify ARTIFACT --claims FILE",
		Short: "Check claims against the files that they name, and seal them",
		Args:  oneArtifact,
		RunE: func(command *cobra.Command, args []string) error {
			w, err := a.sealArtifact(command.Context(), args[0], flags, (*seal.Repo).Verify)
			if err != nil {
				return err
			}
			backed := 0
			for _, claim := range w.Claims {
				if claim.Backed() {
					backed++
				}
			}
			a.line("verified %d/%d claim(s) against current sources -> %s", backed, len(w.Claims), w.Path())
			return nil
		},
	}
	flags.add(command)
	return command
}

func (a *app) sealCommand() *cobra.Command {
	var flags sealFlags
	var readSet string
	command := &cobra.Command{
		Use:   "seal ARTIFACT --readset FILE --claims FILE",
		Short: "Check claims against a captured read-set, and seal them",
		Args:  oneArtifact,
		RunE: func(command *cobra.Command, args []string) error {
			set, err := readInput("--readset", readSet, warrant.ParseReadSet)
			if err != nil {
				return err
			}
			_, err = a.sealArtifact(command.Context(), args[0], flags, func(repo *seal.Repo, ctx context.Context, request seal.Request) (seal.Result, error) {
				return repo.Seal(ctx, request, set)
			})
			return err
		},
	}
	flags.add(command)
	command.Flags().StringVar(&readSet, "readset", "", "the `file` that capture wrote")
	for _, name := range []string{"extract", "extract-mode", "extract-consensus", "model"} {
		command.Flags().BoolFunc(name, "", func(string) error {
			return fmt.Errorf("dorian's `seal --%s` is not offered by Assay; `assay warrant draft DOCUMENT` drafts claims for you to read and seal", name)
		})
		command.Flags().Lookup(name).Hidden = true
	}
	return command
}

type sealFunc func(*seal.Repo, context.Context, seal.Request) (seal.Result, error)

func (a *app) sealArtifact(ctx context.Context, artifact string, flags sealFlags, run sealFunc) (_ *warrant.Warrant, err error) {
	request := flags.request
	if request.Claims, err = readInput("--claims", flags.claims, warrant.ParseClaims); err != nil {
		return nil, err
	}
	s, err := a.openForSealing(ctx, flags.deny)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if request.Artifact, err = s.artifact(artifact); err != nil {
		return nil, err
	}
	if request.Supersede, err = s.fullID(request.Supersede, request.Artifact); err != nil {
		return nil, err
	}
	result, err := run(s.repo, ctx, request)
	return result.Warrant, a.finishSeal(ctx, s, result, err)
}

// fullID completes the short id that status prints, when it is the artifact's own.
func (s *sealer) fullID(id, artifact string) (string, error) {
	const shortID = 23
	if id == "" || regexp.MustCompile(`^sha256:[0-9a-f]{64}$`).MatchString(id) {
		return id, nil
	}
	old, err := s.repo.Load(artifact)
	if err != nil || old == nil || len(id) < shortID || !strings.HasPrefix(old.ID, id) {
		return "", fmt.Errorf("--supersede: %.80q is not a warrant's id, which is sha256: and 64 hex digits", id)
	}
	return old.ID, nil
}

func (a *app) rebindCommand() *cobra.Command {
	var deny denial
	var allowRestricted bool
	command := &cobra.Command{
		Use:   "rebind ARTIFACT",
		Short: "Widen a warrant's watches to today's code, and seal it again",
		Args:  oneArtifact,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			s, err := a.openForSealing(ctx, deny)
			if err != nil {
				return err
			}
			defer s.close()
			old, err := s.sealed(args[0])
			if err != nil {
				return err
			}
			result, err := s.repo.Rebind(ctx, old, allowRestricted)
			if result.Kept {
				a.line("%s", old.ID)
				a.line("%s already covers its symbol-definer watches; nothing to rebind", old.Path())
				return nil
			}
			if err := a.finishSeal(ctx, s, result, err); err != nil {
				return err
			}
			a.line("rebound %s (supersedes %s)", old.Path(), old.ID)
			return nil
		},
	}
	deny.addFlags(command)
	command.Flags().BoolVar(&allowRestricted, "allow-restricted", false, allowRestrictedUsage)
	return command
}

// finishSeal writes a seal's sidecar and prints its id, or gives its refusal a status.
func (a *app) finishSeal(ctx context.Context, s *sealer, result seal.Result, err error) error {
	if refusal, ok := errors.AsType[*seal.RefusedError](err); ok {
		for _, reason := range refusal.Reasons {
			a.warn("%s", reason)
		}
		return exit(Revoked)
	} else if _, ok := errors.AsType[*seal.CorruptError](err); ok {
		return &ExitError{Revoked, err}
	} else if _, ok := errors.AsType[*seal.ScopeError](err); ok {
		return &ExitError{Scope, err}
	} else if err != nil {
		return err
	}
	if w := result.Warrant; !result.Kept {
		content := w.Marshal()
		if len(content) > warrant.MaxBytes {
			return fmt.Errorf("%s would be over the limit of %d MiB; share the claims among several artifacts", w.Path(), warrant.MaxBytes>>20)
		}
		if err := replaceFile(s.WorkDir(), w.Path(), content); err != nil {
			return err
		}
	}
	if result.Restricted != nil {
		a.warn("sealed with restricted read-set entries: %s", strings.Join(result.Restricted, ", "))
	}
	// The sidecar is what counts, so the seal stands whatever becomes of the index.
	memory, _, err := a.remembered(ctx, s.workspace)
	if err == nil {
		err = memory.Sealed(result.Warrant)
	}
	if err != nil {
		a.warn("the seal is not in this checkout's index: %v", err)
	}
	a.line("%s", result.Warrant.ID)
	return nil
}
