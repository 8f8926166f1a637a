package fs

import (
	"errors"
	"io/fs"

	"sidecar/memory/database"
)

// lookupIn is a folder's lookup, which also finds an empty log and index beside a database that is in WAL mode.
// SQLite opens such a one only if it finds those or can make them. They are in no listing.
func lookupIn(f folder, v *view, name string) (node, error) {
	found, err := f.lookup(v, name)
	base, isJournal := database.Of(name)
	if !errors.Is(err, fs.ErrNotExist) || !isJournal || name == base+database.RollbackSuffix {
		return found, err
	}
	main, mainErr := f.lookup(v, base)
	if mainErr != nil || main.file == nil {
		return found, err
	}
	head, _ := main.file.read(v, make([]byte, database.HeaderSize), 0)
	if !database.UsesLog(head) {
		return found, err
	}
	return textNode("").asUncached(), nil
}
