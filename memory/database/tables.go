package database

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ncruces/go-sqlite3"
)

// Table is one that holds rows of its own: no view, none of SQLite's, and no index that a virtual table keeps.
type Table struct {
	Name    string
	Columns []string
	Rows    int
	// Searched marks a full-text table, which is often a copy of another.
	Searched bool

	labels map[string]string // the names that a full-text table's columns were given
	source string            // the table that has its rows
	key    []string          // the columns of its primary key
}

// object is an entry of the schema.
type object struct {
	kind, name, sql string
	isVirtual       bool
	isShadow        bool // a virtual table keeps it
}

// shadowSuffix matches what FTS, R*Tree, sqlite-vec and sqlite-vss add to a virtual table's name.
var shadowSuffix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`_(data|idx|content|docsize|config|segments|segdir|stat|node|rowid|parent|index|` +
		`info|rowids|auxiliary|(vector_|metadata)?chunks\d*|metadatatext\d+)$`)
})

func (c conn) schema() (objects []object, err error) {
	virtual := map[string]bool{}
	err = c.each("SELECT type, name, sql, rootpage FROM sqlite_schema WHERE sql NOT NULL ORDER BY name", func(row *sqlite3.Stmt) {
		o := object{kind: row.ColumnText(0), name: row.ColumnText(1), sql: row.ColumnText(2)}
		o.isVirtual = o.kind == "table" && row.ColumnInt64(3) == 0
		virtual[o.name] = virtual[o.name] || o.isVirtual
		if at := shadowSuffix().FindStringIndex(o.name); at != nil {
			o.isShadow = virtual[o.name[:at[0]]] // which sorts first
		}
		if !strings.HasPrefix(o.name, "sqlite_") {
			objects = append(objects, o)
		}
	})
	return objects, err
}

// tables lists them by name, with no count of their rows.
func (c conn) tables() (tables []Table, err error) {
	objects, err := c.schema()
	if err != nil {
		return nil, err
	}
	definitions := map[string]string{}
	for _, o := range objects {
		if o.isVirtual { // which sorts before what it keeps
			definitions[o.name] = o.sql
		}
		t := Table{Name: o.name, source: o.name}
		if o.isShadow {
			t.Name, t.Searched = strings.CutSuffix(o.name, "_content")
		}
		if o.kind != "table" || o.isVirtual || o.isShadow && !t.Searched {
			continue
		}
		if t.Searched {
			t.labels = labelsOf(definitions[t.Name])
		}
		if len(tables) == mostTables {
			return nil, fmt.Errorf("it has more than %d tables", mostTables)
		}
		// This leaves out generated columns.
		err := c.each("SELECT name, pk FROM pragma_table_info(?)", func(row *sqlite3.Stmt) {
			t.Columns = append(t.Columns, row.ColumnText(0))
			if row.ColumnBool(1) {
				t.key = append(t.key, row.ColumnText(0))
			}
		}, t.source)
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// argument matches one of a virtual table's: its first word, which may be quoted, and the rest.
var argument = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `"[^"]*"|'[^']*'|\[[^]]*]|` + "`[^`]*`"
	return regexp.MustCompile(`(` + quoted + `|[^\s,=()]+)((?:` + quoted + `|[^,])*)`)
})

// labelsOf gives the names of a full-text table's columns, by what FTS5 and FTS4 call them where they keep the rows.
func labelsOf(definition string) map[string]string {
	labels, n := map[string]string{}, 0
	_, arguments, _ := strings.Cut(definition, "(")
	for _, match := range argument().FindAllStringSubmatch(arguments, -1) {
		if strings.HasPrefix(strings.TrimSpace(match[2]), "=") { // an option
			continue
		}
		name := strings.Trim(match[1], "\"'`[]")
		labels[fmt.Sprint("c", n)], labels[fmt.Sprint("c", n, name)] = name, name
		n++
	}
	labels["id"], labels["docid"] = "rowid", "rowid"
	return labels
}

// rows calls see for each row. It passes over a table that cannot be read without a collation of its program's.
func (c conn) rows(t Table, see func(*sqlite3.Stmt)) error {
	var columns []string
	for _, column := range t.Columns {
		columns = append(columns, sqlite3.QuoteIdentifier(column))
	}
	return c.scan(strings.Join(columns, ", "), t, see)
}

func (c conn) scan(columns string, t Table, see func(*sqlite3.Stmt)) error {
	err := c.each("SELECT "+columns+" FROM "+sqlite3.QuoteIdentifier(t.source)+" NOT INDEXED", see)
	if errors.Is(err, sqlite3.ERROR) {
		return nil
	}
	return err
}

// Tables returns a snapshot's, by name.
func Tables(image []byte) (tables []Table, err error) {
	err = open(image, func(c conn) (err error) {
		tables, err = c.tables()
		for i := 0; i < len(tables) && err == nil; i++ {
			err = c.scan("1", tables[i], func(*sqlite3.Stmt) { tables[i].Rows++ }) // count(*) could not be interrupted
		}
		return err
	})
	return tables, err
}

// Marks stand for some rows, within one process. They are sorted, and may repeat.
type Marks []uint64

var seed = maphash.MakeSeed()

// mostMarks bounds the memory that one snapshot's take.
const mostMarks = 4 << 20

var errTooManyRows = fmt.Errorf("it has more than %d rows", mostMarks)

// Minus returns the marks that are left when each of some others has taken its like away.
func (m Marks) Minus(others Marks) (left Marks) {
	for _, mark := range m {
		at, found := slices.BinarySearch(others, mark)
		others = others[at:]
		if found {
			others = others[1:]
		} else {
			left = append(left, mark)
		}
	}
	return left
}

// Has reports whether a mark is among them.
func (m Marks) Has(mark uint64) bool {
	_, found := slices.BinarySearch(m, mark)
	return found
}

// ByTable has the marks of each table.
type ByTable map[string]Marks

// Of returns those of some tables together.
func (b ByTable) Of(tables []Table) (all Marks) {
	for _, t := range tables {
		all = append(all, b[t.Name]...)
	}
	slices.Sort(all)
	return all
}

// Gists marks each row by its main text or, if it has none, by all its values.
// A row keeps that mark through a migration, a move to another table, a new id or a new count.
func Gists(image []byte) (ByTable, error) { return markRows(image, gistOf) }

// Wholes marks each row by all its values.
func Wholes(image []byte) (ByTable, error) { return markRows(image, wholeOf) }

func markRows(image []byte, mark func(*sqlite3.Stmt) uint64) (ByTable, error) {
	all, total := ByTable{}, 0
	return all, open(image, func(c conn) error {
		tables, err := c.tables()
		for i := 0; i < len(tables) && err == nil; i++ {
			var marks Marks
			err = c.rows(tables[i], func(row *sqlite3.Stmt) {
				total++
				if total <= mostMarks {
					marks = append(marks, mark(row))
				}
			})
			if total > mostMarks {
				return errTooManyRows
			}
			slices.Sort(marks)
			all[tables[i].Name] = marks
		}
		return err
	})
}

func gistOf(row *sqlite3.Stmt) uint64 {
	text, _ := mainText(row)
	if len(text) == 0 {
		return wholeOf(row)
	}
	return maphash.Bytes(seed, text)
}

// wholeOf passes over what is NULL, so that a new column changes no row.
func wholeOf(row *sqlite3.Stmt) (mark uint64) {
	for i := range row.ColumnCount() {
		if row.ColumnType(i) != sqlite3.NULL {
			mark = withValue(mark, row, i)
		}
	}
	return mark
}

func withValue(mark uint64, row *sqlite3.Stmt, i int) uint64 {
	kind := row.ColumnType(i)
	var value uint64
	switch kind {
	case sqlite3.INTEGER:
		value = uint64(row.ColumnInt64(i))
	case sqlite3.FLOAT:
		value = math.Float64bits(row.ColumnFloat(i))
	case sqlite3.TEXT:
		value = maphash.Bytes(seed, row.ColumnRawText(i))
	case sqlite3.BLOB:
		value = maphash.Bytes(seed, row.ColumnRawBlob(i))
	}
	return maphash.Comparable(seed, [...]uint64{mark, uint64(i), uint64(kind), value})
}

// Holds reports whether any value in a snapshot has some text.
func Holds(image, text []byte) (found bool) {
	_, _ = markRows(image, func(row *sqlite3.Stmt) uint64 { // what cannot be read has only its bytes to go by
		for i := range row.ColumnCount() {
			found = found || bytes.Contains(row.ColumnRawText(i), text)
		}
		return 0
	})
	return found
}
