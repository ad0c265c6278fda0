package gitea

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // It is how git names objects.
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

const (
	sha256Length = 2 * sha256.Size

	folderMode, plainMode, executableMode = "040000", "100644", "100755"
)

// An objectKind is named in an object's id, and numbered in a pack.
type objectKind struct {
	name   string
	number byte
}

var commitObject, treeObject, blobObject = objectKind{"commit", 1}, objectKind{"tree", 2}, objectKind{"blob", 3}

// pack gathers the objects of one commit in git's pack format.
type pack struct {
	idLength int
	list     func(tree string) ([]sdk.GitEntry, error)
	added    map[string]bool
	objects  bytes.Buffer
}

func newPack(parent string, list func(tree string) ([]sdk.GitEntry, error)) *pack {
	return &pack{idLength: len(parent), list: list, added: map[string]bool{}}
}

func (p *pack) sum(data []byte) []byte {
	if p.idLength == sha256Length {
		sum := sha256.Sum256(data)
		return sum[:]
	}
	sum := sha1.Sum(data) //nolint:gosec // As above.
	return sum[:]
}

func (p *pack) add(kind objectKind, content []byte) (id string) {
	id = hex.EncodeToString(p.sum(fmt.Appendf(nil, "%s %d\x00%s", kind.name, len(content), content)))
	if !p.added[id] {
		p.added[id] = true
		// The size's lowest four bits share a byte with the kind.
		size := uint64(len(content))
		p.objects.Write(binary.AppendUvarint(nil, size>>4<<7|uint64(kind.number)<<4|size&0xf))
		packed := zlib.NewWriter(&p.objects)
		_, _ = packed.Write(content) // A buffer does not fail.
		_ = packed.Close()
	}
	return id
}

func (p *pack) bytes() []byte {
	data := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(p.added))) //nolint:gosec // A commit has few.
	data = append(data, p.objects.Bytes()...)
	return append(data, p.sum(data)...)
}

func (p *pack) addCommit(commit forge.Commit, author *sdk.User, at time.Time) (string, error) {
	tree, err := p.addTree(commit.Parent, commit.Files)
	if err != nil {
		return "", err
	}
	plain := strings.NewReplacer("<", "", ">", "", "\n", "", "\x00", "").Replace
	who := fmt.Sprintf("%s <%s> %d +0000", plain(author.UserName), plain(author.Email), at.Unix())
	return p.add(commitObject, fmt.Appendf(nil, "tree %s\nparent %s\nauthor %s\ncommitter %s\n\n%s\n", tree, commit.Parent, who, who, commit.Message.String())), nil
}

// addTree writes files, whose paths start in it, over a tree. With no base, the folder is new.
func (p *pack) addTree(base string, files []forge.File) (id string, err error) {
	entries := map[string]sdk.GitEntry{}
	if base != "" {
		listed, err := p.list(base)
		if err != nil {
			return "", err
		}
		for _, e := range listed {
			// JSON cannot carry such a name, so the commit would rename the file.
			if strings.ContainsRune(e.Path, utf8.RuneError) {
				return "", errors.New("a folder that it changes holds a name that is not UTF-8")
			}
			entries[e.Path] = e
		}
	}
	below := map[string][]forge.File{}
	for _, file := range files {
		name, inner, inFolder := strings.Cut(file.Path, "/")
		old, exists := entries[name]
		switch {
		case !rest.IsSegment(name) || strings.EqualFold(name, ".git") || strings.Contains(name, "\x00"):
			return "", fmt.Errorf("%.80q cannot be part of a file's path", name)
		case inFolder:
			file.Path = inner
			below[name] = append(below[name], file)
		case exists && old.Mode != plainMode && old.Mode != executableMode:
			return "", fmt.Errorf("%.80q is not a regular file", name)
		case file.Executable:
			entries[name] = sdk.GitEntry{Path: name, Mode: executableMode, SHA: p.add(blobObject, []byte(file.Content))}
		default:
			entries[name] = sdk.GitEntry{Path: name, Mode: plainMode, SHA: p.add(blobObject, []byte(file.Content))}
		}
	}
	for name, inner := range below {
		old, exists := entries[name]
		if exists && (old.Mode != folderMode || rest.CheckCommit(old.SHA) != nil) {
			return "", fmt.Errorf("%.80q is not a folder", name)
		}
		if id, err = p.addTree(old.SHA, inner); err != nil {
			return "", err
		}
		entries[name] = sdk.GitEntry{Path: name, Mode: folderMode, SHA: id}
	}
	return p.addEntries(slices.Collect(maps.Values(entries)))
}

func (p *pack) addEntries(entries []sdk.GitEntry) (string, error) {
	order := func(e sdk.GitEntry) string {
		if e.Mode == folderMode {
			return e.Path + "/"
		}
		return e.Path
	}
	slices.SortFunc(entries, func(a, b sdk.GitEntry) int { return strings.Compare(order(a), order(b)) })
	var content []byte
	for _, e := range entries {
		id, err := hex.DecodeString(e.SHA)
		if err != nil || len(e.SHA) != p.idLength {
			return "", fmt.Errorf("%s gave no id for %.80q", service.Name, e.Path)
		}
		content = fmt.Appendf(content, "%s %s\x00%s", strings.TrimPrefix(e.Mode, "0"), e.Path, id)
	}
	return p.add(treeObject, content), nil
}
