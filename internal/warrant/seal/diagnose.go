package seal

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"assay/internal/warrant"
)

// Diagnosis says whether a claim is rechecked when it should be, and whether its
// checkers could show it false. Its JSON is dorian's.
type Diagnosis struct {
	ClaimID  string    `json:"claim_id"`
	Flags    []Flag    `json:"flags"`
	Mentions []Mention `json:"mentions"`
	Backing  Backing   `json:"strength"`
	Text     string    `json:"text"`
	Watch    []string  `json:"watch"`
}

// Flag is a weakness in how a claim is tied to files.
type Flag string

// All but SingleFile fail the binding gate.
const (
	Unbacked          Flag = "unbacked"
	SingleFile        Flag = "single-file"
	ShortLiteral      Flag = "short-literal"
	AmbiguousMention  Flag = "ambiguous-mention"
	TriggerOnlySymbol Flag = "trigger-only-symbol"
	UnwatchedMention  Flag = "unwatched-mention"
)

// Mention is a token of a claim, and some files that hold it and are not watched.
type Mention struct {
	Token string   `json:"token"`
	Files []string `json:"unwatched_files"`
}

const (
	maxMentions, maxMentionFiles = 5, 5
	minLiteralLength             = 6
)

// Diagnose judges each claim of a warrant, and runs nothing.
func (r *Repo) Diagnose(ctx context.Context, w *warrant.Warrant) ([]Diagnosis, error) {
	s, err := r.survey(ctx, w.Claims, false)
	if err != nil {
		return nil, err
	}
	entries := indexEntries(w.ReadSet)
	diagnoses := make([]Diagnosis, len(w.Claims))
	for i, claim := range w.Claims {
		var watches, supported []string
		for _, checker := range claim.Checkers {
			watches = append(watches, checker.Watch...)
		}
		for _, entry := range entries.supports(claim) {
			supported = append(supported, entry.URI)
		}
		d := Diagnosis{ClaimID: claim.ID, Text: claim.Text, Flags: []Flag{}, Watch: append([]string{}, sortedSet(watches, supported)...)}
		d.Mentions = s.unwatched(claim, d.Watch, w.Artifact.URI)
		d.flag(Unbacked, !claim.Backed())
		d.flag(SingleFile, len(sortedSet(watches)) == 1)
		d.flag(ShortLiteral, slices.ContainsFunc(claim.Checkers, hasShortLiteral))
		d.flag(AmbiguousMention, claim.LoadBearing && s.ambiguous(claim, d.Watch))
		d.flag(TriggerOnlySymbol, claim.LoadBearing && r.watchesUnread(claim, watches, entries))
		d.flag(UnwatchedMention, len(d.Mentions) > 0)
		d.Backing = r.backing(claim, d.Flags)
		diagnoses[i] = d
	}
	return diagnoses, nil
}

func (d *Diagnosis) flag(flag Flag, applies bool) {
	if applies {
		d.Flags = append(d.Flags, flag)
	}
}

// unwatched leaves out the artifact and its claims file, which mention every token.
func (s *survey) unwatched(claim warrant.Claim, watches []string, artifact string) []Mention {
	own := []string{
		artifact, artifact + ".claims.json", strings.TrimSuffix(artifact, path.Ext(artifact)) + ".claims.json",
		path.Join(path.Dir(artifact), "claims.json"),
	}
	mentions := []Mention{}
	for _, token := range s.tokens[claim.ID] {
		var files []string
		for _, file := range s.mentions[token] {
			if len(files) < maxMentionFiles && !slices.Contains(own, file) && !covers(watches, file) {
				files = append(files, file)
			}
		}
		if files != nil && len(mentions) < maxMentions {
			mentions = append(mentions, Mention{token, files})
		}
	}
	return mentions
}

func (s *survey) ambiguous(claim warrant.Claim, watches []string) bool {
	return slices.ContainsFunc(s.tokens[claim.ID], func(token string) bool {
		return len(s.symbols[token]) > 1 && !slices.ContainsFunc(s.symbols[token], func(file string) bool { return covers(watches, file) })
	})
}

// watchesUnread reports whether some watch sets off checkers that would not notice the change.
func (r *Repo) watchesUnread(claim warrant.Claim, watches []string, entries readSetIndex) bool {
	tests := r.testReach(claim)
	read := slices.Concat(tests.near, tests.far)
	for _, checker := range claim.Checkers {
		if form, _ := formOf(checker); form == shellForm {
			read = append(read, checker.Watch...)
		}
		read = append(read, r.reads(checker, entries)...)
	}
	isRead := map[string]bool{}
	for _, name := range read {
		isRead[path.Clean(name)] = true
	}
	return slices.ContainsFunc(watches, func(watch string) bool { return !isRead[path.Clean(watch)] })
}

func hasShortLiteral(c warrant.Checker) bool {
	var literal string
	var found bool
	switch form, operand := formOf(c); form {
	case stringForm:
		_, literal, found = strings.Cut(operand, "::")
	case shellForm:
		literal, found = grepPattern(shellWords(operand))
	}
	return found && utf8.RuneCountInString(literal) < minLiteralLength
}

func grepPattern(command []string) (pattern string, found bool) {
	if len(command) == 0 || !listed(" grep egrep fgrep rg ", path.Base(command[0])) {
		return "", false
	}
	for i := 1; i < len(command); i++ {
		if word := command[i]; listed(" -- -e --regexp ", word) && i+1 < len(command) {
			return command[i+1], true
		} else if !strings.HasPrefix(word, "-") {
			return word, true
		}
	}
	return "", false
}
