package doctor

import (
	"cmp"
	"context"
	"io/fs"

	"assay/internal/config"
	"assay/internal/forge/all"
	"assay/internal/git"
)

// Site is a checkout as its user has left it. The zero value is none.
type Site struct {
	// Files is nil without a work tree, and Address without a remote on a server.
	Files   fs.FS
	Address *all.RepositoryAddress
}

// OpenSite finds the checkout that holds dir, which may be empty.
func OpenSite(ctx context.Context, dir string) (site Site, _ error) {
	local, err := git.Open(ctx, cmp.Or(dir, "."))
	if err != nil {
		return site, err
	}
	defer local.Close()
	if local.HasWorkTree() {
		if site.Files, err = local.WorkFS(); err != nil {
			return site, err
		}
	}
	remotes, err := local.RemoteAddresses(ctx)
	for i := 0; i < len(remotes) && site.Address == nil; i++ {
		site.Address, _ = all.ParseRepositoryAddress(remotes[i]) // A remote may be a folder.
	}
	return site, err
}

// Settings reads the repository's from the work tree. No review does, since they may be a stranger's.
func (s Site) Settings() (config.Repo, error) {
	if s.Files == nil {
		return config.Repo{}, nil
	}
	return config.LoadRepo(git.OnDisk{FS: s.Files}, "disk")
}
