package rest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// Signature is what a delivery claims its body's HMAC-SHA256 to be.
type Signature []byte

// ParseSignature reads one in hex.
func ParseSignature(text string) (signature Signature, ok bool) {
	sum, err := hex.DecodeString(text)
	if err != nil || len(sum) != sha256.Size {
		return nil, false
	}
	return sum, true
}

// Signs compares in constant time. An empty secret signs nothing.
func (s Signature) Signs(body []byte, secret string) bool {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return hmac.Equal(s, mac.Sum(nil)) && secret != ""
}
