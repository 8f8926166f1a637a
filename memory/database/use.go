package database

import "sidecar/memory/confine"

// Journals returns the paths of those that lie beside a database.
func Journals(door *confine.Root, rel string) (journals []string) {
	for _, suffix := range Suffixes {
		info, err := door.Stat(rel + suffix)
		if err == nil && info.Kind == confine.Regular {
			journals = append(journals, rel+suffix)
		}
	}
	return journals
}

// InUse reports whether another process has a database open, even one that has been deleted since.
// A lock shows whoever holds it. An idle connection with no log holds none, and shows only among the descriptors that we may see.
func InUse(door *confine.Root, rel string) bool {
	paths := append(Journals(door, rel), rel)
	for _, path := range paths {
		file, err := door.OpenFile(path)
		if err != nil {
			continue
		}
		lock := file.LockOn(0, 0)
		file.Close()
		if lock != confine.Unlocked {
			return true
		}
	}
	return door.IsOpenElsewhere(paths...)
}
