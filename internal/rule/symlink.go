package rule

import (
	"strings"

	"assay/internal/diff"
	"assay/internal/lazy"
	"assay/internal/report"
)

// Linux's own limits on following a link.
const (
	maxLinkHops  = 40
	maxLinkBytes = 4096
)

var absoluteTarget = lazy.Regexp(`^(?:[/\\]|[A-Za-z]:)`)

// destination says where a link leads, from best to worst.
type destination int

const (
	inside destination = iota
	unknown
	outside
)

func escapingSymlinks(s *subject, emit func(report.Finding)) {
	file := s.file
	if file == nil || file.Mode != diff.Symlink {
		return
	}
	leads := unknown
	if file.Content == diff.Text {
		leads = follow(file.Path, file.New, s.links)
		if file.OldMode == diff.Symlink && file.Old == file.New && follow(file.OldPath, file.Old, nil) >= leads {
			return
		}
	}
	f := report.Finding{
		Severity: report.Blocker,
		Title:    "Symlink leaves the repository",
		Body:     "Whatever follows this link in a checkout, such as a build, a packager or a docs site, reads or writes a file that is not part of the project: one on that machine, or git's own.",
		Fix:      "Point the link at a path inside the repository, or commit the file itself.",
	}
	if file.Content == diff.Text {
		f.Line = 1
	}
	switch {
	case leads == inside:
		return
	case file.New == "/dev/null":
		f.Severity = report.Concern
	case leads == unknown:
		f.Severity = report.Concern
		f.Title = "Symlink may leave the repository"
		f.Body = "Where this link leads could not be worked out from the change alone. " + f.Body
	}
	emit(f)
}

// follow resolves a link a name at a time, as a file system does. Cleaning the
// path instead would miss that "dir/.." depends on whether dir is a link.
func follow(path, target string, links map[string]string) destination {
	w := linkWalk{links: links}
	if slash := strings.LastIndexByte(path, '/'); slash >= 0 {
		w.at = path[:slash]
	}
	w.walk(target)
	return w.leads
}

type linkWalk struct {
	links map[string]string
	// at is the path reached so far, and empty at the repository's root.
	at    string
	hops  int
	leads destination
}

func (w *linkWalk) walk(target string) {
	if absoluteTarget().MatchString(target) {
		w.leads = outside
		return
	}
	descended := false
	for name := range strings.FieldsFuncSeq(target, func(r rune) bool { return r == '/' || r == '\\' }) {
		switch {
		case w.leads == outside || name == ".." && w.at == "" || strings.EqualFold(name, ".git"):
			w.leads = outside
			return
		case w.hops > maxLinkHops || max(len(w.at), len(target)) > maxLinkBytes:
			w.leads = unknown
			return
		case name == "..":
			w.at = w.at[:max(strings.LastIndexByte(w.at, '/'), 0)]
			if descended {
				w.leads = unknown
			}
		case name != ".":
			descended = true
			w.enter(name)
		}
	}
}

func (w *linkWalk) enter(name string) {
	next := strings.TrimPrefix(w.at+"/"+name, "/")
	if target, isLink := w.links[next]; isLink {
		w.hops++
		w.walk(target)
		return
	}
	w.at = next
}
