package all

import (
	"net/url"
	"strings"
)

// giteaSigned undoes a form, which is put round the payload after that is signed.
func giteaSigned(body []byte) []byte {
	if field, isForm := strings.CutPrefix(string(body), "payload="); isForm {
		if payload, err := url.QueryUnescape(field); err == nil {
			return []byte(payload)
		}
	}
	return body
}
