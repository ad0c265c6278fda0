package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/forge/all"
)

// ForgePatience bounds a terminal's questions to a forge, which would otherwise wait out a rate limit.
const ForgePatience = 30 * time.Second

// rights say what a token needs on each forge to publish.
var rights = map[config.ForgeName]string{
	config.OnGitHub: "contents: read, pull-requests: write, and checks: write or statuses: write",
	config.OnGitea:  "the scopes read:user, write:issue and write:repository",
	config.OnGitLab: "the scope api",
}

func (v *visit) token(ctx context.Context) (findings []Finding) {
	address := cmp.Or(v.Address, v.site.Address)
	if address == nil {
		return []Finding{note("Not checked, because there is no remote on a forge.", "Name the repository with --repo ADDRESS.")}
	}
	host, repo, err := address.Resolve(v.Runner.Host)
	if err != nil {
		// A clone's remote can be a stranger's choice.
		f := note("Not checked, because "+err.Error()+".", "If you trust that server with your token, set ASSAY_GITHUB_URL, GITEA_URL or GITLAB_URL "+
			"to its front page. Or name the repository with --repo ADDRESS.")
		if v.Address != nil {
			f.Status = Problem
		}
		return []Finding{f}
	}
	if missing, none := errors.AsType[*config.Error](host.RequireToken()); none {
		return []Finding{note("Not checked, because no token is set. A local review needs none.", "To publish from here, set "+missing.Where+".")}
	}

	ctx, cancel := context.WithTimeout(ctx, ForgePatience)
	defer cancel()
	// A run would go on without its App, and its check would then not satisfy a rule that names the App.
	withoutApp := func(line string) {
		findings = append(findings, problem(line, "Check app_id and app_key, and install the App on "+repo+"."))
	}
	reader, err := all.Connect(ctx, all.Access{Host: host, Secret: v.Runner.Masker.Add, Warn: withoutApp}, repo)
	if err != nil {
		return append(findings, refused(err, "Check the repository's address, and the forge's."))
	}
	probed := probe(ctx, reader, repo, rights[host.Forge()])
	return append(findings, probed...)
}

// probe only reads.
func probe(ctx context.Context, reader forge.Reader, repo, needed string) []Finding {
	self, err := reader.Self(ctx)
	if err != nil {
		return []Finding{refused(err, "Make a new token with "+needed+".")}
	}
	findings := []Finding{ok(fmt.Sprintf("On %s, the token acts as %s.", reader.Traits().Name, self.Login))}
	found, err := reader.Repository(ctx, repo)
	if err != nil {
		return append(findings, refused(err, "Check the repository's address, and give the token access to it."))
	}
	findings = append(findings, ok("It can see "+found.Name+"."))

	// Gitea tells any account its own permission, and only an admin another's. Every forge reserves this login.
	if _, err := reader.Permission(ctx, "ghost"); err != nil {
		f := refused(err, "Give the token's account more rights on the repository.")
		f.Text = "It cannot read who may write, so maintainers would count as strangers: " + f.Text
		return append(findings, f)
	}
	findings = append(findings, ok("It can read other people's permissions."))

	// An App or a workflow has no role to look up.
	if !strings.HasSuffix(self.Login, "[bot]") {
		findings = append(findings, ownRole(ctx, reader, self))
	}
	return append(findings, note("Only a write would show whether the token itself may comment and set the check. It needs "+needed+".", ""))
}

func ownRole(ctx context.Context, reader forge.Reader, self forge.User) Finding {
	switch permission, err := reader.Permission(ctx, self.Login); {
	case err != nil:
		return note("Its account's own permission could not be read: "+err.Error(), "")
	case permission == forge.CanWrite:
		return ok("Its account has write permission.")
	case !self.Person: // A service account is denied the permission, so that it cannot vouch.
		return note("Its account is a bot's, and is not known to have write permission.", "")
	default:
		return problem("Its account has no write permission, so it cannot set the check.", "Give "+self.Login+" write permission on the repository.")
	}
}

// refused prefers a fix that the error itself implies.
func refused(err error, fix string) Finding {
	if lack, known := errors.AsType[*forge.RightError](err); known {
		fix = "Grant " + lack.Right + "."
	} else if _, outage := errors.AsType[*forge.OutageError](err); outage || errors.Is(err, context.DeadlineExceeded) {
		fix = "Check the forge's address and the network, or try again later."
	}
	return problem(err.Error(), fix)
}
