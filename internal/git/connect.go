package git

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"assay/internal/lazy"
)

func (o RemoteOptions) check() error {
	switch u := o.URL; {
	case u == nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http":
		return usagef("a repository's address must start with https:// or http://")
	case u.User != nil || u.RawQuery != "" || u.Fragment != "":
		return usagef("a repository's address must hold no user, password, query or fragment")
	case strings.ContainsFunc(o.Authorization, unicode.IsControl):
		return usagef("the token holds a line break or another control character; set it again")
	}
	return nil
}

// networkEnv names the variables that say how this machine reaches a server.
var networkEnv = []string{
	"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY",
	"GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_PROXY_SSL_CAINFO",
}

// connect returns a runner that can reach this one address. The store reads no
// settings file but its own, so there is no credential helper, URL rewrite, bundle
// URI or packfile URI to turn off.
func (o RemoteOptions) connect(git runner) runner {
	// With another home, curl finds no .netrc.
	git = git.with(baseEnv(networkEnv...)...).with("GIT_ALLOW_PROTOCOL="+o.URL.Scheme, "HOME="+git.dir, "USERPROFILE="+git.dir)
	git.ownGroup = true
	for _, setting := range [][2]string{
		{"remote." + upstreamName + ".url", o.URL.String()},
		// Given here, these two stay out of the store's file, so no other command fetches.
		{"remote." + upstreamName + ".promisor", "true"},
		{"remote." + upstreamName + ".partialCloneFilter", "blob:none"},
		{"protocol.version", "2"},
		{"http.followRedirects", "false"},
		{"http.lowSpeedLimit", "1"},
		{"http.lowSpeedTime", "60"},
		{"fetch.unpackLimit", "1"},
		// Assay's own requests obey these variables, which git would pass over.
		{"http.sslCAInfo", os.Getenv("SSL_CERT_FILE")},
		{"http.sslCAPath", os.Getenv("SSL_CERT_DIR")},
	} {
		if setting[1] != "" {
			git = git.configured(setting[0], setting[1])
		}
	}
	if proxy := os.Getenv("HTTP_PROXY"); proxy != "" {
		git = git.with("http_proxy=" + proxy)
	}
	if o.Authorization != "" {
		git = git.configured("http."+o.URL.String()+".extraHeader", "Authorization: "+o.Authorization)
	}
	return git
}

var (
	accessRefused = lazy.Regexp(`could not read Username|Authentication failed|returned error: 40[134]|repository '.*' not found`)
	redirected    = lazy.Regexp(`returned error: 30\d`)
	objectRefused = lazy.Regexp(`not our ref|unadvertised object`)
)

// UnreachableError is a server that failed or was too slow, and did not refuse.
type UnreachableError struct{ error }

func (e *UnreachableError) Unwrap() error { return e.error }

// explain adds a remedy to a failed exchange with the server.
func (o RemoteOptions) explain(err error) error {
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		return err
	}
	exit.stderr = o.scrub(exit.stderr)
	switch {
	case accessRefused().MatchString(exit.stderr):
		return fmt.Errorf("%s refused access, or does not exist; the token needs the right to read its code (on GitHub, `contents: read`): %w", o.URL, exit)
	case redirected().MatchString(exit.stderr):
		return fmt.Errorf("%s redirects, and no redirect is followed; use the repository's present address: %w", o.URL, exit)
	case objectRefused().MatchString(exit.stderr):
		return fmt.Errorf("%s will not serve an object by its id; a force push may have removed it, so run the review again: %w", o.URL, exit)
	default:
		return &UnreachableError{fmt.Errorf("cannot read from %s: %w", o.URL, exit)}
	}
}

// scrub removes the credential from what a server said, as sent and as decoded.
func (o RemoteOptions) scrub(text string) string {
	credential := o.Authorization[strings.LastIndexByte(strings.TrimSpace(o.Authorization), ' ')+1:]
	forms := []string{strings.TrimSpace(credential)}
	if decoded, err := base64.StdEncoding.DecodeString(forms[0]); err == nil {
		_, password, _ := strings.Cut(string(decoded), ":")
		forms = append(forms, string(decoded), password)
	}
	for _, form := range forms {
		if form != "" {
			text = strings.ReplaceAll(text, form, "***")
		}
	}
	return text
}
