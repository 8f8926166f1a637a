package fleet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"sidecar/chain"
	"sidecar/chain/event"
)

const (
	protocol = 1

	maxPreamble   = 16 << 10 // what comes before a message's receipts
	usualPreamble = 2 << 10  // which is more than it takes today
	maxMessage    = maxPreamble + chain.MaxBatch
	maxName       = 63

	streamName = "SIDECAR"
	logPrefix  = "sidecar.log."  // and a name: where a host publishes
	hostPrefix = "sidecar.host." // and a name: below this is all that a host hears
)

func answerSubject(name string) string { return hostPrefix + name + ".verified" }

// CheckName refuses what cannot name a host, which takes a token of a subject and a folder's name.
func CheckName(name string) error {
	if name == "" || len(name) > maxName || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return fmt.Errorf("%.80q cannot name a host: use up to %d of a-z, 0-9, _ and -, and do not start with -", name, maxName)
	}
	return nil
}

func isHex(text string, length int) bool {
	return len(text) == length && strings.Trim(text, "0123456789abcdef") == ""
}

// Summary is what a host says of its own status. It holds no names.
type Summary struct {
	State       string `json:"state"` // as status has it, or empty if that is not known yet
	Running     bool   `json:"running"`
	Fingerprint string `json:"fingerprint"` // empty unless every pin could be seen
	Differing   int    `json:"differing"`   // pins that are not as approved
	Incidents   int    `json:"incidents"`   // that are open
}

func (s Summary) valid() bool {
	return (s.State == "" || slices.Contains(severity, s.State)) && (s.Fingerprint == "" || isHex(s.Fingerprint, 64)) &&
		s.Differing >= 0 && s.Incidents >= 0
}

// statement is the signed part of a message.
type statement struct {
	Protocol  int          `json:"protocol"`
	Name      string       `json:"name"`
	ID        string       `json:"id"`        // for the answer to repeat
	Challenge string       `json:"challenge"` // from the last answer
	Epoch     int          `json:"epoch"`     // likewise
	Head      string       `json:"head"`      // the host's newest checkpoint
	Summary   Summary      `json:"summary"`
	From      int64        `json:"from"`    // the seq of the first receipt, if any follow
	Through   string       `json:"through"` // the checkpoint that ends with the last
	Digest    event.Digest `json:"digest"`  // of their lines
}

// message is a statement and its receipts, with every signature checked.
// On the wire it is a public key, an attestation of four lines, and the receipts.
type message struct {
	statement
	key     string
	head    chain.Head
	excerpt chain.Excerpt // zero in a heartbeat
	raw     []byte
}

func seal(outbox *chain.Outbox, s statement, excerpt chain.Excerpt) ([]byte, error) {
	s.Protocol, s.Head = protocol, string(outbox.Head().Checkpoint)
	s.From, s.Through, s.Digest = excerpt.From, string(excerpt.Head.Checkpoint), event.Sum(excerpt.Lines)
	text, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	signed, err := outbox.Attest(string(text))
	return slices.Concat([]byte(outbox.Key()+"\n"), signed, excerpt.Lines), err
}

// unseal reads a message that was published under a name. It does not say whose the key is.
func unseal(name string, raw []byte) (*message, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if len(raw) > maxMessage {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", len(raw), maxMessage)
	}
	parts := bytes.SplitN(raw[:min(len(raw), maxPreamble)], []byte("\n"), 6)
	if len(parts) < 6 {
		return nil, errors.New("it is not a message of sidecar's")
	}
	preamble := min(len(raw), maxPreamble) - len(parts[5])
	m, lines := &message{key: string(parts[0]), raw: raw}, raw[preamble:]
	text, err := chain.AttestedBy(m.key, raw[len(m.key)+1:preamble])
	if stored, _ := chain.StoredKey(m.key); err != nil || stored != m.key {
		return nil, errors.New("its signature is not valid")
	}
	err = json.Unmarshal([]byte(text), &m.statement)
	switch {
	case m.Protocol > protocol:
		return nil, fmt.Errorf("it is in protocol %d and this sidecar reads %d; upgrade the collector", m.Protocol, protocol)
	case err != nil || m.Protocol != protocol || !m.Summary.valid() || m.From < 0:
		return nil, errors.New("its statement is malformed")
	case m.Name != name:
		return nil, errors.New("it was signed for another host")
	case m.Digest != event.Sum(lines):
		return nil, errors.New("its receipts are not those that were signed")
	}
	m.head, err = chain.HeadSignedBy(m.key, []byte(m.Head))
	if err != nil || !isHex(m.head.Host, 16) {
		return nil, errors.New("its head is not valid")
	}
	if len(lines) == 0 {
		return m, nil
	}
	m.excerpt = chain.Excerpt{From: m.From, Lines: lines, Head: m.head}
	if m.Through != m.Head {
		m.excerpt.Head, err = chain.HeadSignedBy(m.key, []byte(m.Through))
		if err != nil || m.excerpt.Head.Host != m.head.Host || m.excerpt.Head.Size >= m.head.Size {
			return nil, errors.New("the head of its receipts is not valid")
		}
	}
	return m, nil
}

// answer is the collector's word on a message.
type answer struct {
	To        string `json:"to"` // the message's id
	Fresh     bool   `json:"fresh"`
	Challenge string `json:"challenge"`
	Epoch     int    `json:"epoch"`
	Refusal   string `json:"refusal,omitempty"`

	// The head of the copy, which is durable.
	Chain string    `json:"chain"`
	Size  int64     `json:"size"`
	Root  tlog.Hash `json:"root"`
}
