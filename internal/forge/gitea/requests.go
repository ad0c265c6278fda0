package gitea

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	sdk "code.gitea.io/sdk/gitea"

	"assay/internal/forge/rest"
)

// What a request needs of the token and its account.
const (
	readRepository  = "the scope `read:repository`"
	writeRepository = "write access to the repository, and the scope `write:repository`"
	readIssues      = "the scope `read:issue`"
	writeIssues     = "write access to the repository, and the scope `write:issue`"
)

// refusal is an answer with a failing status, which the SDK's errors do not keep.
type refusal struct {
	status int
	said   string
}

func (r *refusal) Error() string { return fmt.Sprint("Gitea answered with status ", r.status) }

func refusalOf(err error) (status int, said string) {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status, r.said
	}
	return 0, ""
}

func statusOf(err error) int {
	status, _ := refusalOf(err)
	return status
}

// failed words err, which may be nil, for someone who has to fix it.
func (c *Client) failed(doing, needs string, err error) error {
	return service.Failed(rest.Task{Doing: doing, Needs: needs}, err, c.token)
}

// outcome and answer take the results of a call of the SDK.
func outcome(resp *sdk.Response, err error) error {
	if err != nil && resp != nil && resp.StatusCode >= http.StatusMultipleChoices {
		return &refusal{resp.StatusCode, err.Error()}
	}
	return err
}

func answer[T any](value T, resp *sdk.Response, err error) (T, error) {
	return value, outcome(resp, err)
}

// get is for what the SDK cannot ask for, or cannot decode. It gives the same results.
func get[T any](ctx context.Context, c *Client, path string) (value T, _ *sdk.Response, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.address()+"/api/v1"+path, nil)
	if err != nil {
		return value, nil, err
	}
	data, resp, err := c.send(req)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, resp, err
}

func (c *Client) send(req *http.Request) ([]byte, *sdk.Response, error) {
	req.Header.Set("User-Agent", "assay")
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body) // The transport has bounded it.
	if err == nil && resp.StatusCode >= http.StatusMultipleChoices {
		said := struct{ Message string }{http.StatusText(resp.StatusCode)}
		_ = json.Unmarshal(data, &said)
		err = errors.New(said.Message)
	}
	return data, &sdk.Response{Response: resp}, err
}

const (
	// pageSize is only a wish: each instance has its own limit, which is 50 unless it is set.
	pageSize = 100
	maxPages = 100
)

var errHoles = errors.New("the server left an entry out of the list")

// collect reads a list until it has as many entries as Gitea counts, or else to an empty page.
// A short page shows nothing.
func collect[T any](keep func(*T) bool, fetch func(sdk.ListOptions) ([]*T, *sdk.Response, error)) ([]*T, error) {
	read := 0
	return rest.Collect(maxPages, keep, func(page int) ([]*T, bool, error) {
		items, resp, err := fetch(sdk.ListOptions{Page: page, PageSize: pageSize})
		if err := checkList(items, resp, err); err != nil {
			return nil, false, err
		}
		read += len(items)
		total, uncounted := strconv.Atoi(resp.Header.Get("X-Total-Count"))
		return items, len(items) > 0 && (uncounted != nil || read < total), nil
	})
}

func checkList[T any](items []*T, resp *sdk.Response, err error) error {
	for _, item := range items {
		if err == nil && item == nil {
			return errHoles
		}
	}
	return outcome(resp, err)
}

// maxEmptyPages is how many in a row are taken for the end of a sifted list.
const maxEmptyPages = 3

// sifted reads a list that Gitea pages first and then rids of what the reader may not see, so
// that an empty page need not be the last. Before 1.26 it gives the list whole if no page is
// named, and then ignores the limit. Counted is set if X-Total-Count is of the whole list.
func sifted[T any](ctx context.Context, c *Client, path string, counted bool) (_ []*T, certain bool, _ error) {
	ctx = rest.NotJSON.In(ctx) // An empty list may be null.
	isAll := func(read int, resp *sdk.Response) bool {
		return counted && resp.Header.Get("X-Total-Count") == strconv.Itoa(read)
	}
	items, resp, err := get[[]*T](ctx, c, path+"?limit=1")
	if err := checkList(items, resp, err); err != nil {
		return nil, false, err
	}
	if len(items) > 1 || isAll(len(items), resp) {
		return items, true, nil
	}
	read, empty := 0, 0
	items, err = rest.Collect(maxPages, rest.Everything, func(page int) ([]*T, bool, error) {
		items, resp, err := get[[]*T](ctx, c, fmt.Sprintf("%s?page=%d&limit=%d", path, page, pageSize))
		if err := checkList(items, resp, err); err != nil {
			return nil, false, err
		}
		if read, empty = read+len(items), empty+1; len(items) > 0 {
			empty = 0
		}
		return items, empty < maxEmptyPages && !isAll(read, resp), nil
	})
	return items, false, err
}
