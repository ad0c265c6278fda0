package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/lazy"
	"assay/internal/origin"
)

const (
	maxLogBytes = 16 << 20
	// keptLogBytes is far more than is shown, so that a secret is masked whole.
	keptLogBytes = 64 << 10
)

// JobLog implements [forge.BackgroundReader]. A job and its check run share an id.
func (c *Client) JobLog(ctx context.Context, id forge.CheckID) (string, error) {
	read := task{"read the job's log", readActions}
	address, resp, err := c.api.Actions.GetWorkflowJobLogs(ctx, c.repo.owner, c.repo.name, int64(id), 1)
	if err != nil && resp != nil {
		// go-github's own error has no status, or else repeats the signed address.
		err = &gh.ErrorResponse{Response: resp.Response, Message: http.StatusText(resp.StatusCode)}
	}
	if err != nil {
		return "", read.failed(err, c.token)
	}
	if !isLogAddress(address, c.api.BaseURL()) {
		return "", read.failed(errors.New("GitHub keeps it at an address that is not plain https"), c.token)
	}
	log, err := download(ctx, address)
	return endOfLog(log), read.failed(err, c.token)
}

func isLogAddress(address *url.URL, api string) bool {
	return address.User == nil && (address.Scheme == "https" || address.Scheme == "http" && strings.HasPrefix(api, "http:"))
}

// download has a client of its own, which knows no credential: the address is signed.
func download(ctx context.Context, address *url.URL) (string, error) {
	ctx, cancel := service.Deadline(ctx)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	req.Close = true
	resp, err := origin.Client(address).Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("its store answered with status %d", resp.StatusCode)
	}
	log, err := origin.ReadAll(resp.Body, maxLogBytes)
	if errors.Is(err, origin.ErrTooLarge) {
		err = fmt.Errorf("it is over the limit of %d MiB", maxLogBytes>>20)
	}
	return string(log), err
}

// logNoise is the time before each line, and colours.
var logNoise = lazy.Regexp(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[\d;]*[mK]`)

// endOfLog leaves out what follows the last error, which is the runner tidying up.
func endOfLog(log string) string {
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at+len(line)]
	}
	if len(log) > keptLogBytes {
		_, log, _ = strings.Cut(log[len(log)-keptLogBytes:], "\n")
	}
	return strings.TrimSpace(logNoise().ReplaceAllString(log, ""))
}
