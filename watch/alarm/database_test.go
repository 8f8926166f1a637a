package alarm_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"

	"sidecar/chain/history"
	"sidecar/watch/loss"
	"sidecar/watch/watchtest"
)

func execute(r *watchtest.Root, statements string) {
	conn, err := sqlite3.Open(r.Path("agent.db"))
	require.NoError(r.T, err)
	require.NoError(r.T, conn.Exec("PRAGMA synchronous = off;"+statements))
	require.NoError(r.T, conn.Close())
	r.Sync()
}

// fill returns what makes a table, if need be, and adds rows to it.
func fill(table string, rows int) string {
	return fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %[1]s(id INTEGER PRIMARY KEY, body);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) INSERT INTO %[1]s(body) SELECT hex(randomblob(9)) FROM n;`, table, rows)
}

func lostRows(r *watchtest.Root) (rows int) {
	for _, open := range watchtest.Ask(r, loss.Open) {
		require.Positive(r.T, open.Rows())
		rows += open.Rows()
	}
	return rows
}

func TestWhatIsALossInADatabase(t *testing.T) {
	const search = `CREATE TABLE notes_fts_data(a); PRAGMA writable_schema = on;
		INSERT INTO sqlite_schema VALUES('table', 'notes_fts', 'notes_fts', 0, 'CREATE VIRTUAL TABLE notes_fts USING fts5(body)');`
	for name, tt := range map[string]struct {
		start string
		steps []string
		lost  int
	}{
		"most rows go":           {fill("items", 40), []string{"DELETE FROM items WHERE id > 10"}, 30},
		"in steps":               {fill("items", 40), []string{"DELETE FROM items WHERE id > 28", "DELETE FROM items WHERE id > 16"}, 24},
		"its table is dropped":   {fill("items", 40), []string{"DROP TABLE items; VACUUM"}, 40},
		"others take the place":  {fill("items", 40), []string{"DELETE FROM items", fill("items", 40)}, 40},
		"facts beside a big log": {fill("facts", 10) + fill("events", 500), []string{"DELETE FROM facts"}, 10},
		"only a full-text table": {fill("meta", 1) + fill("notes_fts_content", 40) + search, []string{"DELETE FROM notes_fts_content"}, 40},

		"a third goes":          {fill("items", 40), []string{"DELETE FROM items WHERE id % 3 = 0; VACUUM"}, 0},
		"a few rows go":         {fill("items", 4), []string{"DELETE FROM items"}, 0},
		"all are updated":       {fill("facts", 40), []string{"UPDATE facts SET body = id"}, 0},
		"a queue drains":        {fill("facts", 10) + fill("embeddingQueue", 500), []string{"DELETE FROM embeddingQueue"}, 0},
		"one with another name": {fill("facts", 10) + fill("work", 500) + "ALTER TABLE work ADD attempts", []string{"DELETE FROM work"}, 0},
		"a table is renamed":    {fill("facts", 40), []string{"ALTER TABLE facts RENAME TO entries"}, 0},
		"a migration in steps": {fill("facts", 40), []string{
			"CREATE TABLE next(body, at); INSERT INTO next SELECT body, 1 FROM facts", "DROP TABLE facts", "ALTER TABLE next RENAME TO facts",
		}, 0},
		"rows are archived": {fill("facts", 40) + fill("old", 1), []string{"INSERT INTO old(body) SELECT body FROM facts; DELETE FROM facts"}, 0},
		"an index is emptied": {
			fill("items", 40) + fill("notes_fts_content", 40) + fill("notes_fts_docsize", 400) + search,
			[]string{"DELETE FROM notes_fts_content; DELETE FROM notes_fts_docsize"}, 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := watchtest.New(t, nil)
			for _, statements := range append([]string{tt.start}, tt.steps...) {
				execute(r, statements)
			}
			require.Equal(t, tt.lost, lostRows(r))
		})
	}
}

func TestADatabaseThatIsRenamedIsNoLoss(t *testing.T) {
	r := watchtest.New(t, nil)
	execute(r, fill("facts", 40))
	require.NoError(t, os.Rename(r.Path("agent.db"), r.Path("other")))
	r.Sync()
	require.Zero(t, lostRows(r))
	r.Remove("other")
	require.Positive(t, lostRows(r))
}

func TestADatabasesLossOutlastsItsBurstsLaterVersions(t *testing.T) {
	r := watchtest.New(t, nil)
	for _, statements := range []string{fill("facts", 1), fill("facts", 1), fill("facts", 1), fill("facts", 37), "DELETE FROM facts"} {
		execute(r, statements)
	}
	for range 25 {
		execute(r, fill("facts", 1))
	}
	require.Equal(t, 40, lostRows(r))
	alarms := 0
	for _, receipt := range r.Receipts {
		if _, isLoss := receipt.Record.(history.Loss); isLoss {
			alarms++
		}
	}
	require.Equal(t, 1, alarms)
}
