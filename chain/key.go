package chain

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// A key has two names. It is stored as "sidecar", since it outlasts a chain. Others know it by the origin
// of the chain that it signs, as C2SP's witnesses require. A signature covers no name, so it holds under both.
const keyName = "sidecar"

// keyPair is an Ed25519 key in the text forms of package note.
type keyPair struct {
	private, public string
	signer          note.Signer
}

func newKeyPair() (keys keyPair, err error) {
	if keys.private, keys.public, err = note.GenerateKey(rand.Reader, keyName); err != nil {
		return keys, err
	}
	keys.signer, err = note.NewSigner(keys.private)
	return keys, err
}

func loadKeyPair(dir string) (keys keyPair, err error) {
	if keys.private, err = readKey(dir, signerFile); err != nil {
		return keys, err
	}
	if keys.public, err = readKey(dir, verifierFile); err != nil {
		return keys, err
	}
	if keys.signer, err = note.NewSigner(keys.private); err != nil {
		return keys, errBadKey
	}
	verifier, err := note.NewVerifier(keys.public)
	if err != nil || verifier.KeyHash() != keys.signer.KeyHash() {
		return keys, errBadKey
	}
	return keys, nil
}

var errBadKey = errors.New("the signing key is missing or damaged")

func readKey(dir, name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", errBadKey
	}
	return strings.TrimSpace(string(text)), err
}

// ErrNotAKey means that some text is not what [PublicKey] returns.
var ErrNotAKey = errors.New("not a public key, which is one line that starts with " + keyName)

// publicKey checks signatures under either of its names.
type publicKey ed25519.PublicKey

func parsePublicKey(text string) (publicKey, error) {
	verifier, err := note.NewVerifier(text)
	if err != nil || strings.ContainsAny(text, "\r\n") { // base64 lets those through
		return nil, ErrNotAKey
	}
	if name := verifier.Name(); name != keyName && !strings.HasPrefix(name, originPrefix) {
		return nil, ErrNotAKey
	}
	algorithmAndKey, err := base64.StdEncoding.DecodeString(strings.SplitN(text, "+", 3)[2])
	return algorithmAndKey[1:], err
}

func loadPublicKey(dir string) (publicKey, error) {
	text, err := readKey(dir, verifierFile)
	if err != nil {
		return nil, err
	}
	key, err := parsePublicKey(text)
	if err != nil {
		return nil, errBadKey
	}
	return key, nil
}

func (k publicKey) named(name string) string {
	text, _ := note.NewEd25519VerifierKey(name, ed25519.PublicKey(k)) // its length was checked
	return text
}

// open checks a note that is signed under the stored name, or under its own first line.
func (k publicKey) open(signed []byte) (*note.Note, error) {
	origin, _, _ := bytes.Cut(signed, []byte("\n"))
	var verifiers []note.Verifier
	for _, name := range slices.Compact([]string{keyName, string(origin)}) {
		if verifier, err := note.NewVerifier(k.named(name)); err == nil {
			verifiers = append(verifiers, verifier)
		}
	}
	return note.Open(signed, note.VerifierList(verifiers...))
}

// underOrigin returns a checkpoint's text, and the line that gives its signature under the name of its origin.
func (k publicKey) underOrigin(head Head) (text, line string, _ error) {
	opened, err := k.open(head.Checkpoint)
	if err != nil {
		return "", "", err
	}
	verifier, err := note.NewVerifier(k.named(originPrefix + head.Host))
	if err != nil {
		return "", "", err
	}
	signature, err := base64.StdEncoding.DecodeString(opened.Sigs[0].Base64)
	binary.BigEndian.PutUint32(signature, verifier.KeyHash())
	return opened.Text, fmt.Sprintf("— %s %s\n", verifier.Name(), base64.StdEncoding.EncodeToString(signature)), err
}

// PublicKey returns the key that checks a state's checkpoints and proofs, as a signed-note verifier key that is named for their origin.
func PublicKey(dir string) (string, error) {
	report, err := VerifyHead(dir)
	if err != nil {
		return "", err
	} else if err := report.Err(); err != nil {
		return "", err
	}
	key, err := loadPublicKey(dir)
	return key.named(originPrefix + report.Head.Host), err
}

// StoredKey returns a public key of either name as a state's key.pub holds it.
func StoredKey(text string) (string, error) {
	key, err := parsePublicKey(text)
	if err != nil {
		return "", err
	}
	return key.named(keyName), nil
}

// Publish returns a state's head with its checkpoint signed under both of the key's names.
func Publish(dir string, head Head) (Head, error) {
	key, err := loadPublicKey(dir)
	if err != nil {
		return head, err
	}
	text, line, err := key.underOrigin(head)
	if err == nil {
		head.Checkpoint = append([]byte(text+"\n"+line), head.Checkpoint[len(text)+1:]...)
	}
	return head, err
}
