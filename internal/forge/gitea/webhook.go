package gitea

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"net/url"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/lazy"
)

var (
	deliveryPattern  = lazy.Regexp(`^[\w-]{1,100}$`)
	eventNamePattern = lazy.Regexp(`^[a-z_0-9]{1,100}$`)
)

// headerOf never reads the copies under GitHub's names, which do not show who sent them.
func headerOf(header http.Header, name string) string {
	return cmp.Or(header.Get("X-Forgejo-"+name), header.Get("X-Gitea-"+name))
}

// Proof refuses a delivery that no secret could verify, without its body.
func Proof(header http.Header) (holds func(body []byte, secret string) bool, err error) {
	signature, ok := rest.ParseSignature(headerOf(header, "Signature"))
	if !ok {
		return nil, errors.New("X-Gitea-Signature or X-Forgejo-Signature is missing or malformed; give the webhook a secret")
	}
	return func(body []byte, secret string) bool {
		signed, err := signedPart(body)
		return err == nil && signature.Signs(signed, secret)
	}, nil
}

// signedPart is the JSON. Unlike GitHub, Gitea signs it before putting it in a form.
func signedPart(body []byte) ([]byte, error) {
	field, isForm := bytes.CutPrefix(body, []byte("payload="))
	if !isForm {
		return body, nil
	}
	text, err := url.QueryUnescape(string(field))
	if err != nil {
		return nil, errors.New("the form cannot be read; set the webhook's content type to application/json")
	}
	return []byte(text), nil
}

// ReadWebhook takes a body that has been verified, in either of Gitea's content types.
func ReadWebhook(header http.Header, body []byte) (forge.Webhook, error) {
	id, name := headerOf(header, "Delivery"), headerOf(header, "Event")
	if !deliveryPattern().MatchString(id) || !eventNamePattern().MatchString(name) {
		return forge.Webhook{}, errors.New("X-Gitea-Delivery or X-Gitea-Event is missing or malformed; check that no proxy drops them")
	}
	data, err := signedPart(body)
	if err != nil {
		return forge.Webhook{}, err
	}
	event, p, err := parseEvent(name, data)
	if err != nil {
		return forge.Webhook{}, err
	}
	if event.Kind == forge.Irrelevant || name != "pull_request" && name != "issue_comment" {
		return forge.Webhook{ID: id, Event: forge.Event{Name: event.Name, Repo: event.Repo}}, nil
	}
	return forge.Webhook{ID: id, Event: event, Member: p.fromMember(event)}, nil
}

func (p payload) fromMember(event forge.Event) bool {
	if event.Kind == forge.Commented {
		return p.Repository.Permissions.Push
	}
	// It takes a right in the repository to label, or to push to a branch there.
	byAuthor := event.Sender == userOf(p.PullRequest.Poster)
	return event.Action == forge.Labelled && event.Sender.Person || !event.Fork && event.Action == forge.Pushed ||
		event.Action == forge.Opened && byAuthor && p.Repository.Permissions.Push
}
