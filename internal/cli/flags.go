package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"assay/internal/config"
	"assay/internal/run"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	choices []T
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "word" }

func (c choice[T]) Set(text string) (err error) {
	*c.value, err = config.OneOf(text, c.choices...)
	return err
}

// addChoice adds a flag whose default is its first choice.
func addChoice[T ~string](command *cobra.Command, value *T, name, usage string, choices ...T) {
	*value = choices[0]
	command.Flags().Var(choice[T]{value, choices}, name, usage)
	offer(command, name, choices...)
}

// offer gives shell completion a flag's choices.
func offer[T ~string](command *cobra.Command, name string, choices ...T) {
	words := make([]string, len(choices))
	for i, word := range choices {
		words[i] = string(word)
	}
	// This fails only for a flag that does not exist, which a test of completion shows.
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// revision refuses an empty value, which an unset shell variable gives and which
// would otherwise select the default without a word.
type revision struct{ value *string }

func (r revision) String() string { return *r.value }
func (r revision) Type() string   { return "rev" }

func (r revision) Set(text string) error {
	if *r.value = text; text == "" {
		return errors.New("name a branch, tag or commit")
	}
	return nil
}

func addTargetFlags(command *cobra.Command, target *run.LocalTarget) {
	command.Flags().StringVarP(&target.Dir, "directory", "C", "", "work on the repository in `dir`")
	command.Flags().Var(revision{&target.Base}, "base", "compare from the merge base with this, and take settings from it (default: the default branch)")
}

func suggestFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	nearest, _ := config.Nearest(unknown.GetSpecifiedName(), names)
	return fmt.Errorf("%w; did you mean --%s?", err, nearest)
}
