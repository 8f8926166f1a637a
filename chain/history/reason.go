package history

import (
	"errors"
	"io/fs"
)

// Reason is why something was not read, stored or followed: one of those below, or the system's own words.
// Receipts and JSON hold the values, so they never change.
type Reason string

// Why a root is unchecked.
const (
	RootMissing   Reason = "does not exist"
	RootElsewhere Reason = "its path now leads somewhere else"
	RootOtherDisk Reason = "the disk that it was on is not mounted there"
	RootUnscanned Reason = "not recorded yet"
	RootNewAgent  Reason = "a new agent, which is not watched yet"
)

// Why a mount point in a root is not entered.
const (
	OtherFilesystem Reason = "another filesystem, or outside the root"
	VolumeAway      Reason = "what was mounted there is not mounted now"
)

// Why a file's content is not stored.
const (
	Symlink   Reason = "symlink"
	HardLink  Reason = "hard link"
	Oversize  Reason = "larger than history.max_file"
	RimeIndex Reason = "a response-rime index is only fingerprinted" // it grows with every level
	Unstored  Reason = "no longer in the store"
	Forbidden Reason = "permission denied"
)

// Why a place that a file names is not watched.
const (
	ImportOutside Reason = "imports a file that is not watched"
	ImportSecret  Reason = "imports a credential file or a transcript"
	ImportExcess  Reason = "has more than 1,000 imports, the limit"
	MemoryOutside Reason = "moves memory to a folder that is not watched"
)

// NotRunning is the reason for the [Gap] between two runs.
const NotRunning Reason = "nothing was watching"

func (r Reason) Error() string { return string(r) }

// ReasonOf returns the cause of a failed access, without the path.
func ReasonOf(err error) Reason {
	for {
		var pathErr *fs.PathError
		if !errors.As(err, &pathErr) {
			return Reason(err.Error())
		}
		err = pathErr.Err
	}
}

// Reason says why an import is not followed.
func (i Import) Reason() Reason {
	switch {
	case i.Memory:
		return MemoryOutside
	case i.Secret:
		return ImportSecret
	case i.Excess:
		return ImportExcess
	}
	return ImportOutside
}

// Standing is how a pin differs from its approved version, or empty if it does not.
type Standing string

// The ways in which a pin differs.
const (
	Changed Standing = "changed"
	Removed Standing = "removed"
	Added   Standing = "added"
)
