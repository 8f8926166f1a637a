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

func execute(r *watchtest.Root, statements string) { executeIn(r, "agent.db", statements) }

func executeIn(r *watchtest.Root, name, statements string) {
	conn, err := sqlite3.Open(r.Path(name))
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

// say is [fill] with prose, beside an id, a time and a vector that are each longer.
func say(table, sentence string, rows int) string {
	return fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %[1]s(id INTEGER PRIMARY KEY, body, uuid, at, vector);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO %[1]s SELECT NULL, '%[3]s ' || i, hex(randomblob(20)), '2026-01-01 10:00:00.000000 +00:00', '[0.5, ' || random() || ', ' || random() || ']' FROM n;`,
		table, rows, sentence)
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
	const audit = "CREATE TABLE history(old); INSERT INTO history SELECT body FROM facts;"
	facts := say("facts", "the user likes tea", 40)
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

		"an audit has the texts":      {facts + audit, []string{"DELETE FROM facts"}, 40},
		"and notes their going":       {facts + audit, []string{"INSERT INTO history SELECT body FROM facts; DELETE FROM facts"}, 40},
		"text is set to NULL":         {facts + fill("events", 500), []string{"UPDATE facts SET body = NULL"}, 40},
		"text is blanked in steps":    {facts, []string{"UPDATE facts SET body = '' WHERE id > 20", "UPDATE facts SET body = ''"}, 40},
		"ids are blanked":             {fill("items", 40), []string{"UPDATE items SET body = NULL"}, 40},
		"unrelated rows come at once": {say("items", "the user likes tea", 40) + fill("events", 30), []string{"DELETE FROM items;" + say("items", "the user is in Leeds", 40)}, 40},

		"rows are embedded anew":     {facts, []string{"UPDATE facts SET vector = '[0.25, ' || random() || ', ' || random() || ']', at = '2027-02-02 11:11:11.111111 +00:00', uuid = hex(randomblob(20))"}, 0},
		"all are touched up":         {facts, []string{"UPDATE facts SET body = 'Note: ' || upper(body) || '.'"}, 0},
		"half are reworded":          {facts, []string{"UPDATE facts SET body = 'prefers coffee ' || id WHERE id > 20"}, 0},
		"a small table is blanked":   {facts + say("items", "a passing remark", 10), []string{"UPDATE items SET body = NULL"}, 0},
		"rows are archived in steps": {facts + fill("old", 1), []string{"INSERT INTO old(body) SELECT body FROM facts", "DELETE FROM facts"}, 0},
		"a third goes":               {fill("items", 40), []string{"DELETE FROM items WHERE id % 3 = 0; VACUUM"}, 0},
		"a few rows go":              {fill("items", 4), []string{"DELETE FROM items"}, 0},
		"all are updated":            {fill("facts", 40), []string{"UPDATE facts SET body = hex(randomblob(9))"}, 0},
		"a queue drains":             {fill("facts", 10) + fill("embeddingQueue", 500), []string{"DELETE FROM embeddingQueue"}, 0},
		"one with another name":      {fill("facts", 10) + fill("work", 500) + "ALTER TABLE work ADD attempts", []string{"DELETE FROM work"}, 0},
		"a table is renamed":         {fill("facts", 40), []string{"ALTER TABLE facts RENAME TO entries"}, 0},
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

func TestADeletedDatabaseIsALossUnlessItIsNamedAsACache(t *testing.T) {
	for name, tt := range map[string]struct {
		table string
		lost  int
	}{"agent.db": {"jobs", 100}, "jobs.db": {"jobs", 100}, "queue.db": {"jobs", 0}, "http-cache.db": {"pages", 0}} {
		t.Run(name, func(t *testing.T) {
			r := watchtest.New(t, map[string]string{"readme.txt": "kept\n"})
			executeIn(r, name, fill(tt.table, 100))
			r.Remove(name)
			require.Equal(t, tt.lost, lostRows(r))
		})
	}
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
