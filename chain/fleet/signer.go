package fleet

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"sidecar/chain/durable"
)

// An answer's headers have the collector's key, and its signature over the subject and the body.
const (
	keyHeader       = "Sidecar-Key"
	signatureHeader = "Sidecar-Signature"
)

// collectorKey signs answers, so that a broker cannot tell a host that its receipts are safe.
type collectorKey ed25519.PrivateKey

func (k collectorKey) public() string { return hex.EncodeToString(k[ed25519.SeedSize:]) }

func (s Store) keyPath() string { return filepath.Join(s.dir, "collector.key") }

func (s Store) readKey() (collectorKey, error) {
	text, err := os.ReadFile(s.keyPath())
	if err != nil {
		return nil, err
	}
	seed, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(seed) != ed25519.SeedSize {
		return nil, fmt.Errorf("%s is damaged; put it back, or delete it and give each host the new key", s.keyPath())
	}
	return collectorKey(ed25519.NewKeyFromSeed(seed)), nil
}

// loadKey makes one if the store has none. The caller holds the store's lock.
func (s Store) loadKey() (collectorKey, error) {
	key, err := s.readKey()
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed) // it cannot fail
	return collectorKey(ed25519.NewKeyFromSeed(seed)), durable.Replace(s.keyPath(), fmt.Appendf(nil, "%x\n", seed))
}

func signedPart(m *nats.Msg) []byte {
	return slices.Concat([]byte("sidecar answers\n"+m.Subject+"\n"), m.Data)
}

func (k collectorKey) sign(name string, a answer) *nats.Msg {
	m := nats.NewMsg(answerSubject(name))
	m.Data, _ = json.Marshal(a) // its types always marshal
	m.Header.Set(keyHeader, k.public())
	m.Header.Set(signatureHeader, hex.EncodeToString(ed25519.Sign(ed25519.PrivateKey(k), signedPart(m))))
	return m
}

// signerOf returns the key that signed an answer, or "".
func signerOf(m *nats.Msg) string {
	key, _ := hex.DecodeString(m.Header.Get(keyHeader))
	signature, _ := hex.DecodeString(m.Header.Get(signatureHeader))
	if len(key) != ed25519.PublicKeySize || !ed25519.Verify(key, signedPart(m), signature) {
		return ""
	}
	return hex.EncodeToString(key)
}

// CheckCollectorKey refuses what cannot be one.
func CheckCollectorKey(key string) error {
	if !isHex(key, 2*ed25519.PublicKeySize) {
		return errors.New("a collector's key is the 64 hex digits that sidecar collect prints as it starts")
	}
	return nil
}

// knownCollector is the one whose word a host takes, at one broker. Unlike the progress, it is durable.
type knownCollector struct {
	URL string `json:"url"`
	Key string `json:"key"`
}

func knownCollectorPath(state string) string { return filepath.Join(state, "collector.json") }

// vouch returns why an answer's signer is not to be believed, or nil. The first at a broker is, unless a key was given.
func (s *Shipper) vouch(signer string) error {
	var known knownCollector
	if err := readJSON(knownCollectorPath(s.from.Dir), &known); err != nil && s.to.Collector == "" {
		return err
	}
	wanted := known
	switch {
	case s.to.Collector != "":
		wanted = knownCollector{s.progress.URL, s.to.Collector}
	case known.URL != s.progress.URL && signer != "":
		wanted = knownCollector{s.progress.URL, signer}
	}
	if wanted != known {
		_ = saveJSON(knownCollectorPath(s.from.Dir), wanted) // shipping goes on with a full disk
	}
	switch signer {
	case "":
		return refusal(notTheCollector + "they are not signed, as those of an earlier sidecar collect are not")
	case wanted.Key:
		return nil
	}
	return refusal(notTheCollector + "they are signed by " + signer + "; if the collector was replaced and has that key, run with --ship-collector " + signer)
}
