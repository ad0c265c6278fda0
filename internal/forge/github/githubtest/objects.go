package githubtest

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assay/internal/git/gittest"
)

// Files reads every file of a branch or commit, byte for byte.
func (s *Server) Files(revision string) gittest.Files {
	s.t.Helper()
	defer s.lock()()
	files := gittest.Files{}
	for name := range strings.FieldsFuncSeq(s.Git.Git("ls-tree", "-r", "-z", "--name-only", revision), func(r rune) bool { return r == 0 }) {
		content, err := s.Git.Command("cat-file", "blob", revision+":"+name).Output()
		if err != nil {
			s.t.Fatalf("githubtest: cannot read %s: %v", name, err)
		}
		files[name] = string(content)
	}
	return files
}

// pushing hides a route from a person who cannot push, as GitHub does.
func pushing(handler func(*call) answer) func(*call) answer {
	return func(c *call) answer {
		if !c.user.bot && c.user.role < Write {
			return notFound
		}
		return handler(c)
	}
}

func unprocessable(message string) answer { return refuse(http.StatusUnprocessableEntity, message) }

func created(id string) answer { return answer{http.StatusCreated, object{"sha": id}} }

func (s *Server) hasObject(kind, id string) bool {
	found, err := s.Git.Command("cat-file", "-t", "--end-of-options", id).Output()
	return err == nil && commitPattern.MatchString(id) && string(found) == kind+"\n"
}

func (s *Server) getCommit(c *call) answer {
	id := c.PathValue("commit_sha")
	if !s.hasCommit(id) {
		return notFound
	}
	return answer{body: object{"sha": id, "tree": object{"sha": s.Git.Git("rev-parse", id+"^{tree}")}}}
}

func (s *Server) createBlob(c *call) answer {
	var request struct{ Content, Encoding string }
	if !s.decode(c, &request) {
		return badJSON
	}
	if request.Encoding == "base64" {
		content, err := base64.StdEncoding.DecodeString(request.Content)
		if err != nil {
			return invalid("content", "content is not valid Base64")
		}
		request.Content = string(content)
	}
	return created(s.Git.Feed(request.Content, "hash-object", "-w", "--no-filters", "--stdin"))
}

func (s *Server) createTree(c *call) answer {
	var request struct {
		Base string `json:"base_tree"`
		Tree []struct{ Path, Mode, Type, SHA string }
	}
	switch {
	case !s.decode(c, &request):
		return badJSON
	case request.Base != "" && !s.hasObject("tree", request.Base):
		return unprocessable("base_tree is not a valid tree oid")
	case len(request.Tree) == 0:
		return unprocessable("Invalid tree info")
	}
	var steps [][]string
	if request.Base != "" {
		steps = append(steps, []string{"read-tree", request.Base})
	}
	for _, entry := range request.Tree {
		switch {
		case entry.Type != "blob" || !slices.Contains([]string{"100644", "100755", "120000"}, entry.Mode) || !s.hasObject("blob", entry.SHA):
			return unprocessable("tree.sha " + entry.SHA + " is not a valid blob")
		case strings.HasPrefix(entry.Path, ".github/workflows/") && c.user.bot && !c.grants.allow("workflows", "write"):
			return notAccessible
		}
		steps = append(steps, []string{"update-index", "--add", "--replace", "--cacheinfo", entry.Mode, entry.SHA, entry.Path})
	}
	// An index of its own leaves the checkout alone.
	index := s.Git.Path(filepath.Join(".git", fmt.Sprint("index-", s.nextID())))
	defer os.Remove(index)
	var output []byte
	for _, step := range append(steps, []string{"write-tree"}) {
		git := s.Git.Command(step...)
		git.Env = append(git.Env, "GIT_INDEX_FILE="+index)
		var err error
		if output, err = git.Output(); err != nil {
			return unprocessable("tree.path contains a malformed path component")
		}
	}
	return created(strings.TrimSpace(string(output)))
}

func (s *Server) createCommit(c *call) answer {
	var request struct {
		Message, Tree string
		Parents       []string
	}
	switch {
	case !s.decode(c, &request):
		return badJSON
	case !s.hasObject("tree", request.Tree):
		return unprocessable("Tree SHA does not exist")
	}
	args := []string{"commit-tree", request.Tree}
	for _, parent := range request.Parents {
		if !s.hasCommit(parent) {
			return unprocessable("Parent SHA does not exist or is not a commit object")
		}
		args = append(args, "-p", parent)
	}
	return created(s.Git.Feed(request.Message, args...))
}
