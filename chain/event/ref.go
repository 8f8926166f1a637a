package event

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Ref points at content without holding it.
type Ref struct {
	Kind   string `json:"kind"`
	ID     Text   `json:"id"`
	Hash   Digest `json:"hash"`
	Stored bool   `json:"stored,omitempty"`
}

// Digest is the SHA-256 of some content. As text it is "sha256:" and hex.
type Digest [sha256.Size]byte

const digestPrefix = "sha256:"

// Sum returns the digest of content.
func Sum(content []byte) Digest { return sha256.Sum256(content) }

func (d Digest) String() string {
	text, _ := d.MarshalText() // it cannot fail
	return string(text)
}

// MarshalText implements [encoding.TextMarshaler].
func (d Digest) MarshalText() ([]byte, error) {
	text := make([]byte, 0, len(digestPrefix)+hex.EncodedLen(len(d)))
	return hex.AppendEncode(append(text, digestPrefix...), d[:]), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Digest) UnmarshalText(text []byte) error {
	digits, ok := bytes.CutPrefix(text, []byte(digestPrefix))
	if !ok || len(digits) != hex.EncodedLen(len(d)) {
		return fmt.Errorf("%q is not a SHA-256 digest", text)
	}
	_, err := hex.Decode(d[:], digits)
	return err
}
