package query

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/database"
)

// TableDiff counts what has become of a table's rows. The patch shows them.
type TableDiff struct {
	Name    event.Text       `json:"name"`
	Change  history.Standing `json:"change"` // of the table itself: added, removed or changed
	Before  int              `json:"rows_before"`
	After   int              `json:"rows_after"`
	Added   int              `json:"rows_added"`
	Removed int              `json:"rows_removed"`
	Changed int              `json:"rows_changed"` // under the same primary key
}

// compareDatabases gives a patch with a hunk for each table, and a line for each row.
func (d *FileDiff) compareDatabases(older, newer []byte, from, to string) {
	differences, err := database.Compare(older, newer)
	if err != nil {
		d.Note = event.Text("the rows cannot be compared: " + err.Error())
		d.noteDamage("older", older)
	}
	d.noteDamage("newer", newer)
	if len(differences) == 0 {
		d.Note = cmp.Or(d.Note, "the database has the same tables and rows")
		return
	}
	var patch strings.Builder
	fmt.Fprintf(&patch, "--- %s\n+++ %s\n", from, to)
	for _, difference := range differences {
		counts := newTableDiff(difference)
		summary := string(counts.Change)
		if difference.Kind == "table" {
			d.Tables = append(d.Tables, counts)
			summary = counts.summary()
		}
		fmt.Fprintf(&patch, "@@ %s %s: %s @@\n", database.Quote(difference.Kind), database.Quote(difference.Name), summary)
		isRedefined := difference.Older.SQL != difference.Newer.SQL
		writeSide(&patch, "-", difference.Older, isRedefined)
		writeSide(&patch, "+", difference.Newer, isRedefined)
	}
	d.Patch = event.Text(patch.String())
}

func (d *FileDiff) noteDamage(which string, image []byte) {
	if len(image) == 0 {
		return
	}
	if err := database.Check(image); errors.Is(err, database.ErrUnsound) {
		d.Note = event.Text(fmt.Sprintf("the %s version is damaged: %v", which, err))
	}
}

func newTableDiff(d database.Difference) TableDiff {
	t := TableDiff{
		Name: event.Text(d.Name), Change: history.Changed, Before: d.Older.Rows, After: d.Newer.Rows,
		Added: d.Newer.Alone - d.Changed, Removed: d.Older.Alone - d.Changed, Changed: d.Changed,
	}
	if d.Older.SQL == "" {
		t.Change = history.Added
	} else if d.Newer.SQL == "" {
		t.Change = history.Removed
	}
	return t
}

func (t TableDiff) summary() string {
	if t.Change != history.Changed {
		return fmt.Sprintf("%s, with %s", t.Change, english.Plural(t.Before+t.After, "row", ""))
	}
	return fmt.Sprintf("%s, then %d; %d added, %d removed, %d changed", english.Plural(t.Before, "row", ""), t.After, t.Added, t.Removed, t.Changed)
}

func writeSide(patch *strings.Builder, sign string, side database.Side, withSQL bool) {
	if withSQL {
		for line := range strings.Lines(side.SQL) {
			fmt.Fprintln(patch, sign+strings.TrimSuffix(line, "\n"))
		}
	}
	for _, row := range side.Shown {
		fmt.Fprintln(patch, sign+row)
	}
	if more := side.Alone - len(side.Shown); more > 0 {
		fmt.Fprintf(patch, "\\ and %s\n", english.Plural(more, "more row", ""))
	}
}
