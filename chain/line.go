package chain

import (
	"bytes"
	"encoding/binary"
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
	// No id or host of ours has a q, so looking for that skips to the key.
	from := max(0, bytes.IndexByte(line, 'q')-len(`,"se`))
	i := bytes.Index(line[from:], []byte(`,"seq":`))
	return i >= 0 && bytes.HasPrefix(line[from+i:], appendSeq(buf[:0], seq))
}

func hasPrev(line []byte, prev tlog.Hash) bool {
	const before, after = `,"prev":"`, `"}`
	start := len(line) - len(after) - 2*len(prev)
	if start < len(before) || string(line[start-len(before):start]) != before || string(line[len(line)-len(after):]) != after {
		return false
	}
	for i := 0; i < len(prev); i += 4 {
		if binary.BigEndian.Uint64(line[start+2*i:]) != hexDigits(binary.BigEndian.Uint32(prev[i:])) {
			return false
		}
	}
	return true
}

// hexDigits returns a word's eight digits at once. Package hex would take a sixteenth of a verification.
func hexDigits(word uint32) uint64 {
	const eachByte = 0x0101010101010101
	n := uint64(word)
	n = (n | n<<16) & 0x0000ffff0000ffff
	n = (n | n<<8) & 0x00ff00ff00ff00ff
	n = (n | n<<4) & (0x0f * eachByte)
	isLetter := (n + 6*eachByte) >> 4 & eachByte
	return n + '0'*eachByte + isLetter*('a'-'0'-10)
}

// claimedPrev returns the hash that a line gives for the one before it.
func claimedPrev(line []byte) (prev tlog.Hash) {
	if start := len(line) - hex.EncodedLen(len(prev)) - len(`"}`); start >= 0 {
		_, _ = hex.Decode(prev[:], line[start:len(line)-len(`"}`)]) // a bad claim just matches nothing
	}
	return prev
}
