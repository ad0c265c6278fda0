package warrant

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// schema reads and writes a T as a JSON object.
type schema[T any] struct {
	defaults       T
	fields, sorted []field[T]
}

type field[T any] struct {
	name   string
	needed bool
	read   func(*decoder, *T) error
	write  func(*encoder, *T)
}

func newSchema[T any](defaults T, fields ...field[T]) *schema[T] {
	sorted := slices.Clone(fields)
	slices.SortFunc(sorted, func(a, b field[T]) int { return strings.Compare(a.name, b.name) })
	return &schema[T]{defaults: defaults, fields: fields, sorted: sorted}
}

func (f field[T]) required() field[T] {
	f.needed = true
	return f
}

func (s *schema[T]) read(d *decoder, v *T) error {
	if err := d.open('{', "an object in { }"); err != nil {
		return err
	}
	return s.readFields(d, v)
}

// readFields reads what follows the opening brace.
func (s *schema[T]) readFields(d *decoder, v *T) error {
	*v = s.defaults
	start, seen := d.InputOffset(), uint(0)
	for d.PeekKind() != '}' {
		name, err := d.quoted()
		if err != nil {
			return err
		}
		switch i := s.index(name); {
		case i < 0:
			err = s.skip(d, name)
		case seen&(1<<i) != 0:
			err = d.errorf("the key is given twice; keep one")
		default:
			seen |= 1 << i
			err = s.fields[i].read(d, v)
		}
		if err != nil {
			return err
		}
	}
	if err := d.close(); err != nil {
		return err
	}
	for i := range s.fields {
		if f := &s.fields[i]; f.needed && seen&(1<<i) == 0 {
			return d.errorAt(start, fmt.Sprintf("the key %q is missing", f.name))
		}
	}
	return nil
}

func (s *schema[T]) index(name string) int {
	for i := range s.fields {
		if s.fields[i].name == name {
			return i
		}
	}
	return -1
}

// skip passes over an unknown key. One such as "Checkers" is refused in a typed file,
// where ignoring it would seal a claim that nothing checks.
func (s *schema[T]) skip(d *decoder, name string) error {
	if d.typed {
		loose := looseName(name)
		for _, f := range s.fields {
			if looseName(f.name) == loose {
				return d.errorf("write the key as %q", f.name)
			}
		}
	}
	return d.SkipValue()
}

// looseName leaves out letter case and what lies between words.
func looseName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' || r == ' ' }), "")
}

func (s *schema[T]) write(e *encoder, v *T) {
	fields := s.fields
	if e.canonical {
		fields = s.sorted
	}
	e.open('{')
	for i := range fields {
		e.key(i, fields[i].name)
		fields[i].write(e, v)
	}
	e.close('}', len(fields))
}

func text[T any](name string, at func(*T) *string) field[T] {
	return field[T]{
		name:  name,
		read:  func(d *decoder, v *T) error { return d.text(at(v)) },
		write: func(e *encoder, v *T) { e.text(at(v)) },
	}
}

// textOrNull holds null as "". The flag marks a real "", which gives another id.
func textOrNull[T any](name string, at func(*T) (*string, *bool)) field[T] {
	return field[T]{
		name: name,
		read: func(d *decoder, v *T) error {
			if d.PeekKind() == 'n' {
				return d.SkipValue()
			}
			value, blank := at(v)
			err := d.text(value)
			*blank = *value == ""
			return err
		},
		write: func(e *encoder, v *T) {
			if value, blank := at(v); *value != "" || *blank {
				e.text(value)
			} else {
				e.raw("null")
			}
		},
	}
}

func number[T any](name string, at func(*T) *Number) field[T] {
	return field[T]{
		name:  name,
		read:  func(d *decoder, v *T) error { return d.number(at(v)) },
		write: func(e *encoder, v *T) { e.raw(at(v).String()) },
	}
}

func boolean[T any](name string, at func(*T) *bool) field[T] {
	return field[T]{
		name:  name,
		read:  func(d *decoder, v *T) error { return d.boolean(at(v)) },
		write: func(e *encoder, v *T) { e.raw(strconv.FormatBool(*at(v))) },
	}
}

func object[T, E any](name string, s *schema[E], at func(*T) *E) field[T] {
	return field[T]{
		name:  name,
		read:  func(d *decoder, v *T) error { return s.read(d, at(v)) },
		write: func(e *encoder, v *T) { s.write(e, at(v)) },
	}
}

// objectOrNull reads {} as null.
func objectOrNull[T, E any](name string, s *schema[E], at func(*T) **E) field[T] {
	return field[T]{
		name: name,
		read: func(d *decoder, v *T) error {
			if d.PeekKind() == 'n' {
				return d.SkipValue()
			}
			if err := d.open('{', "an object in { }, or null"); err != nil {
				return err
			}
			if d.PeekKind() == '}' {
				return d.close()
			}
			*at(v) = new(E)
			return s.readFields(d, *at(v))
		},
		write: func(e *encoder, v *T) {
			if value := *at(v); value != nil {
				s.write(e, value)
			} else {
				e.raw("null")
			}
		},
	}
}

func texts[T any](name string, at func(*T) *[]string) field[T] {
	return list(name, at, (*decoder).text, (*encoder).text)
}

func objects[T, E any](name string, s *schema[E], at func(*T) *[]E) field[T] {
	return list(name, at, s.read, s.write)
}

func list[T, E any](name string, at func(*T) *[]E, read func(*decoder, *E) error, write func(*encoder, *E)) field[T] {
	return field[T]{
		name: name,
		read: func(d *decoder, v *T) error {
			if err := d.open('[', "a list in [ ]"); err != nil {
				return err
			}
			for items := at(v); d.PeekKind() != ']'; {
				var zero E
				*items = append(*items, zero)
				if err := read(d, &(*items)[len(*items)-1]); err != nil {
					return err
				}
			}
			return d.close()
		},
		write: func(e *encoder, v *T) {
			items := *at(v)
			e.open('[')
			for i := range items {
				e.item(i)
				write(e, &items[i])
			}
			e.close(']', len(items))
		},
	}
}
