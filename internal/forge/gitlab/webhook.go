package gitlab

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"assay/internal/forge"
	"assay/internal/forge/rest"
	"assay/internal/lazy"
)

// maxSignatures bounds the work that an unproven delivery can ask for.
const maxSignatures = 4

// Proof refuses a delivery that no secret could verify, without its body. A webhook has a secret
// token, which is sent as it is, and may have a signing token ("whsec_…"). The secret may be either.
func Proof(header http.Header) (holds func(body []byte, secret string) bool, err error) {
	token, signatures := header.Get("X-Gitlab-Token"), strings.Fields(header.Get("Webhook-Signature"))
	if token == "" && len(signatures) == 0 {
		return nil, errors.New("X-Gitlab-Token is missing; give the webhook a secret token")
	}
	signedPrefix := header.Get("Webhook-Id") + "." + header.Get("Webhook-Timestamp") + "."
	return func(body []byte, secret string) bool {
		encoded, isKey := strings.CutPrefix(secret, "whsec_")
		if !isKey || len(signatures) == 0 {
			// Sums are of one length, so the time does not tell the secret's.
			sent, known := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(secret))
			return subtle.ConstantTimeCompare(sent[:], known[:]) == 1 && secret != ""
		}
		key, err := base64.StdEncoding.DecodeString(encoded)
		signed := append([]byte(signedPrefix), body...)
		return err == nil && slices.ContainsFunc(signatures[:min(len(signatures), maxSignatures)], func(signature string) bool {
			encoded, known := strings.CutPrefix(signature, "v1,")
			sum, err := base64.StdEncoding.DecodeString(encoded)
			return known && err == nil && rest.Signature(sum).Signs(signed, string(key))
		})
	}, nil
}

var deliveryPattern = lazy.Regexp(`^[\w-]{1,100}$`)

// ReadWebhook takes a body that has been verified. A payload that lacks what its event
// should hold is an error, and never [forge.Irrelevant].
func ReadWebhook(header http.Header, body []byte) (forge.Webhook, error) {
	// X-Gitlab-Event-UUID will not do: events that one request caused share it, and a retry need not.
	id := cmp.Or(header.Get("Webhook-Id"), header.Get("Idempotency-Key"))
	if id == "" {
		sum := sha256.Sum256(body)
		id = hex.EncodeToString(sum[:])
	}
	if !deliveryPattern().MatchString(id) {
		return forge.Webhook{}, errors.New("the header webhook-id or Idempotency-Key is malformed")
	}
	hook, err := readPayload(body)
	if err != nil {
		return forge.Webhook{}, fmt.Errorf("cannot read the %.60q event: %w", header.Get("X-Gitlab-Event"), err)
	}
	hook.ID = id
	return hook, nil
}
