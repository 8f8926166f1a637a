package chain

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"syscall"

	"sidecar/chain/durable"
)

// A witness is a file outside a state which says that a record was kept there.
// Without it a state that was wiped would pass for a first run, which approves every pin.

// witnessPath returns "" if the user has no home.
func witnessPath(dir string) string {
	base := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(os.Getenv("HOME"), ".local/share")
	}
	if !filepath.IsAbs(base) {
		return ""
	}
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(base, "sidecar", ".sidecar-"+hex.EncodeToString(sum[:12])) // no root records such a name
}

func hasWitness(dir string) bool {
	path := witnessPath(dir)
	return path != "" && exists(filepath.Split(path))
}

// Witness notes, outside the locked folder, that it holds a record.
// Recording goes on without that where the user's home cannot be written.
func (l *Lock) Witness() {
	path := witnessPath(l.dir)
	if path == "" || hasWitness(l.dir) || !ownsNearest(path) {
		return
	}
	if err := durable.MkdirAll(filepath.Dir(path)); err == nil {
		_ = durable.WriteFile(path, []byte(l.dir+"\n"))
	}
}

// LeaveWithWitness keeps a note where it outlasts the state, if that has a witness.
func LeaveWithWitness(dir string, note []byte) error {
	if !hasWitness(dir) || bytes.Equal(note, LeftWithWitness(dir)) {
		return nil
	}
	return durable.WriteFile(witnessPath(dir), append([]byte(dir+"\n"), note...))
}

// LeftWithWitness returns that note, or nil.
func LeftWithWitness(dir string) []byte {
	text, _ := os.ReadFile(witnessPath(dir))
	return bytes.TrimPrefix(text, []byte(dir+"\n"))
}

// Outlasting returns the path of a file, for some purpose, that is kept where it outlasts a state.
// It is "" if the user has no home that this process may write to.
func Outlasting(dir, purpose string) string {
	path := witnessPath(dir)
	if path == "" || !ownsNearest(path) {
		return ""
	}
	return path + "." + purpose
}

// ownsNearest keeps root from making folders in the home of a user whose HOME it has inherited.
func ownsNearest(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil {
			return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
		}
	}
	return false
}

// missing is the verdict on a record that has existed and is gone.
func missing(dir string) Report {
	if exists(dir, logDir) {
		return Report{Verdict: Missing, Detail: "the record in " + dir + " was deleted, but its receipts are saved"}
	}
	return Report{Verdict: Missing, Detail: "there was a record in " + dir + ", and it is gone"}
}
