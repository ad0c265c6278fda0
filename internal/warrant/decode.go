package warrant

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decoder reads one file's values, and says where a wrong one is.
type decoder struct {
	*jsontext.Decoder
	content string
	// typed is set for a file that people write.
	typed bool
}

// tokenisers keeps buffers from one sidecar to the next.
var tokenisers = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

func decode[T any](content string, s *schema[T], v *T, typed bool) (err error) {
	if len(content) > MaxBytes {
		return fmt.Errorf("the file is over the limit of %d MiB", MaxBytes>>20)
	}
	if typed {
		if content, _, err = transform.String(unicode.BOMOverride(transform.Nop), content); err != nil {
			return err
		}
	}
	d := &decoder{content: strings.TrimPrefix(content, "\uFEFF"), typed: typed}
	if strings.TrimSpace(d.content) == "" {
		return errors.New("the file is empty")
	}
	d.Decoder = tokenisers.Get().(*jsontext.Decoder)
	defer tokenisers.Put(d.Decoder)
	// The schema finds the repeats that matter, for less.
	d.Reset(strings.NewReader(d.content), jsontext.AllowDuplicateNames(true))

	err = s.read(d, v)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s: not valid JSON: %s", d.place(syntax.ByteOffset), d.explain(syntax))
	} else if err != nil {
		return err
	}
	if rest := strings.TrimLeft(d.content[d.InputOffset():], " \t\r\n"); rest != "" {
		return fmt.Errorf("%s: not valid JSON: there is more after the closing }", d.place(int64(len(d.content)-len(rest))))
	}
	return nil
}

// explain names the slips that people make.
func (d *decoder) explain(syntax *jsontext.SyntacticError) string {
	at := min(int(syntax.ByteOffset), len(d.content))
	before, rest := strings.TrimSpace(d.content[:at]), d.content[at:]
	first, size := utf8.DecodeRuneInString(rest)
	after, hasComma := strings.CutPrefix(rest, ",")
	after = strings.TrimSpace(after)
	switch {
	case errors.Is(syntax, io.ErrUnexpectedEOF):
		return "the file ends too soon; a bracket or a quote is not closed"
	case (hasComma || strings.HasSuffix(before, ",")) && (strings.HasPrefix(after, "}") || strings.HasPrefix(after, "]")):
		return "remove the comma after the last item"
	case first == 0, first == utf8.RuneError && size == 1:
		return "the file is in another encoding; save it as UTF-8"
	case first == '\'', first == '“', first == '”':
		return `text goes in straight double quotes (")`
	case first == '/', first == '#':
		return "JSON has no comments"
	case first == '\\' && !strings.HasPrefix(rest, `\u`):
		return `double the backslash, as in "\\s"`
	case first == '`':
		return "remove the Markdown code fence"
	case strings.HasPrefix(rest, "<<<<<<<"):
		return "a merge conflict is left in the file"
	case strings.HasPrefix(rest, "True"), strings.HasPrefix(rest, "False"), strings.HasPrefix(rest, "None"):
		return "write true, false and null in lower case"
	}
	return fmt.Sprintf("%.120v", syntax.Err)
}

func (d *decoder) place(offset int64) string {
	before := d.content[:min(int(offset), len(d.content))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", 1+strings.Count(before, "\n"), 1+utf8.RuneCountInString(line))
}

// errorf blames what was read last.
func (d *decoder) errorf(format string, args ...any) error {
	return d.errorAt(d.InputOffset(), fmt.Sprintf(format, args...))
}

func (d *decoder) errorAt(end int64, problem string) error {
	var path strings.Builder
	for token := range d.StackPointer().Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			fmt.Fprintf(&path, ".%.40s", token)
		}
	}
	if path.Len() > 0 {
		problem = strings.TrimPrefix(path.String(), ".") + ": " + problem
	}
	return fmt.Errorf("line %d: %s", 1+strings.Count(d.content[:end], "\n"), problem)
}

// mismatch refuses the next value, unless it is not JSON at all.
func (d *decoder) mismatch(want string) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	found := token.Kind().String()
	switch token.Kind() {
	case '"':
		found = "text in quotes"
	case '0':
		found = "a number"
	case '{':
		found = "an object"
	case '[':
		found = "a list"
	default:
	}
	return d.errorf("want %s, not %s", want, found)
}

func (d *decoder) open(bracket jsontext.Kind, want string) error {
	if d.PeekKind() != bracket {
		return d.mismatch(want)
	}
	_, err := d.ReadToken()
	return err
}

func (d *decoder) close() error {
	_, err := d.ReadToken()
	return err
}

// literal returns the next value as it is spelt, without copying it.
func (d *decoder) literal() (string, error) {
	value, err := d.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(d.InputOffset())
	return d.content[end-len(value) : end], nil
}

// quoted reads a key, or a value that is known to be a string.
func (d *decoder) quoted() (string, error) {
	spelt, err := d.literal()
	if err != nil {
		return "", err
	}
	if !strings.Contains(spelt, `\`) {
		return spelt[1 : len(spelt)-1], nil
	}
	text, err := jsontext.AppendUnquote(nil, spelt)
	return string(text), err
}

func (d *decoder) text(into *string) (err error) {
	if d.PeekKind() != '"' {
		return d.mismatch("text in quotes")
	}
	*into, err = d.quoted()
	return err
}

func (d *decoder) number(into *Number) error {
	if kind := d.PeekKind(); kind == 'n' {
		*into = Number{}
		return d.SkipValue()
	} else if kind != '0' {
		return d.mismatch("a number")
	}
	spelt, err := d.literal()
	if err != nil {
		return err
	}
	if *into, err = parseNumber(spelt); err != nil {
		return d.errorf("%v", err)
	}
	return nil
}

func (d *decoder) boolean(into *bool) error {
	kind := d.PeekKind()
	if kind != 't' && kind != 'f' {
		return d.mismatch("true or false")
	}
	*into = kind == 't'
	return d.SkipValue()
}
