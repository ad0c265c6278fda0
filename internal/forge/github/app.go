package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	gh "github.com/google/go-github/v93/github"

	"assay/internal/forge"
	"assay/internal/lazy"
)

// installedApp mints tokens of the App's installation on the repository, and of no other.
type installedApp struct {
	options Options
	signedIn
}

// asApp signs afresh each time, as a run can outlast a proof.
func asApp(options Options) (api *gh.Client, proof string, err error) {
	if proof, err = signAsApp(options.AppID, options.AppKey); err != nil {
		return nil, "", err
	}
	api, err = newAPI(options, credential{token: proof})
	return api, proof, err
}

// signIn finds the App's installation, and mints a token for a run that reaches only repo.
func signIn(ctx context.Context, options Options, repo repository) (signedIn, error) {
	api, proof, err := asApp(options)
	if err != nil {
		return signedIn{}, err
	}
	installed, _, err := api.Apps.GetRepositoryInstallation(ctx, repo.owner, repo.name)
	switch {
	case statusOf(err) == http.StatusNotFound:
		return signedIn{}, fmt.Errorf("install the App on %s", repo)
	case statusOf(err) == http.StatusUnauthorized:
		return signedIn{}, errors.New("GitHub does not accept the App's id and key; check that they belong together, and this machine's clock")
	case err != nil:
		return signedIn{}, task{"find the App's installation", readContents}.failed(err, proof)
	case installed.GetAppSlug() == "":
		return signedIn{}, errors.New("GitHub's answer lacks the App's name")
	}
	app := &installedApp{options, signedIn{id: installed.GetID(), slug: installed.GetAppSlug(), granted: installed.GetPermissions()}}

	level := "write"
	if options.ReadOnly {
		level = "read"
	}
	app.token, err = app.mint(ctx, repo, &gh.InstallationPermissions{
		Contents: new("read"), PullRequests: &level, Checks: &level,
		Actions: readIfGranted(app.granted.GetActions()), Issues: readIfGranted(app.granted.GetIssues()),
	})
	if errors.Is(err, errNotGranted) {
		err = fmt.Errorf("give the App these permissions: contents read, pull requests %s, checks %[1]s", level)
	}
	return app.signedIn, err
}

// errNotGranted means that the installation lacks a permission, or does not reach a repository.
var errNotGranted = errors.New("the App was not granted that")

func (a *installedApp) mint(ctx context.Context, repo repository, permissions *gh.InstallationPermissions) (string, error) {
	api, proof, err := asApp(a.options)
	if err != nil {
		return "", err
	}
	minted, _, err := api.Apps.CreateInstallationToken(ctx, a.id, &gh.InstallationTokenOptions{Repositories: []string{repo.name}, Permissions: permissions})
	switch {
	case statusOf(err) == http.StatusUnprocessableEntity:
		return "", errNotGranted
	case err != nil:
		return "", task{"mint the App's token", readContents}.failed(err, proof)
	case minted.GetToken() == "":
		return "", errors.New("GitHub's answer lacks the App's token")
	}
	return minted.GetToken(), nil
}

// client has a new token, with just these permissions on repo.
func (a *installedApp) client(ctx context.Context, repo repository, permissions *gh.InstallationPermissions) (*Client, error) {
	token, err := a.mint(ctx, repo, permissions)
	if err != nil {
		return nil, err
	}
	c := &Client{repo: repo, token: token}
	return c, c.connect(a.options)
}

// allowedTo gives a writer for a task that an App's everyday token may not do. Any other token stays as it is.
func (w writer) allowedTo(ctx context.Context, do task, permissions *gh.InstallationPermissions) (writer, error) {
	if w.app == nil || w.app.options.ReadOnly {
		return w, nil
	}
	c, err := w.app.client(ctx, w.repo, permissions)
	if errors.Is(err, errNotGranted) {
		err = fmt.Errorf("%w; give the App `%s`", forge.ErrForbidden, do.needs)
	}
	return writer{c}, do.failed(err, w.token)
}

// readIfGranted is for what a review can do without. Asking for more than the App has would get no token.
func readIfGranted(level string) *string {
	if level == "" {
		return nil
	}
	return new("read")
}

func signAsApp(id, pastedKey string) (string, error) {
	if id == "" || pastedKey == "" {
		return "", errors.New("set both the App's id and its private key")
	}
	key, err := parseKey(pastedKey)
	if err != nil {
		return "", err
	}
	// GitHub allows ten minutes. A minute at each end is for clocks that differ.
	now := time.Now()
	return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    id,
		IssuedAt:  jwt.NewNumericDate(now.Add(-time.Minute)),
		ExpiresAt: jwt.NewNumericDate(now.Add(9 * time.Minute)),
	}).SignedString(key)
}

const maxKeyBytes = 64 << 10

var (
	keyPattern = lazy.Regexp(`(-----BEGIN [A-Z ]+-----)([^-]+)(-----END [A-Z ]+-----)`)
	lineBreaks = strings.NewReplacer(`\r`, "", `\n`, "")
)

// parseKey takes PEM whose line breaks may have become CRLF, spaces or a literal \n.
func parseKey(pasted string) (*rsa.PrivateKey, error) {
	if parts := keyPattern().FindStringSubmatch(pasted[:min(len(pasted), maxKeyBytes)]); parts != nil {
		body := strings.Join(strings.Fields(lineBreaks.Replace(parts[2])), "")
		if key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(parts[1] + "\n" + body + "\n" + parts[3])); err == nil {
			return key, nil
		}
	}
	return nil, errors.New("the App's key is no RSA private key; paste the whole .pem file, with its BEGIN and END lines")
}
