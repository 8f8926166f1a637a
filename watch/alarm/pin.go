package alarm

import (
	"sidecar/chain/history"
	"sidecar/memory/pin"
)

// Difference is how one file's pins differ. With several blocks it can be in more than one way.
type Difference struct{ Changed, Added, Removed bool }

// Standing returns "changed", "removed" or "added", or "" if there is no difference.
func (d Difference) Standing() string {
	switch {
	case d.Changed:
		return "changed"
	case d.Removed:
		return "removed"
	case d.Added:
		return "added"
	}
	return ""
}

// Compare sets two versions of a pin against each other. Either may be nil, for no pin.
func Compare(name string, before, after *history.Approved) Difference {
	if before != nil && after != nil && before.Whole != after.Whole {
		return Difference{Changed: true}
	}
	diff := pin.Diff(pin.Read(Entries(name, before)), pin.Read(Entries(name, after)))
	// A link and a file that holds the link's text have one hash.
	relinked := diff.Empty() && before != nil && after != nil && before.Link != after.Link
	return Difference{Changed: len(diff.Changed) > 0 || relinked, Added: len(diff.Added) > 0, Removed: len(diff.Removed) > 0}
}

// Entries returns the pins in a version of a file, which may be nil.
func Entries(name string, version *history.Approved) []pin.Entry {
	switch {
	case version == nil:
		return nil
	case version.Whole:
		return []pin.Entry{pin.NewEntry(name, 0, version.Ref.Hash.String())}
	}
	entries := make([]pin.Entry, len(version.Blocks))
	for i, block := range version.Blocks {
		entries[i] = pin.NewEntry(name, i+1, block.String())
	}
	return entries
}
