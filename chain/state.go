package chain

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"sidecar/chain/durable"
)

// What this package keeps in a state folder.
const (
	formatFile   = "format"
	signerFile   = "key"
	verifierFile = "key.pub"
	headFile     = "head"
	lockFile     = "lock"
	logDir       = "log"
	heldDir      = "held"
	stagingDir   = "staging"  // a chain that is being built; a crash discards it
	incomingDir  = "incoming" // a complete chain; after a crash its move is finished
	evidenceFile = "evidence" // in incomingDir: the name of the folder for the old chain
)

// format is the version of everything in a state folder but its cache.
const format = 2

var (
	// ErrNoRecord means that the state folder holds no chain.
	ErrNoRecord = errors.New("nothing has been recorded yet")
	// ErrForeign means that the folder holds something else, which a state would overwrite.
	ErrForeign = errors.New("is not empty and is not a state of sidecar's; choose a new or empty folder")
	// ErrUnfinished means that a new chain is on its way in. The next writer finishes the move.
	ErrUnfinished = errors.New("the start of a new record was interrupted")

	errGone = errors.New("the record is gone")
)

// checkState reports whether dir holds a chain that this version can read.
func checkState(dir string) error {
	version, err := os.ReadFile(filepath.Join(dir, formatFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err == nil {
		n, err := strconv.Atoi(strings.TrimSpace(string(version)))
		if err != nil || n < 1 {
			return fmt.Errorf("%s does not hold a format version", filepath.Join(dir, formatFile))
		}
		if n > format {
			return fmt.Errorf("%s is in format %d and this sidecar reads up to format %d; upgrade sidecar", dir, n, format)
		}
	}
	if err != nil && !looksOurs(dir) {
		return fmt.Errorf("%s %w", dir, ErrForeign)
	}
	// Looking for the move last means that half of one is never taken for damage.
	whole := err == nil || exists(dir, headFile)
	existed := !whole && (exists(dir, logDir) || hasWitness(dir))
	switch {
	case exists(dir, incomingDir):
		return ErrUnfinished
	case existed && !exists(dir, headFile):
		return errGone
	case !whole:
		return ErrNoRecord
	}
	return nil
}

// upgrade marks a state as of this format, before anything is written that an earlier release could not read.
// Format 2 only adds to format 1, so that is all. A crash leaves the old mark or the new.
func upgrade(dir string) error {
	return durable.Replace(filepath.Join(dir, formatFile), fmt.Appendln(nil, format))
}

// looksOurs reports whether a folder with no format file is empty, or is a state
// that is half made or damaged. The lock is the first thing that a writer makes.
func looksOurs(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != "lost+found" }) ||
		exists(dir, lockFile) || exists(dir, headFile) && exists(dir, verifierFile)
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}

// replaceChain builds a chain aside, lets fill append to it, and moves it in.
// A crash before the rename to incomingDir leaves the state as it was.
func replaceChain(dir string, keys keyPair, evidence string, fill func(*Log) error) error {
	staging := filepath.Join(dir, stagingDir)
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := durable.MkdirAll(filepath.Join(staging, logDir)); err != nil {
		return err
	}
	slot, err := keys.signSlot(Head{Host: newHostID(), Root: span{}.root()})
	if err != nil {
		return err
	}
	err = durable.WriteFiles(staging, map[string][]byte{
		formatFile:   fmt.Appendln(nil, format),
		signerFile:   fmt.Appendln(nil, keys.private),
		verifierFile: fmt.Appendln(nil, keys.public),
		headFile:     bytes.Repeat(slot, 2),
		evidenceFile: []byte(evidence),
	})
	if err != nil {
		return err
	}
	log, err := openLog(staging)
	if err != nil {
		return err
	}
	err = fill(log)
	err = errors.Join(err, log.Close())
	if err != nil {
		return err
	}
	if err := durable.Rename(staging, filepath.Join(dir, incomingDir)); err != nil {
		return err
	}
	return moveIn(dir)
}

// besideChain are the folders that belong with a chain, which [Supplant] replaces too.
var besideChain = []string{"blobs", "cache", "reflection", "backup"}

// Supplant has a whole state built aside, in a folder that is locked for it, and moves that in. A crash leaves the old state or the
// new. What was there goes to a folder of evidence, in which it can still be read. Supplant returns that folder, or "" if there was nothing.
func Supplant(lock *Lock, build func(aside *Lock) error) (setAside string, err error) {
	if exists(lock.dir, incomingDir) {
		err = moveIn(lock.dir)
	}
	staging := filepath.Join(lock.dir, stagingDir)
	if err := errors.Join(err, os.RemoveAll(staging)); err != nil {
		return "", err
	}
	evidence := NewEvidenceFolder(lock.dir)
	if err := buildAside(staging, filepath.Base(evidence), build); err != nil {
		_ = os.RemoveAll(staging) // or else the next writer does
		return "", err
	}
	if err := durable.Rename(staging, filepath.Join(lock.dir, incomingDir)); err != nil {
		return "", err
	}
	if err := moveIn(lock.dir); err != nil || !exists(lock.dir, evidence) {
		return "", err
	}
	return filepath.Join(lock.dir, evidence), nil
}

func buildAside(staging, evidence string, build func(*Lock) error) error {
	aside, err := TryLock(staging)
	if err != nil {
		return err
	}
	defer aside.Close()
	if err := build(aside); err != nil {
		return err
	}
	for _, name := range besideChain {
		if err := durable.MkdirAll(filepath.Join(staging, name)); err != nil {
			return err
		}
	}
	return durable.WriteFile(filepath.Join(staging, evidenceFile), []byte(evidence))
}

// moveIn puts the incoming chain in place and the old one among the evidence.
// Each step can be repeated, so the next writer finishes after a crash.
func moveIn(dir string) error {
	incoming := filepath.Join(dir, incomingDir)
	evidence, err := os.ReadFile(filepath.Join(incoming, evidenceFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range slices.Concat(besideChain, []string{signerFile, verifierFile, logDir, headFile, formatFile}) {
		if !exists(incoming, name) {
			continue
		}
		if len(evidence) > 0 && name != signerFile && exists(dir, name) {
			held := filepath.Join(dir, heldDir, string(evidence))
			if err := durable.MkdirAll(held); err != nil {
				return err
			}
			if err := durable.Rename(filepath.Join(dir, name), filepath.Join(held, name)); err != nil {
				return err
			}
		}
		if err := durable.Rename(filepath.Join(incoming, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(incoming); err != nil {
		return err
	}
	return durable.SyncDir(dir)
}

// NewEvidenceFolder returns an unused name, relative to a state, for something that is set aside for review.
func NewEvidenceFolder(dir string) string {
	return filepath.Join(heldDir, heldName(dir, "HELD_FOR_REVIEW"))
}

// heldName returns an unused name in the folder of evidence.
func heldName(dir, prefix string) string {
	base := prefix + "-" + time.Now().UTC().Format("20060102T150405Z")
	name := base
	for n := 2; exists(filepath.Join(dir, heldDir), name); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
