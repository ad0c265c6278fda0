package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	gh "github.com/google/go-github/v93/github"
)

// mint makes a token that reaches only repo, and returns it with the App's slug.
func mint(ctx context.Context, options Options, repo repository) (token, slug string, err error) {
	proof, err := signAsApp(options.AppID, options.AppKey)
	if err != nil {
		return "", "", err
	}
	options.Secret(proof)
	api, err := newAPI(options, proof)
	if err != nil {
		return "", "", err
	}

	installed, _, err := api.Apps.GetRepositoryInstallation(ctx, repo.owner, repo.name)
	switch {
	case statusOf(err) == http.StatusNotFound:
		return "", "", fmt.Errorf("install the App on %s", repo)
	case statusOf(err) == http.StatusUnauthorized:
		return "", "", errors.New("GitHub does not accept the App's id and key; check that they belong together, and this machine's clock")
	case err != nil:
		return "", "", task{"find the App's installation", readContents}.failed(err, proof)
	}

	level := "write"
	if options.ReadOnly {
		level = "read"
	}
	minted, _, err := api.Apps.CreateInstallationToken(ctx, installed.GetID(), &gh.InstallationTokenOptions{
		Repositories: []string{repo.name},
		Permissions: &gh.InstallationPermissions{
			Contents: new("read"), PullRequests: &level, Checks: &level,
			Actions: readIfGranted(installed.GetPermissions().GetActions()), Issues: readIfGranted(installed.GetPermissions().GetIssues()),
		},
	})
	switch {
	case statusOf(err) == http.StatusUnprocessableEntity:
		return "", "", fmt.Errorf("give the App these permissions: contents read, pull requests %s, checks %[1]s", level)
	case err != nil:
		return "", "", task{"mint the App's token", readContents}.failed(err, proof)
	case minted.GetToken() == "" || installed.GetAppSlug() == "":
		return "", "", errors.New("GitHub's answer lacks the App's token or name")
	}
	return minted.GetToken(), installed.GetAppSlug(), nil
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
	keyPattern = regexp.MustCompile(`(-----BEGIN [A-Z ]+-----)([^-]+)(-----END [A-Z ]+-----)`)
	lineBreaks = strings.NewReplacer(`\r`, "", `\n`, "")
)

// parseKey takes PEM whose line breaks may have become CRLF, spaces or a literal \n.
func parseKey(pasted string) (*rsa.PrivateKey, error) {
	if parts := keyPattern.FindStringSubmatch(pasted[:min(len(pasted), maxKeyBytes)]); parts != nil {
		body := strings.Join(strings.Fields(lineBreaks.Replace(parts[2])), "")
		if key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(parts[1] + "\n" + body + "\n" + parts[3])); err == nil {
			return key, nil
		}
	}
	return nil, errors.New("the App's key is no RSA private key; paste the whole .pem file, with its BEGIN and END lines")
}
