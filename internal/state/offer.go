package state

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/slash"
)

const (
	offerMarker  = "assay:patch"
	offerVersion = 1
)

// Offer is a patch that waits for approval, in the comment that shows it.
type Offer struct {
	Version int    `json:"v"`
	ID      string `json:"id"`
	Head    string `json:"head"`
	// Command is that of the report that held the patch.
	Command slash.Name   `json:"command,omitempty"`
	Patch   report.Patch `json:"patch"`
	SkipCI  bool         `json:"skip_ci,omitempty"`
}

// signOffer signs nothing that could pass for a state, which is JSON.
func (k Key) signOffer(number int, shown string, encoded []byte) []byte {
	return k.sign(number, fmt.Appendf(nil, "offer\x00%x%s", sha256.Sum256([]byte(shown)), encoded))
}

// SealOffer returns a whole comment. Its signature covers what is shown too, so that
// nobody can show one patch and have another applied.
func (k Key) SealOffer(number int, shown safetext.Markdown, o Offer) (safetext.Markdown, error) {
	if !k.Usable() {
		return safetext.Markdown{}, errors.New("there is no key to sign an offer with")
	}
	o.Version = offerVersion
	encoded, err := json.Marshal(o)
	if err != nil {
		return safetext.Markdown{}, err
	}
	return safetext.Join(shown, safetext.Marker(offerMarker, append(k.signOffer(number, shown.String(), encoded), encoded...))), nil
}

// OpenOffer returns the offer in a comment that is just as it was sealed for that pull request.
func (k Key) OpenOffer(number int, body string) (o Offer, valid bool) {
	data, found := safetext.ReadMarker(offerMarker, body)
	shown, ends := strings.CutSuffix(strings.TrimRight(body, "\n"), "\n\n"+safetext.Marker(offerMarker, data).String())
	if !found || !ends || !k.Usable() || len(data) < sha256.Size || !hmac.Equal(data[:sha256.Size], k.signOffer(number, shown, data[sha256.Size:])) {
		return Offer{}, false
	}
	if err := json.Unmarshal(data[sha256.Size:], &o); err != nil || o.Version != offerVersion {
		return Offer{}, false
	}
	return o, true
}
