package database

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"
)

// How much a comparison shows. It counts all the same.
const (
	longestValue = 4 << 10
	mostShown    = 1 << 20 // bytes of rows, from each side
)

// Difference is what has become of a table, an index, a view or a trigger.
type Difference struct {
	Kind, Name   string
	Older, Newer Side
	Changed      int // rows that each side has alone, under one primary key
}

// Side is one snapshot's part in a [Difference].
type Side struct {
	SQL   string   // what made it; empty if it is not there
	Rows  int      // all that it has
	Alone int      // those that the other side lacks
	Shown []string // the first of those, each on one line

	keys Marks // their primary keys
}

// Compare returns how two snapshots differ, by name. Either may be empty.
func Compare(older, newer []byte) ([]Difference, error) {
	images, all := [2][]byte{older, newer}, map[string]*Difference{}
	var marks [2]ByTable
	for i, image := range images {
		var err error
		if len(image) > 0 {
			marks[i], err = Wholes(image)
		}
		if err != nil {
			return nil, err
		}
	}
	for i, image := range images {
		if len(image) == 0 {
			continue
		}
		sideOf := func(kind, name string) *Side {
			key := name + "\x00" + kind
			if all[key] == nil {
				all[key] = &Difference{Kind: kind, Name: name}
			}
			return [2]*Side{&all[key].Older, &all[key].Newer}[i]
		}
		err := open(image, func(c conn) error { return c.describe(marks[i], marks[1-i], sideOf) })
		if err != nil {
			return nil, err
		}
	}
	var differences []Difference
	for _, key := range slices.Sorted(maps.Keys(all)) {
		d := all[key]
		d.Changed = len(d.Older.keys) - len(d.Older.keys.Minus(d.Newer.keys))
		if d.Older.SQL != d.Newer.SQL || d.Older.Alone+d.Newer.Alone > 0 {
			differences = append(differences, *d)
		}
	}
	return differences, nil
}

// describe fills in one snapshot's side of each difference.
func (c conn) describe(own, other ByTable, sideOf func(kind, name string) *Side) error {
	objects, err := c.schema()
	if err != nil {
		return err
	}
	for _, o := range objects {
		if !o.isShadow {
			sideOf(o.kind, o.name).SQL = o.sql
		}
	}
	room := mostShown
	tables, err := c.tables()
	for i := 0; i < len(tables) && err == nil; i++ {
		t := tables[i]
		side := sideOf("table", t.Name)
		alone := own[t.Name].Minus(other[t.Name])
		side.Rows, side.Alone = len(own[t.Name]), len(alone)
		if len(alone) > 0 {
			err = c.show(t, alone, side, &room)
		}
	}
	return err
}

// show adds to a side the rows that have some marks, while there is room.
func (c conn) show(t Table, marks Marks, side *Side, room *int) error {
	taken := make([]int32, len(marks)) // at the first of each run of like marks, how many of it
	err := c.rows(t, func(row *sqlite3.Stmt) {
		mark := wholeOf(row)
		first, found := slices.BinarySearch(marks, mark)
		if !found {
			return
		}
		next := first + int(taken[first])
		if next == len(marks) || marks[next] != mark {
			return
		}
		taken[first]++
		if len(t.key) > 0 {
			side.keys = append(side.keys, keyOf(t, row))
		}
		if *room > 0 {
			line := lineOf(t, row)
			side.Shown = append(side.Shown, line)
			*room -= len(line) + 1
		}
	})
	slices.Sort(side.keys)
	return err
}

func keyOf(t Table, row *sqlite3.Stmt) (mark uint64) {
	for _, column := range t.key {
		mark = withValue(mark, row, slices.Index(t.Columns, column))
	}
	return mark
}

// lineOf gives the values that are not NULL, as in: id=7 fact="likes tea".
func lineOf(t Table, row *sqlite3.Stmt) string {
	var values []string
	for i, column := range t.Columns {
		if row.ColumnType(i) != sqlite3.NULL {
			values = append(values, Quote(cmp.Or(t.labels[column], column))+"="+valueOf(row, i))
		}
	}
	return strings.Join(values, " ")
}

func valueOf(row *sqlite3.Stmt, i int) string {
	switch row.ColumnType(i) {
	case sqlite3.BLOB:
		blob := row.ColumnRawBlob(i)
		return fmt.Sprintf("(blob of %d bytes, %.4x)", len(blob), sha256.Sum256(blob))
	case sqlite3.TEXT:
		text := row.ColumnRawText(i)
		if len(text) <= longestValue {
			return quoted(string(text))
		}
		end := longestValue
		for end > longestValue-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		return fmt.Sprintf("%s(and %d bytes more, %.4x)", quoted(string(text[:end])), len(text)-end, sha256.Sum256(text))
	}
	return row.ColumnText(i)
}

// Quote returns a name from a schema as it is if it is one plain word, and otherwise in quotes and on one line.
func Quote(name string) string {
	if name != "" && !strings.ContainsAny(name, " =\"\\\n") {
		return name
	}
	return quoted(name)
}

// quoted keeps a text to one line. What else a terminal needs is done where the patch is printed.
func quoted(text string) string { return `"` + escapes().Replace(text) + `"` }

var escapes = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`) })
