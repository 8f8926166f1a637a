package backup

import (
	"bytes"

	"github.com/tidwall/gjson"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
)

// Receipts are skimmed here, since decoding them would take longer than all the rest of a copy.

// version is content that a receipt calls stored.
type version struct {
	digest event.Digest
	name   string // empty for a block of context
	size   int64
}

func payloadOf(line []byte) gjson.Result { return gjson.GetBytes(line, "payload") }

func typeOf(line []byte) event.Type { return event.Type(gjson.GetBytes(line, "type").Str) }

func digestIn(ref gjson.Result) (digest event.Digest, ok bool) {
	err := digest.UnmarshalText([]byte(ref.Get("hash").Str))
	return digest, err == nil
}

func versionIn(line []byte) (v version, ok bool) {
	kind := typeOf(line)
	if kind != event.DataCreated && kind != event.DataUpdated && kind != event.ContextAssembled {
		return v, false
	}
	payload := payloadOf(line)
	ref := payload.Get("ref")
	if kind != event.ContextAssembled {
		v.name, v.size = ref.Get("id").Raw, payload.Get("size").Int()
	}
	v.digest, ok = digestIn(ref)
	return v, ok && ref.Get("stored").Bool()
}

// No string can hold this, since its quotes would be escaped.
func isShred(line []byte) bool { return bytes.Contains(line, []byte(`"shredded":true`)) }

func isPurge(line []byte) bool {
	return isShred(line) && payloadOf(line).Get("cause").Str == history.Purged
}

// originIn reads the receipt of an adoption.
func originIn(line []byte) (Origin, bool) {
	if !bytes.Contains(line, []byte(`"ruleId":"adopted"`)) {
		return Origin{}, false
	}
	payload := payloadOf(line)
	return Origin{Key: payload.Get("key").Str, Receipts: payload.Get("receipts").Int()}, true
}

// shreds is what some receipts have destroyed.
type shreds struct {
	gone      map[event.Digest]bool // and not stored again
	lastPurge int64                 // -1 if there is none
}

func readShreds(state string, from chain.Position, until int64) (shreds, error) {
	s := shreds{gone: map[event.Digest]bool{}, lastPurge: -1}
	for line, err := range chain.Lines(state, from, until) {
		switch {
		case err != nil:
			return s, err
		case isShred(line.Bytes):
			digest, _ := digestIn(payloadOf(line.Bytes).Get("ref"))
			s.gone[digest] = true
			if isPurge(line.Bytes) {
				s.lastPurge = line.Seq
			}
		case len(s.gone) > 0:
			if v, stored := versionIn(line.Bytes); stored {
				delete(s.gone, v.digest)
			}
		}
	}
	return s, nil
}
