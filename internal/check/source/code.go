package source

import (
	"context"
	"errors"

	"assay/internal/check"
	"assay/internal/check/pyregex"
	"assay/internal/syntax"
)

func parseCode(operand string) (question, error) {
	pattern, err := pyregex.Compile(operand, true)
	return func(ctx context.Context, f file) check.Result { return f.code(ctx, pattern) }, err
}

func (f file) code(ctx context.Context, pattern *pyregex.Regexp) check.Result {
	if f.language == syntax.Unknown {
		// As in dorian, which is how a script with no extension is read.
		f.language = syntax.Python
	}
	outline, err := f.outline(ctx)
	if err != nil {
		return f.unparsed("code_unparseable", err)
	}
	if f.language == syntax.Python && len(outline.Errors) > 0 {
		return f.misparsed("code_unparseable", outline.Errors[0])
	}
	result := f.search(ctx, pattern, outline.Code(), "code_missing")
	if sure := outline.CommentsSureUntil; sure < len(outline.Text) && result.Status != check.Error {
		if result.Status == check.Fail || result.Place.EndLine >= check.PlaceOf(f.path, outline.Text, sure, sure).Line {
			return f.misparsed("code_unparseable", outline.Errors[0])
		}
	}
	return result
}

func (f file) search(ctx context.Context, pattern *pyregex.Regexp, text, missing string) check.Result {
	switch start, end, found, err := pattern.Find(ctx, text); {
	case errors.Is(err, context.DeadlineExceeded):
		return check.Errored("regex_timeout")
	case err != nil:
		return check.Errored("regex_failed: %v", err)
	case !found:
		return check.Failed(f.whole(), "%s", missing)
	default:
		return check.Passed(check.PlaceOf(f.path, text, start, end))
	}
}
