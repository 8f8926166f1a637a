// Package pin reads the owner's standing instructions and fingerprints them.
// The fingerprint is that of the pinned-area watchdog in @quickchatai/quickreview.
package pin

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// Entry is one pin: a whole file, which is block 0, or one of its pinned blocks.
type Entry struct {
	ID    string `json:"id"`
	TS    string `json:"ts"`
	Block int    `json:"block"`
	Hash  string `json:"hash"`
}

var timestampedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)`) })

// NewEntry returns the entry for a block of a named file. Its time comes from
// the name alone, so touching a file changes nothing.
func NewEntry(name string, block int, hash string) Entry {
	ts := "1970-01-01 00:00:00"
	if m := timestampedName().FindStringSubmatch(path.Base(name)); m != nil {
		ts = strings.Join(m[1:4], "-") + " " + strings.Join(m[4:], ":")
	}
	return Entry{ID: name, TS: ts, Block: block, Hash: hash}
}

func (e Entry) address() string { return fmt.Sprintf("%s #%s block %d", e.TS, e.ID, e.Block) }

// Reading is a set of pins: each one's hash, under a key that is its address.
type Reading map[string]string

// Read gives the entries their keys. Their order does not matter.
func Read(entries []Entry) Reading {
	byAddress := map[string][]string{}
	for _, e := range entries {
		byAddress[e.address()] = append(byAddress[e.address()], e.Hash)
	}
	reading := Reading{}
	for _, address := range sortedKeys(byAddress) {
		key, n := address, 1
		for _, hash := range slices.SortedFunc(slices.Values(byAddress[address]), compareUTF16) {
			for _, taken := reading[key]; taken; _, taken = reading[key] {
				n++
				key = fmt.Sprintf("%s (dup %d)", address, n)
			}
			reading[key] = hash
		}
	}
	return reading
}

// Fingerprint returns the hex SHA-256 that stands for the whole reading.
func (r Reading) Fingerprint() string {
	var lines []string
	for _, key := range sortedKeys(r) {
		lines = append(lines, key+"\x00"+r[key])
	}
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:])
}

// Difference lists, sorted, the keys by which two readings differ.
type Difference struct {
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	Changed []string `json:"changed"`
}

// Empty reports whether the readings were the same.
func (d Difference) Empty() bool { return len(d.Added)+len(d.Removed)+len(d.Changed) == 0 }

// Diff compares two readings.
func Diff(before, after Reading) Difference {
	d := Difference{[]string{}, []string{}, []string{}}
	for _, key := range sortedKeys(after) {
		if hash, existed := before[key]; !existed {
			d.Added = append(d.Added, key)
		} else if hash != after[key] {
			d.Changed = append(d.Changed, key)
		}
	}
	for _, key := range sortedKeys(before) {
		if _, exists := after[key]; !exists {
			d.Removed = append(d.Removed, key)
		}
	}
	return d
}

func sortedKeys[V any](m map[string]V) []string {
	return slices.SortedFunc(maps.Keys(m), compareUTF16)
}

// compareUTF16 orders strings as JavaScript does. Names that are not UTF-8 can
// tie there, and then go by their bytes.
func compareUTF16(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		rx, nx := utf8.DecodeRuneInString(x)
		ry, ny := utf8.DecodeRuneInString(y)
		if rx != ry {
			return slices.Compare(utf16.AppendRune(nil, rx), utf16.AppendRune(nil, ry))
		}
		x, y = x[nx:], y[ny:]
	}
	return cmp.Or(utf8.RuneCountInString(a)-utf8.RuneCountInString(b), strings.Compare(a, b))
}
