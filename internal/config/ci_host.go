package config

import (
	"errors"
	"slices"

	"assay/internal/trust"
)

// runnerKind is the CI of a forge where a job's own token cannot publish a review.
type runnerKind struct {
	// address and token are the variables that hold the forge's address and the job's token.
	address, token string
	// tokenReads is set when that token serves for a review that writes nothing.
	tokenReads bool
	// needsBot says what to set.
	needsBot string
	vouching trust.Vouching
}

var runnerKinds = map[ForgeName]runnerKind{
	OnGitea: {
		address: "GITHUB_SERVER_URL", token: "GITHUB_TOKEN", tokenReads: true,
		needsBot: "not set, or the same as GITHUB_TOKEN; the job's own token cannot look up permissions, so set this to a bot's token. " +
			"A comment on a fork's pull request starts a job with no secrets; add the approval label instead",
		vouching: trust.Vouching{By: "applying the approval label afresh, or by running the workflow by hand for the commit", ForksOnly: true},
	},
	OnGitLab: {
		address: "CI_SERVER_URL", token: "CI_JOB_TOKEN",
		needsBot: "not set, or the same as CI_JOB_TOKEN, which cannot post; set this to a bot's access token with the scope api. " +
			"A protected variable does not reach an unprotected branch's merge request",
		vouching: trust.Vouching{By: "running a pipeline for the default branch that sets `" + namedNumber + "` to this merge request's number and `" + namedCommit + "` to"},
	},
}

// LoadHost is [LoadCIHost] for a run on the job's forge.
func (ci *CI) LoadHost(file string, env Env, flags []Flag) (Host, error) {
	host, err := LoadCIHost(file, env, flags)
	if err != nil {
		return Host{}, err
	}
	runner, found := runnerKinds[ci.Forge]
	if !found {
		host.Model.KeyAdvice = " (a run that Dependabot starts gets only Dependabot's secrets)"
		return host, nil
	}
	host = host.On(ci.Forge)
	host.Gate.Vouching = runner.vouching
	if ci.pipelineJob == host.Publishing.CheckName {
		return Host{}, &Error{Where: "CI_JOB_NAME", Err: errors.New("this job has the name of the verdict's status, so one would replace the other; rename the job")}
	}
	if err := ci.bindTokens(&host, runner, env); err != nil {
		return Host{}, err
	}
	return host, nil
}

// bindTokens makes the runner's forge the default address, and the only one for the job's token.
func (ci *CI) bindTokens(h *Host, runner runnerKind, env Env) error {
	k, _ := h.kind()
	instance, jobToken := k.place(h), env[runner.token]
	own, err := parseInstanceURL(env[runner.address])
	if err != nil {
		return &Error{Where: runner.address, Err: errors.New("the runner gave no address for its forge")}
	}
	if source := h.values[k.key("url")].source; source == defaultSource || source == theirDefault {
		instance.URL, h.values[k.key("url")] = own, value{own.String(), runner.address}
	}
	if _, err := h.Instance(); err != nil {
		return err
	}

	if jobToken != "" {
		h.Secrets = append(h.Secrets, jobToken)
		if slices.ContainsFunc(h.MCP.Servers, func(server MCPServer) bool { return server.Token == jobToken }) {
			return h.blame("mcp_servers", errOwnCredential)
		}
	}
	if instance.Token != "" && instance.Token != jobToken {
		return nil
	}
	ci.NoBot, instance.Token = &Error{Where: k.variable("token"), Err: errors.New(runner.needsBot)}, ""
	if runner.tokenReads && sameInstance(instance.URL, own) {
		instance.Token = jobToken
	}
	return nil
}
