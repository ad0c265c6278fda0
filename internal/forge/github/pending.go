package github

import (
	"context"
	"errors"

	"assay/internal/forge"
)

func (c *Client) Repository(context.Context, string) (forge.Repository, error) {
	return forge.Repository{}, errors.ErrUnsupported
}
func (c *Client) CanRead(context.Context, string, string) (bool, error) {
	return false, errors.ErrUnsupported
}
func (c *Client) Readers(context.Context, string) ([]string, error) {
	return nil, errors.ErrUnsupported
}
func (w writer) Commit(context.Context, forge.Commit) (string, error) {
	return "", errors.ErrUnsupported
}
func (w writer) OpenDraft(context.Context, forge.Draft) (int, error) { return 0, errors.ErrUnsupported }
