package git

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"
)

// packsIn names the packs in a folder of which either file is there. A folder that
// cannot be read has none that could be used.
func packsIn(dir string) (names []packName) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if ext := filepath.Ext(file.Name()); ext == ".pack" || ext == ".idx" {
			names = append(names, packName(strings.TrimSuffix(file.Name(), ext)))
		}
	}
	return slices.Compact(names)
}

func (n packName) data(dir string) string  { return filepath.Join(dir, string(n)+".pack") }
func (n packName) index(dir string) string { return filepath.Join(dir, string(n)+".idx") }

func (n packName) link(from, to string) error {
	if err := os.Link(n.data(from), n.data(to)); err != nil {
		return err
	}
	return os.Link(n.index(from), n.index(to))
}

// remove takes the folder too, if that is then empty.
func (n packName) remove(dir string) {
	for _, name := range []string{n.index(dir), n.data(dir), dir} {
		_ = os.Remove(name) // What stays is found at the next start.
	}
}

// stat gives the room that both files take in whole blocks, and when they were last used.
func (n packName) stat(dir string) (bytes int64, used time.Time, err error) {
	const block = 4 << 10
	for _, name := range []string{n.data(dir), n.index(dir)} {
		info, err := os.Stat(name)
		if err != nil {
			return 0, time.Time{}, err
		}
		bytes, used = bytes+(info.Size()+block-1)/block*block, info.ModTime()
	}
	return bytes, used, nil
}

var errBadIndex = errors.New("not the index of a pack")

// splitByIndex parts ids into those that a pack's index lists, and the rest. The format
// is gitformat-pack's version 2: a header, 256 running counts, and then the sorted ids.
func splitByIndex(index []byte, ids []ID) (listed, rest []ID, err error) {
	const header, firstID = "\xfftOc\x00\x00\x00\x02", 8 + 256*4
	if len(index) < firstID || !bytes.HasPrefix(index, []byte(header)) {
		return nil, nil, errBadIndex
	}
	count, table := int64(binary.BigEndian.Uint32(index[firstID-4:])), index[firstID:]
	for _, id := range ids {
		raw, err := hex.DecodeString(string(id))
		if err != nil || count*int64(len(raw)) > int64(len(table)) {
			return nil, nil, errBadIndex
		}
		if _, found := sort.Find(int(count), func(i int) int { return bytes.Compare(raw, table[i*len(raw):][:len(raw)]) }); found {
			listed = append(listed, id)
		} else {
			rest = append(rest, id)
		}
	}
	return listed, rest, nil
}
