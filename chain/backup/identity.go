package backup

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"filippo.io/age"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sidecar/chain/durable"
)

// ReadIdentities reads a file as age-keygen writes one, also after an editor or a password manager has had it.
func ReadIdentities(path string) ([]age.Identity, error) {
	const longest = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, longest), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	var keys bytes.Buffer
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\r", "\n")) {
		fmt.Fprintln(&keys, strings.ToUpper(strings.TrimSpace(line)))
	}
	identities, err := age.ParseIdentities(&keys)
	if err != nil { // which could quote a part of the key
		return nil, fmt.Errorf("%s is not an age identity, which is a whole line that starts with AGE-SECRET-KEY-", path)
	}
	return identities, nil
}

// RecipientOf returns the public half of the identity in a file, which it makes if there is none.
func RecipientOf(path string) (recipient string, made bool, err error) {
	identities, err := ReadIdentities(path)
	if errors.Is(err, fs.ErrNotExist) {
		recipient, err = makeIdentity(path)
		return recipient, true, err
	} else if err != nil {
		return "", false, err
	}
	switch identity := identities[0].(type) {
	case *age.X25519Identity:
		return identity.Recipient().String(), false, nil
	case *age.HybridIdentity:
		return identity.Recipient().String(), false, nil
	}
	return "", false, fmt.Errorf("%s holds a kind of identity that has no public half", path)
}

func makeIdentity(path string) (recipient string, err error) {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return "", err
	}
	file, err := durable.Create(path, os.O_EXCL)
	if err != nil {
		return "", err
	}
	text := fmt.Appendf(nil, "# The only key to a copy of sidecar's record. Keep it away from the machine.\n# public key: %s\n%s\n", identity.Recipient(), identity)
	err = errors.Join(durable.WriteAt(file, text, 0), file.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return identity.Recipient().String(), err
}

func parseRecipient(text string) (age.Recipient, error) {
	recipients, err := age.ParseRecipients(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return recipients[0], nil
}
