// Package database reads SQLite databases: from disk as one consistent snapshot, and
// from a snapshot as tables and rows.
//
// SQLite itself never sees an agent's file, since it would lock it and write beside it.
// [Read] does SQLite's recovery on a copy in memory, by https://sqlite.org/fileformat2.html.
// Only that copy is given to the library, which writes no file at all.
package database

import (
	"bytes"
	"encoding/binary"
	"path"
	"slices"
	"strings"
)

// What SQLite adds to a database's name for the files that it keeps beside it.
const (
	LogSuffix      = "-wal"
	RollbackSuffix = "-journal"
	indexSuffix    = "-shm"
)

// Suffixes are those of all three, which are called journals here.
var Suffixes = []string{LogSuffix, RollbackSuffix, indexSuffix}

const magic = "SQLite format 3\x00"

// Is reports whether some content starts as a database does.
func Is(content []byte) bool { return bytes.HasPrefix(content, []byte(magic)) }

// HeaderSize is the length of a database's header.
const HeaderSize = 100

// UsesLog reports whether some content starts as a database in WAL mode does.
func UsesLog(content []byte) bool {
	const readVersion = 19
	return Is(content) && len(content) > readVersion && content[readVersion] == 2
}

// IsJournal reports whether some content starts as one of a database's journals does.
func IsJournal(content []byte) bool {
	if len(content) < len(rollbackMagic) {
		return false
	}
	return bytes.HasPrefix(content, []byte(rollbackMagic)) || binary.BigEndian.Uint32(content)&^1 == logMagic ||
		binary.NativeEndian.Uint32(content) == formatVersion
}

// Of returns the database whose journal a path would be, if it ends as a journal's does.
func Of(journal string) (database string, ok bool) {
	for _, suffix := range Suffixes {
		database, ok = strings.CutSuffix(journal, suffix)
		if ok && database != "" && !strings.HasSuffix(database, "/") {
			return database, true
		}
	}
	return "", false
}

// HasUsualName reports whether a path has an extension that is given to databases.
func HasUsualName(name string) bool {
	return slices.Contains([]string{".db", ".db3", ".sqlite", ".sqlite3"}, strings.ToLower(path.Ext(name)))
}

// HasJournalName reports whether a path alone shows that it is a database's journal.
func HasJournalName(name string) bool {
	database, ok := Of(name)
	return ok && HasUsualName(database)
}
