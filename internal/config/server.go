package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"assay/internal/lazy"
)

// Server is what `assay serve` goes by.
type Server struct {
	Listen string
	// Database is a file's path or a postgres:// address. It is empty without a setting or an absolute home.
	Database string
	// Forges are those that are served, and Owners the accounts on the one that the run is on.
	Forges []ForgeName
	Owners Owners

	WebhookSecret string
	// WebhookGrace is how long a secret is still accepted once its file holds another.
	WebhookGrace time.Duration
	AdminToken   string
	// OwnStateKey is set when the host chose the state's key, and it is not derived from another.
	OwnStateKey bool

	Workers, Attempts                                          int
	ReadTimeout, Settle, Backoff, Lease, JobTimeout, DrainTime time.Duration
	Retention                                                  time.Duration

	CacheDir   string
	CacheBytes int64
}

// Owners are the accounts whose repositories are served. The zero value allows none.
type Owners []string

// Allow reports whether a repository, such as "owner/name", is served. A subgroup's goes by its top group.
func (o Owners) Allow(repo string) bool {
	owner, _, _ := strings.Cut(repo, "/")
	return slices.Contains(o, "*") || ownerPattern().MatchString(owner) && containsFold(o, owner)
}

const loopback = "127.0.0.1"

var serverSettings = []setting{
	{
		key: "listen", fallback: loopback + ":3000", set: store(parseListen, func(h *Host) *string { return &h.Server.Listen }),
		meaning: "The address to listen on, also `--listen`. A port alone, `:PORT` and the variable `PORT` stay on loopback; `0.0.0.0:3000` is public.",
	},
	{
		key: "database", set: (*Host).setDatabase,
		meaning: "A SQLite file or a `postgres://` address, also `--database`. Unset, it is `assay/server.db` under `$XDG_STATE_HOME` or `~/.local/state`.",
	},
	{
		key: "allowed_owners", set: store(parseOwners, func(h *Host) *accounts { return &h.owners }),
		meaning: "Required: the users and organisations whose repositories are served, or `*` for all. On GitLab, the top groups. With [several forges](server.md#several-forges), write `gitlab:name`.",
	},
	{
		key: "webhook_secret", secret: true, set: store(asText, func(h *Host) *string { return &h.Server.WebhookSecret }),
		meaning: "The secret that signs deliveries. Required, unless each forge has its own.",
	},
	{
		key: "webhook_grace", fallback: "1h", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Server.WebhookGrace }),
		meaning: "How long the previous secret is accepted after its file changes.",
	},
	{
		key: "admin_token", secret: true, set: store(parseAdminToken, func(h *Host) *string { return &h.Server.AdminToken }),
		meaning: "Turns the page of runs on. At least 16 characters.",
	},
	{
		key: "read_timeout", fallback: "10s", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Server.ReadTimeout }),
		meaning: "How long a request's headers and body may take to arrive.",
	},
	{
		key: "workers", fallback: "16", set: store(between(1, 1000), func(h *Host) *int { return &h.Server.Workers }),
		meaning: "How many jobs this machine runs at once.",
	},
	{
		key: "settle_time", fallback: "5s", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Server.Settle }),
		meaning: "How long a push waits, so that a burst becomes one review.",
	},
	{
		key: "job_attempts", fallback: "5", set: store(between(1, 25), func(h *Host) *int { return &h.Server.Attempts }),
		meaning: "How often a failing job is tried.",
	},
	{
		key: "job_backoff", fallback: "15s", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Server.Backoff }),
		meaning: "The wait before the second attempt. It grows from there.",
	},
	{
		key: "job_lease", fallback: "20s", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Server.Lease }),
		meaning: "How long a machine may be silent before its jobs are taken over.",
	},
	{
		key: "job_timeout", fallback: "30m", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Server.JobTimeout }),
		meaning: "How long one attempt may take.",
	},
	{
		key: "drain_time", fallback: "20s", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Server.DrainTime }),
		meaning: "How long running jobs get to finish after SIGTERM.",
	},
	// GitHub redelivers for three days, and a delivery must be remembered for longer.
	{
		key: "retention_days", fallback: "30", set: store(inUnits(24*time.Hour, 4, 3650), func(h *Host) *time.Duration { return &h.Server.Retention }),
		meaning: "How long deliveries and runs are kept; at least 4.",
	},
	{
		key: "cache_dir", set: store(asText, func(h *Host) *string { return &h.Server.CacheDir }),
		meaning: "The git cache. Unset, it is `assay/git` under `$XDG_CACHE_HOME` or `~/.cache`.",
	},
	{
		key: "cache_mib", fallback: "10240", set: store(inUnits[int64](1<<20, 1, 1<<30), func(h *Host) *int64 { return &h.Server.CacheBytes }),
		meaning: "The git cache's size cap.",
	},
}

func inUnits[T ~int64](unit T, least, most int64) func(string) (T, error) {
	return func(text string) (T, error) {
		n, err := parseCount(text, least, most)
		return T(n) * unit, err
	}
}

var hostNamePattern = lazy.Regexp(`\A[\w.-]+\z`)

// parseListen takes a port alone as one on loopback.
func parseListen(text string) (string, error) {
	if _, err := netip.ParseAddrPort(text); err == nil {
		return text, nil
	}
	name, port, found := strings.Cut(text, ":")
	if !found {
		name, port = "", text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || name != "" && !hostNamePattern().MatchString(name) {
		return "", fmt.Errorf("%.60q is not a port such as 3000, or an address such as 0.0.0.0:3000", text)
	}
	return cmp.Or(name, loopback) + ":" + port, nil
}

var ownerPattern = lazy.Regexp(`\A\w[\w.-]{0,99}\z`)

func parseOwners(text string) (accounts, error) {
	owners, err := parseAccounts(text)
	for _, owner := range owners {
		if owner.name != "*" && !ownerPattern().MatchString(owner.name) {
			return nil, fmt.Errorf("%.60q is no account's name; list users and organisations, such as octo-org, or write * for all", owner.name)
		}
	}
	return owners, err
}

func parseAdminToken(text string) (string, error) {
	if len(text) < 16 {
		return "", errors.New("under 16 characters, and so open to guessing; `openssl rand -hex 32` makes one")
	}
	return parseKey(text)
}

// setDatabase keeps an address's password out of all that shows settings. A path is no secret.
func (h *Host) setDatabase(text string) error {
	h.Server.Database = text
	if !strings.Contains(text, "://") && !strings.Contains(text, "=") {
		return nil
	}
	h.values["database"] = value{hidden, h.values["database"].source}
	h.Secrets = append(h.Secrets, text)
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "postgres" && address.Scheme != "postgresql" {
		return errors.New("want a file's path, or an address such as postgres://user@host/name, with any password percent-encoded")
	}
	password, _ := address.User.Password()
	for _, secret := range []string{password, address.Query().Get("password")} {
		if secret != "" {
			h.Secrets = append(h.Secrets, secret)
		}
	}
	return nil
}

// completeServer puts the database beside the default record, and the cache in the user's.
func (h *Host) completeServer(env Env) {
	s := &h.Server
	s.OwnStateKey = h.given("state_key")
	if record := env.DefaultAuditLog(); record != "" {
		s.Database = cmp.Or(s.Database, filepath.Join(filepath.Dir(record), "server.db"))
	}
	for _, dir := range []string{env["XDG_CACHE_HOME"], env["LOCALAPPDATA"], filepath.Join(env["HOME"], ".cache")} {
		if filepath.IsAbs(dir) {
			s.CacheDir = cmp.Or(s.CacheDir, filepath.Join(dir, "assay", "git"))
		}
	}
}

// LoadServerHost is like [LoadHost], also reads what PR-Agent's server would, and refuses
// a host that could not serve.
func LoadServerHost(file string, env Env, flags []Flag) (Host, error) {
	env, deployment := env.withoutDeployment()
	host, err := loadHost(file, env, flags, onServer)
	if err != nil {
		return Host{}, err
	}
	if port := env["PORT"]; port != "" && !host.given("listen") {
		number, err := parseCount(port, 0, 65535)
		if err != nil {
			return Host{}, &Error{Where: "PORT", Err: err}
		}
		host.Server.Listen = fmt.Sprint(loopback, ":", number)
	}
	if err := host.deployAs(deployment); err != nil {
		return Host{}, err
	}

	if err := host.chooseForges(); err != nil {
		return Host{}, err
	}
	if err := host.checkServed(); err != nil {
		return Host{}, err
	}
	for _, place := range []struct{ key, path string }{{"database", host.Server.Database}, {"cache_dir", host.Server.CacheDir}} {
		if place.path == "" {
			return Host{}, host.blame(place.key, errors.New("not set, and there is no home folder for the default"))
		}
	}
	host.Warrants.DenyExec = host.Warrants.DenyExec || !host.Warrants.AllowExec
	_, err = Combine(host, Repo{})
	return host, err
}

// drop unsets a credential for good, whatever its file comes to hold.
func (h *Host) drop(key string, place *string) {
	*place, h.values[key] = "", value{source: defaultSource}
}
