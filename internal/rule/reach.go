package rule

import (
	"context"
	"path"
	"slices"
	"strings"

	"assay/internal/lazy"
	"assay/internal/lookup"
	"assay/internal/syntax"
)

// certainty is how sure it is that a mention meant a removed definition.
type certainty int

const (
	unrelated certainty = iota
	likely
	sure
)

func when(condition bool, level certainty) certainty {
	if condition {
		return level
	}
	return unrelated
}

// reach is where a removed name could be seen, by its language's rules.
type reach struct {
	// home reports whether a definition in a file would stand in for the removed one.
	home func(path string) bool
	// hint says whether a file could use the name, and gives text that it would then hold.
	hint  func(path string) (text string, wanted bool)
	judge func(user *source, m mention) (certainty, error)
	// unsearchedTwin means that a file which the default branch ignores can be imported in the module's place.
	unsearchedTwin bool
}

// nowhere is the reach of a name that may be supplied in a way that cannot be followed.
var nowhere = reach{home: func(string) bool { return false }, hint: func(string) (string, bool) { return "", false }}

// builtIn holds the names that a language supplies, and that projects define for its older versions.
var builtIn = map[syntax.Language]string{
	syntax.Go:     "any clear comparable max min new len cap copy close delete print println error init main",
	syntax.Python: "_",
	syntax.JavaScript: "fetch crypto performance process require module exports console window document global globalThis name URL URLSearchParams Buffer " +
		"Promise Map Set Request Response Headers Event AbortController TextEncoder TextDecoder structuredClone atob btoa __dirname __filename " +
		"Awaited NoInfer Omit Partial Pick Record Required",
	syntax.Java: "notify notifyAll wait clone equals finalize getClass hashCode toString compareTo name ordinal values valueOf",
	syntax.Ruby: "Array Class Comparable Dir Enumerable Exception File Float Hash IO Integer Kernel Module Numeric Object Proc Process Range Regexp Set String Symbol Thread Time",
	syntax.Rust: "Result Option Box String Vec Default From Into drop default from clone cmp partial_cmp eq ne hash fmt main",
	syntax.C:    "bool true false NULL main strdup strndup strnlen strlcpy strlcat strsep memmem getline asprintf vasprintf snprintf",
}

// isFollowed leaves out locals, fields, and what the outline may have misread.
func (r *removal) isFollowed() bool {
	for d := r.Parent; d != nil; d = d.Parent {
		if d.Kind != syntax.Type && d.Kind != syntax.Module {
			return false
		}
	}
	isImported := strings.HasPrefix(r.Value.Text(), "require(")
	outermost, _, _ := strings.Cut(r.Scope, ".")
	isPatch := r.old.Language == syntax.Ruby && hasWord(builtIn[syntax.Ruby], outermost)
	return !r.Doubtful && !isImported && !isPatch && r.Kind != syntax.Field && lookup.IsName(r.word()) && !strings.Contains(r.Scope, "(") &&
		!strings.HasPrefix(r.Name, "__") && !hasWord(builtIn[family(r.old.path)], r.Name) && (!r.Declared || r.old.Language != syntax.C)
}

func (r *removal) isMember() bool { return r.Scope != "" }

// owner is the name of a member's type.
func (r *removal) owner() string { return r.Scope[strings.LastIndexByte(r.Scope, '.')+1:] }

func (r *removal) isDefinedIn(home *source) bool {
	switch {
	case r.isMember() || home.Language == syntax.Ruby:
		return home.has(r.Name, binds, labels)
	case home.Language == syntax.Go || home.Language == syntax.C:
		// A prototype announces a function, but does not supply it.
		return slices.ContainsFunc(home.Find(r.Name), func(d *syntax.Definition) bool { return d.Scope == "" && !d.Declared })
	default:
		return home.has(r.Name, binds)
	}
}

// isFree reports whether a mention is a plain name that nothing in its file accounts for.
func isFree(user *source, m mention, name string) bool {
	return m.role == reads && m.owner == "" && !user.has(name, binds) && !user.importsAll() &&
		!slices.ContainsFunc(user.Imports, func(i syntax.Import) bool { return boundBy(user.Language, i) == name })
}

// boundBy is the name that an import brings into its file.
func boundBy(language syntax.Language, i syntax.Import) string {
	switch {
	case i.Alias != "":
		return i.Alias
	case i.Name != "":
		return i.Name
	case language == syntax.Go:
		return path.Base(i.Path)
	case language == syntax.Python:
		first, _, _ := strings.Cut(i.Path, ".")
		return first
	default:
		return ""
	}
}

func (t *tracer) reachOf(ctx context.Context, r *removal) (reach, error) {
	switch language := family(r.old.path); {
	case language == syntax.Ruby || language == syntax.C:
		return r.globalReach(), nil
	case r.isMember():
		return t.memberReach(ctx, r)
	case language == syntax.Go:
		return t.goReach(ctx, r)
	case language == syntax.Java:
		return r.javaReach(), nil
	default:
		return t.moduleReach(ctx, r)
	}
}

// compoundName matches names of several words, which a library is unlikely to share by chance.
var compoundName = lazy.Regexp(`[A-Za-z0-9]_+[A-Za-z]|[a-z0-9][A-Z]`)

// globalReach is never sure: in Ruby and C, any library can supply any name.
func (r *removal) globalReach() reach {
	own := r.in.path()
	isPrivate := r.old.Language == syntax.C && path.Ext(own) == ".c" && (r.Kind != syntax.Function || hasWord(r.Signature, "static"))
	isShared := !isPrivate && compoundName().MatchString(r.Name)
	if r.Conditional && r.old.Language == syntax.C && r.Kind != syntax.Macro && !isShared || r.delegates() {
		return nowhere
	}
	return reach{
		home: func(name string) bool { return !isPrivate || name == own || path.Ext(name) == ".h" },
		hint: func(name string) (string, bool) { return "", name == own || isShared },
		judge: func(user *source, m mention) (certainty, error) {
			isOurs := m.owner == "" || user.Language == syntax.Ruby && (m.owner == "self" || strings.HasSuffix(m.owner, r.owner()) || isShared && r.Kind == syntax.Method)
			isLocal := slices.ContainsFunc(user.of(r.Name), func(other mention) bool {
				return other.role == binds && !slices.ContainsFunc(user.Find(r.Name), func(d *syntax.Definition) bool { return d.Span.Line <= other.line && other.line <= d.Span.EndLine })
			})
			return when(isOurs && !isLocal, likely), nil
		},
	}
}

// delegates reports whether a method passed its work to another of its name, which must exist.
func (r *removal) delegates() bool {
	body := r.old.Text[r.Header.End:max(r.Header.End, r.Span.End)]
	return r.Kind == syntax.Method && (strings.Contains(body, "."+r.Name) || hasWord(body, "super") || strings.Contains(r.Signature, "@Override"))
}

// memberReach has no types to go by, so any member of the same name stands in.
func (t *tracer) memberReach(ctx context.Context, r *removal) (reach, error) {
	own, dir := r.in.path(), path.Dir(r.in.path())
	if r.delegates() {
		return nowhere, nil
	}
	if r.old.Language == syntax.Go && !isExported(r.Name) {
		beside := func(name string) bool { return path.Dir(name) == dir }
		return reach{
			home: beside, hint: func(name string) (string, bool) { return "", beside(name) },
			judge: func(user *source, m mention) (certainty, error) {
				return when(m.owner != "" && m.owner != "C" && user.pkg == r.old.pkg && !isUnbuilt(user), sure), nil
			},
		}, nil
	}
	now, err := t.successor(ctx, r)
	if now == nil || err != nil {
		return nowhere, err
	}
	isCompound := compoundName().MatchString(r.Name) && r.Kind == syntax.Method
	if inherits(now) {
		return r.privateReach(isCompound), nil
	}
	return reach{
		home: func(name string) bool {
			// In Java a nested type may have moved to a file of its own.
			return name == own || path.Base(name) == r.Name+".java" || isCompound && r.old.Language != syntax.Java || r.old.Language == syntax.Go && path.Dir(name) == dir
		},
		hint: func(name string) (string, bool) {
			return r.owner(), name == own || isCompound || r.old.Language == syntax.Java
		},
		judge: func(user *source, m mention) (certainty, error) {
			if user.Language == syntax.Java {
				return r.judgeJavaMember(user, m), nil
			}
			isInside := user.path == own && slices.ContainsFunc(user.Enclosing(m.line), func(d *syntax.Definition) bool { return d.Scope == r.Scope })
			isSelf := isInside && slices.Contains([]string{"self", "Self", "cls", "this"}, m.owner)
			return when(isSelf || m.owner == r.owner() || m.owner != "" && isCompound && hasWord(user.Text, r.owner()), likely), nil
		},
	}, nil
}

// privateReach follows a method that a supertype from a library is unlikely to have.
func (r *removal) privateReach(isCompound bool) reach {
	if !isCompound || !strings.HasPrefix(r.Name, "_") && !hasWord(r.Signature, "private") {
		return nowhere
	}
	return reach{
		home: func(string) bool { return true },
		hint: func(name string) (string, bool) { return "", name == r.in.path() },
		judge: func(user *source, m mention) (certainty, error) {
			return when(m.owner == "self" || m.owner == "this" || user.Language == syntax.Java && isFree(user, m, r.Name), likely), nil
		},
	}
}

// successor is the file that lost a name, as it is at the head. It is nil if there is none.
func (t *tracer) successor(ctx context.Context, r *removal) (*source, error) {
	if _, exists := slices.BinarySearch(t.paths, r.in.path()); !exists {
		return nil, nil
	}
	return t.source(ctx, r.in.path(), "")
}

var inheritance = lazy.Regexp(`\b(?:extends|implements)\b|^class \w+\([^)]`)

// inherits reports whether a file's types may have members that it does not spell out.
func inherits(s *source) bool {
	return strings.Contains(s.Text, "lombok") || strings.Contains(s.Text, "__getattr") || strings.Contains(s.Text, "Deref for") ||
		slices.ContainsFunc(s.Definitions, func(d *syntax.Definition) bool {
			isEmbedded := s.Language == syntax.Go && d.Kind == syntax.Field && !strings.ContainsAny(strings.TrimSpace(strings.Split(d.Signature, "`")[0]), " \t")
			return isEmbedded || d.Kind == syntax.Type && inheritance().MatchString(d.Signature)
		})
}

func (r *removal) judgeJavaMember(user *source, m mention) certainty {
	switch {
	case m.role == imports:
		return when(slices.Contains(user.Imports, syntax.Import{Path: r.old.pkg + "." + r.Scope, Name: r.Name, Line: m.line}), sure)
	case user.path == r.in.path() && (m.owner == "this" || isFree(user, m, r.Name)):
		// An anonymous class has members that the outline cannot know.
		return when(!slices.ContainsFunc(user.Enclosing(m.line), func(d *syntax.Definition) bool {
			return strings.Contains(d.Scope, "(") || d.Parent != nil && d.Parent.Kind != syntax.Type
		}), sure)
	default:
		return when(m.owner == r.Scope && r.seesJavaType(user, r.Scope), sure)
	}
}

func (r *removal) seesJavaType(user *source, name string) bool {
	for _, i := range user.Imports {
		if i.Name == name {
			return i.Path == r.old.pkg
		}
	}
	return user.pkg == r.old.pkg && (user.path == r.in.path() || !user.has(name, binds))
}

func (r *removal) javaReach() reach {
	return reach{
		home: func(name string) bool {
			return path.Base(name) == r.Name+".java" || path.Dir(name) == path.Dir(r.in.path())
		},
		hint: func(string) (string, bool) { return r.old.pkg, true },
		judge: func(user *source, m mention) (certainty, error) {
			if m.role == imports {
				return when(slices.Contains(user.Imports, syntax.Import{Path: r.old.pkg, Name: r.Name, Line: m.line}), sure), nil
			}
			if user.pkg != r.old.pkg || !isFree(user, m, r.Name) {
				return unrelated, nil
			}
			// A supertype may have a nested type of that name.
			return max(likely, when(!inherits(user), sure)), nil
		},
	}
}
