package database

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/util/ioutil"
	"github.com/ncruces/go-sqlite3/vfs/readervfs"
)

// ErrUnsound is wrapped by the errors that say that a database is damaged. Any other says nothing of that.
var ErrUnsound = errors.New("it fails SQLite's integrity check")

// The limits on one look at a snapshot, which grow with its length.
const (
	leastTime   = 5 * time.Second
	timePerMiB  = time.Second
	leastMemory = 64 << 20
	mostMemory  = 3 << 30
	mostTables  = 2000
)

// conn is a connection to a snapshot in memory.
type conn struct {
	*sqlite3.Conn
	mostRows int // that a table can have, unless its pages lead to each other
}

var opened atomic.Int64

// open calls use with a connection that writes nothing, calls no function that
// the file names, and is stopped at the limits.
func open(image []byte, use func(conn) error) (err error) {
	if !Is(image) {
		return fmt.Errorf("%w: its header is damaged", ErrUnsound)
	}
	size := int64(len(image))
	ctx, cancel := context.WithTimeout(context.Background(), leastTime+time.Duration(size>>20)*timePerMiB)
	defer cancel()
	name := fmt.Sprint("snapshot-", opened.Add(1))
	readervfs.Create(name, ioutil.NewSizeReaderAt(bytes.NewReader(image)))
	defer readervfs.Delete(name)
	defer func() {
		if cause := recover(); cause != nil { // which is how the library runs out of memory
			err = fmt.Errorf("SQLite gave up: %v", cause)
		}
	}()
	c, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, min(leastMemory+3*size, mostMemory)), "file:"+name+"?vfs=reader")
	if err != nil {
		return explain(err)
	}
	defer c.Close()
	c.SetInterrupt(ctx)
	const leastRowSize = 4
	db := conn{c, len(image) / leastRowSize}
	if err := db.disarm(); err != nil {
		return explain(err)
	}
	return explain(use(db))
}

func explain(err error) error {
	switch {
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.NOTADB):
		return fmt.Errorf("%w: %s", ErrUnsound, strings.TrimPrefix(err.Error(), "sqlite3: "))
	case errors.Is(err, sqlite3.INTERRUPT):
		return errors.New("it takes too long to read")
	}
	return err
}

// disarm makes every scalar function fail. An index or a generated column may call one that
// cannot be interrupted, or that the agent's program has given another meaning.
func (c conn) disarm() error {
	if err := c.Exec("PRAGMA temp_store = memory; PRAGMA ignore_check_constraints = on; PRAGMA cell_size_check = on"); err != nil {
		return err
	}
	names, err := c.column("SELECT name FROM pragma_function_list WHERE type = 's' AND builtin")
	refuse := func(ctx sqlite3.Context, _ ...sqlite3.Value) { ctx.ResultError(errors.New("functions are not called")) }
	for i := 0; i < len(names) && err == nil; i++ {
		err = c.CreateFunction(names[i], -1, sqlite3.DETERMINISTIC|sqlite3.INNOCUOUS, refuse)
	}
	return err
}

// each calls see for every row of a query, which may have one argument.
func (c conn) each(query string, see func(*sqlite3.Stmt), args ...string) error {
	stmt, _, err := c.Prepare(query)
	if err != nil {
		return err
	}
	defer stmt.Close()
	for i, arg := range args {
		if err := stmt.BindText(i+1, arg); err != nil {
			return err
		}
	}
	for n := 0; stmt.Step(); n++ {
		if n > c.mostRows+mostTables {
			return fmt.Errorf("%w: a table has more rows than its file has room for", ErrUnsound)
		}
		see(stmt)
	}
	return stmt.Err()
}

// column returns the first value of each of a query's rows.
func (c conn) column(query string) (values []string, err error) {
	err = c.each(query, func(row *sqlite3.Stmt) { values = append(values, row.ColumnText(0)) })
	return values, err
}

// Check runs SQLite's integrity check. It leaves out what needs a function or a collation: whether
// such a table's indexes agree with it or, where its own rows depend on one, all of the table.
func Check(image []byte) error {
	return open(image, func(c conn) error {
		err := c.check("integrity_check(1)")
		if !errors.Is(err, sqlite3.ERROR) {
			return err
		}
		tables, err := c.column("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage")
		if err == nil {
			tables, err = c.checkEach("integrity_check", tables)
		}
		if err != nil {
			return err
		}
		if err := c.AnyCollationNeeded(); err != nil {
			return err
		}
		// With a stand-in for its collation, a table that has no rowid would seem out of order.
		unordered, err := c.column("SELECT name FROM pragma_table_list WHERE wr")
		if err == nil {
			_, err = c.checkEach("quick_check", slices.DeleteFunc(tables, func(name string) bool { return slices.Contains(unordered, name) }))
		}
		return err
	})
}

// checkEach returns the tables on which a check could not be run.
func (c conn) checkEach(pragma string, tables []string) (left []string, err error) {
	for _, name := range tables {
		err := c.check(pragma + "(" + sqlite3.Quote(name) + ")")
		if errors.Is(err, sqlite3.ERROR) {
			left = append(left, name)
		} else if err != nil {
			return nil, err
		}
	}
	return left, nil
}

func (c conn) check(pragma string) error {
	found, err := c.column("PRAGMA " + pragma)
	if len(found) == 0 || found[0] == "ok" {
		return err
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(found[0], "*** in database main ***\n"), "\n")
	return fmt.Errorf("%w: %s", ErrUnsound, first)
}
