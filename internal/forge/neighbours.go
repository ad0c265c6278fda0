package forge

import (
	"context"
	"errors"
)

// ErrNoRepository means that a repository does not exist, or that the credential cannot see it.
var ErrNoRepository = errors.New("no such repository can be seen")

// Neighbours tells of repositories on the same code host.
type Neighbours interface {
	// Repository takes a name like "owner/name", which may be this repository's own.
	Repository(ctx context.Context, name string) (Repository, error)
	// CanRead reports whether an account is known to be able to read a repository.
	CanRead(ctx context.Context, repository, login string) (bool, error)
	// Readers lists the login of everyone who can read a private repository.
	Readers(ctx context.Context, repository string) ([]string, error)
}

// Visibility says who can read a repository. The zero value is unknown.
type Visibility string

// The visibilities. Internal is everyone in the owner's enterprise or instance.
const (
	Public   Visibility = "public"
	Internal Visibility = "internal"
	Private  Visibility = "private"
)

// Repository is a repository as the forge names it now, after any move.
type Repository struct {
	Name, DefaultBranch string
	Visibility          Visibility
	Remote              Remote
}
