package chain

import (
	"bytes"
	"encoding/hex"
	"strconv"

	"golang.org/x/mod/sumdb/tlog"

	"sidecar/chain/event"
)

// formatLine writes an event with prev as its last key. Ids, hosts and types
// are ours and need no escaping.
func formatLine(e event.Event, prev tlog.Hash) []byte {
	line := make([]byte, 0, 288+len(e.Payload))
	line = append(append(line, `{"v":1,"id":"`...), e.ID...)
	line = append(append(line, `","host":"`...), e.Host...)
	line = appendSeq(append(line, '"'), e.Seq)
	line = append(line, `"causes":[`...)
	for i, cause := range e.Causes {
		if i > 0 {
			line = append(line, ',')
		}
		line = append(append(append(line, '"'), cause...), '"')
	}
	line = strconv.AppendInt(append(line, `],"at":`...), e.At.UnixMilli(), 10)
	line = append(append(line, `,"type":"`...), e.Type...)
	line = append(append(line, `","payload":`...), e.Payload...)
	return appendPrev(line, prev)
}

func appendSeq(line []byte, seq int64) []byte {
	return append(strconv.AppendInt(append(line, `,"seq":`...), seq, 10), ',')
}

func appendPrev(line []byte, prev tlog.Hash) []byte {
	return append(hex.AppendEncode(append(line, `,"prev":"`...), prev[:]), `"}`...)
}

// hasSeq and hasPrev check a line's place in the chain without parsing it,
// which keeps verification close to the speed of hashing.

func hasSeq(line []byte, seq int64) bool {
	var buf [32]byte
	i := bytes.Index(line, []byte(`,"seq":`))
	return i >= 0 && bytes.HasPrefix(line[i:], appendSeq(buf[:0], seq))
}

func hasPrev(line []byte, prev tlog.Hash) bool {
	var buf [80]byte
	return bytes.HasSuffix(line, appendPrev(buf[:0], prev))
}

// claimedPrev returns the hash that a line gives for the one before it.
func claimedPrev(line []byte) (prev tlog.Hash) {
	if start := len(line) - hex.EncodedLen(len(prev)) - len(`"}`); start >= 0 {
		_, _ = hex.Decode(prev[:], line[start:len(line)-len(`"}`)]) // a bad claim just matches nothing
	}
	return prev
}
