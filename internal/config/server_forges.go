package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// WebhookSecret proves the deliveries of the run's forge.
func (h Host) WebhookSecret() string {
	if k, found := h.kind(); found {
		return cmp.Or(k.place(&h).webhookSecret, h.Server.WebhookSecret)
	}
	return h.Server.WebhookSecret
}

// chooseForges serves each forge that has an address and a credential. Beside GitHub, another's
// variables may be meant for other tools, so allowed_owners must also ask for it by name.
func (h *Host) chooseForges() error {
	g := &h.GitHub
	switch {
	case g.AppToken != "":
		return h.blame("app_token", errors.New("such a token lasts an hour; give the server ASSAY_APP_ID and ASSAY_APP_KEY_FILE"))
	case g.AppID != "" && g.AppKey == "":
		return h.blame("app_key", errors.New("not set, though the App's id is"))
	case g.AppKey != "":
		h.drop("github_token", &g.Token)
	}
	if g.RequireToken() == nil {
		h.Server.Forges = []ForgeName{OnGitHub}
		h.authors, h.owners, h.siblings = h.authors.placedOn(OnGitHub), h.owners.placedOn(OnGitHub), h.siblings.placedOn(OnGitHub)
	}

	var halfSet error
	for _, k := range instanceKinds {
		hasURL, hasToken := h.given(k.key("url")), h.given(k.key("token"))
		switch err := h.On(k.name).RequireToken(); {
		case (hasURL || hasToken) && slices.Contains(h.Server.Forges, OnGitHub) && len(h.owners.on(k.name)) == 0:
			h.Warnings = append(h.Warnings, fmt.Sprintf("%s is not served, as allowed_owners has no entry such as %[1]s:octo-org", k.name))
		case err == nil:
			h.Server.Forges = append(h.Server.Forges, k.name)
		case hasURL && hasToken:
			return err
		case hasURL || hasToken:
			halfSet = cmp.Or(halfSet, err)
			h.Warnings = append(h.Warnings, fmt.Sprintf("%s is not served: %v", k.name, err))
		}
	}
	if len(h.Server.Forges) == 0 {
		return cmp.Or(halfSet, h.blame("app_id", errors.New("not set; give an App's id and ASSAY_APP_KEY_FILE, or a token in GITHUB_TOKEN; "+
			"or else GITEA_URL and GITEA_TOKEN, or GITLAB_URL and GITLAB_TOKEN")))
	}
	return nil
}

// checkServed refuses a forge whose deliveries could not be proved, could be forged by another, or would all be turned away.
func (h *Host) checkServed() error {
	provedBy := map[string]ForgeName{}
	for _, forge := range h.Server.Forges {
		on := h.On(forge)
		switch secret := on.WebhookSecret(); {
		case secret == "":
			return h.blame("webhook_secret", errors.New("not set, so anyone could forge a delivery; give the webhook's secret here, or name its file in ASSAY_WEBHOOK_SECRET_FILE"))
		case len(h.owners) == 0:
			return h.blame("allowed_owners", errors.New("not set; list the users and organisations whose repositories may spend your budget, or write * for all"))
		case len(on.Server.Owners) == 0:
			return h.blame("allowed_owners", fmt.Errorf("it names nobody on %s; add an entry such as %[1]s:octo-org, or take that forge's credential away", forge))
		case provedBy[secret] != "":
			return h.blame(string(forge)+"_webhook_secret", fmt.Errorf(
				"%s and %s share a webhook secret, so either could forge the other's deliveries; give this forge its own", provedBy[secret], forge))
		default:
			provedBy[secret] = forge
		}
	}
	return cmp.Or(h.refuseAmbiguous("allowed_owners", h.owners), h.refuseAmbiguous("allowed_authors", h.authors), h.refuseAmbiguous("sibling_repos", h.siblings))
}

// refuseAmbiguous refuses a bare name among several forges: on each, it may be somebody else's.
func (h *Host) refuseAmbiguous(key string, list accounts) error {
	at := slices.IndexFunc(list, func(a account) bool { return a.forge == "" && a.name != "*" })
	if forges := h.Server.Forges; at >= 0 && len(forges) > 1 {
		return h.blame(key, fmt.Errorf("this server has several forges %v, and %.60q may be somebody else's on each; say which is meant, as in %s:%.60[2]s",
			forges, list[at].name, forges[0]))
	}
	return nil
}
