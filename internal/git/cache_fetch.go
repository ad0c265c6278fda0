package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// shelf is a hash of the whole address, so no spelling of one can reach another's folder.
func (o RemoteOptions) shelf() shelf {
	sum := sha256.Sum256([]byte(o.URL.String()))
	return shelf(hex.EncodeToString(sum[:]))
}

// fetchThroughCache asks the server only for the blobs that the cache lacks, and keeps those.
func (u *upstream) fetchThroughCache(ctx context.Context, ids []ID) error {
	ids, err := u.takeCached(ctx, ids)
	if err != nil || len(ids) == 0 {
		return err
	}
	before := packsIn(u.packDir())
	if err := u.fetchByID(ctx, ids); err != nil {
		return err
	}
	for _, name := range packsIn(u.packDir()) {
		if !slices.Contains(before, name) {
			u.Cache.keep(u.shelf(), u.packDir(), name)
		}
	}
	return nil
}

// takeCached copies what it can into the store, and returns the ids that are still
// absent. Packs that do not give what they list are discarded.
func (u *upstream) takeCached(ctx context.Context, ids []ID) ([]ID, error) {
	objects := filepath.Join(u.local.dir, "lent")
	defer os.RemoveAll(objects)
	lent, listed := u.borrow(ids, filepath.Join(objects, "pack"))
	if len(lent) == 0 {
		return ids, nil
	}
	ctx, stop := watch(ctx, u.checkBytes)
	defer stop()
	defer u.reportSize()
	if err := u.copyObjects(ctx, objects, listed); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		u.removeUnfinishedPacks()
	}
	absent, err := u.absent(ctx, ids)
	if err != nil {
		return nil, err
	}
	if len(absent) > len(ids)-len(listed) {
		u.Cache.discard(lent...)
	}
	return absent, u.checkBytes()
}

// borrow links into dir the packs that list any of ids.
func (u *upstream) borrow(ids []ID, dir string) (lent []*cachedPack, listed []ID) {
	for _, p := range u.Cache.packs(u.shelf()) {
		var held, rest []ID
		index, err := os.ReadFile(p.name.index(u.Cache.shelfDir(p.shelf)))
		if err == nil {
			held, rest, err = splitByIndex(index, ids)
		}
		if err == nil && len(held) > 0 {
			err = errors.Join(os.MkdirAll(dir, 0o700), u.Cache.lend(p, dir))
		}
		if err != nil {
			u.Cache.discard(p)
		} else if len(held) > 0 {
			lent, listed, ids = append(lent, p), append(listed, held...), rest
		}
		if len(ids) == 0 {
			break
		}
	}
	return lent, listed
}

// copyObjects moves objects as a server would, in a pack from whose content git works out
// each id afresh. So a damaged file can lose an object, and cannot alter one.
func (u *upstream) copyObjects(ctx context.Context, objects string, ids []ID) error {
	send := u.local.with("GIT_OBJECT_DIRECTORY="+objects).command(ctx, "pack-objects", "--stdout", "--quiet", "--window=0", "--threads=1", "--delta-base-offset")
	receive := u.local.command(ctx, "index-pack", "--stdin", "--threads=1")
	out, in, err := os.Pipe()
	if err != nil {
		return err
	}
	send.Stdin, send.Stdout, receive.Stdin = strings.NewReader(joinIDs(ids)), in, out
	sendErr, receiveErr := send.Start(), receive.Start()
	// With these closed, either git ends when the other does.
	return errors.Join(sendErr, receiveErr, in.Close(), out.Close(), send.Wait(), receive.Wait())
}

// removeUnfinishedPacks keeps what a failed git left from counting as downloaded.
func (u *upstream) removeUnfinishedPacks() {
	files, _ := os.ReadDir(u.packDir())
	for _, file := range files {
		if strings.HasPrefix(file.Name(), "tmp_") {
			_ = os.Remove(filepath.Join(u.packDir(), file.Name())) // It goes with the store anyway.
		}
	}
}

func (u *upstream) reportSize() { u.Cache.inUse(u.local.dir, u.packBytes()) }
