package state

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"assay/internal/safetext"
)

const (
	markerName   = "assay:state"
	memoryMarker = "assay:memory"
)

// signed is what the signature covers.
type signed struct {
	State
	// MemorySum is the SHA-256 of the packed memory, if there is one.
	MemorySum []byte `json:"memory,omitempty"`
}

// The reasons why a comment gives no state.
var (
	ErrAbsent  = errors.New("the comment holds no state")
	ErrInvalid = errors.New("the comment's state was edited, moved, or signed with another key")
)

// Key signs the states of one repository. The zero value signs nothing and accepts nothing.
type Key struct{ derived []byte }

// NewKey derives a key from a secret of the host's. No secret gives the zero value.
func NewKey(secret, repo string) Key {
	if secret == "" {
		return Key{}
	}
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "assay comment state\x00%s", strings.ToLower(repo))
	return Key{mac.Sum(nil)}
}

// Usable reports whether the key can keep state.
func (k Key) Usable() bool { return k.derived != nil }

func (k Key) sign(number int, encoded []byte) []byte {
	mac := hmac.New(sha256.New, k.derived)
	fmt.Fprintf(mac, "%d\x00%s", number, encoded)
	return mac.Sum(nil)
}

// Seal returns a hidden marker that opens only for that pull request.
func (k Key) Seal(number int, s State) (safetext.Markdown, error) {
	if !k.Usable() {
		return safetext.Markdown{}, nil
	}
	s.Version = Version
	packed, err := s.Memory.pack()
	if err != nil {
		return safetext.Markdown{}, err
	}
	content, memory := signed{State: s}, safetext.Markdown{}
	if packed != nil {
		sum := sha256.Sum256(packed)
		content.MemorySum, memory = sum[:], safetext.Marker(memoryMarker, packed)
	}
	encoded, err := json.Marshal(content)
	if err != nil {
		return safetext.Markdown{}, err
	}
	return safetext.Join(memory, safetext.Marker(markerName, append(k.sign(number, encoded), encoded...))), nil
}

// Unsealed is the text of Assay's own comment without its state, for sealing again.
func Unsealed(body string) safetext.Markdown { return safetext.Posted(body, markerName, memoryMarker) }

// Open returns the state in a comment. It parses nothing that it has not authenticated.
func (k Key) Open(number int, body string) (State, error) {
	if !strings.Contains(body, safetext.MarkerStart(markerName)) {
		return State{}, ErrAbsent
	}
	data, found := safetext.ReadMarker(markerName, body)
	if !found || !k.Usable() || len(data) < sha256.Size || !hmac.Equal(data[:sha256.Size], k.sign(number, data[sha256.Size:])) {
		return State{}, ErrInvalid
	}
	var s signed
	err := json.Unmarshal(data[sha256.Size:], &s)
	if err == nil && s.MemorySum != nil {
		packed, _ := safetext.ReadMarker(memoryMarker, body)
		if sum := sha256.Sum256(packed); !hmac.Equal(sum[:], s.MemorySum) {
			return State{}, ErrInvalid
		}
		s.Memory, err = unpack(packed)
	}
	if err != nil || s.Version != Version {
		return State{}, errors.New("the comment's state is from a newer release of Assay")
	}
	return s.State, nil
}

// Digester returns a function that digests texts for one pull request. It is not safe
// for concurrent use.
func (k Key) Digester(number int) func(texts ...string) Digest {
	mac := hmac.New(sha256.New, k.sign(number, []byte("digests")))
	var buffer []byte
	return func(texts ...string) Digest {
		buffer = buffer[:0]
		for _, text := range texts {
			buffer = append(binary.AppendUvarint(buffer, uint64(len(text))), text...)
		}
		mac.Reset()
		mac.Write(buffer)
		return Digest(binary.BigEndian.Uint64(mac.Sum(buffer[:0])))
	}
}
