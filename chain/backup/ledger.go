package backup

import (
	"crypto/sha256"
	"errors"
	"os"
	"slices"

	"sidecar/chain/durable"
	"sidecar/chain/event"
)

// ledger lists the content that a copy holds, since this machine cannot look. Each entry of its file
// is a digest, 8 bytes of the hash of the name that it was sent for, and how many deltas deep it is.
type ledger struct {
	path   string
	has    map[event.Digest]bool
	latest map[nameHash]sent
	saved  int64
	added  []byte
}

type nameHash [8]byte

type sent struct {
	digest event.Digest
	depth  byte
}

const entrySize = len(event.Digest{}) + len(nameHash{}) + 1

func hashName(name string) nameHash {
	sum := sha256.Sum256([]byte(name))
	return nameHash(sum[:])
}

// readLedger believes only so many entries: later ones are of a point that was not stored.
// If some are lost, their content is sent again.
func readLedger(state string, entries int64) *ledger {
	l := &ledger{path: inState(state, "sent"), has: map[event.Digest]bool{}, latest: map[nameHash]sent{}}
	data, _ := os.ReadFile(l.path)
	l.saved = min(entries, int64(len(data)/entrySize))
	for entry := range slices.Chunk(data[:l.saved*int64(entrySize)], entrySize) {
		l.note(nameHash(entry[len(event.Digest{}):]), sent{event.Digest(entry), entry[entrySize-1]})
	}
	return l
}

func (l *ledger) note(name nameHash, s sent) {
	l.has[s.digest], l.latest[name] = true, s
}

func (l *ledger) add(name nameHash, s sent) {
	l.note(name, s)
	l.added = append(append(append(l.added, s.digest[:]...), name[:]...), s.depth)
}

// save returns the number of entries.
func (l *ledger) save() (int64, error) {
	file, err := durable.Create(l.path, 0)
	if err != nil {
		return 0, err
	}
	end := l.saved * int64(entrySize)
	err = errors.Join(file.Truncate(end), durable.WriteAt(file, l.added, end), file.Close())
	l.saved += int64(len(l.added) / entrySize)
	l.added = nil
	return l.saved, err
}
