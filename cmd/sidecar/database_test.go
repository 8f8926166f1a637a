package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func (w *world) sqlite3(path string, args ...string) *exec.Cmd {
	_, err := exec.LookPath("sqlite3")
	need(w.T, err == nil, "sqlite3")
	return w.program("sqlite3", append([]string{"-bail", w.path(path)}, args...)...)
}

// sql runs statements in a connection of their own, and returns what they print.
func (w *world) sql(path, statements string) string {
	w.Helper()
	r := w.finish(w.sqlite3(path, statements))
	require.Zero(w, r.code, r.stderr)
	return strings.TrimSpace(r.stdout)
}

// connection is a process that keeps a database open.
type connection struct {
	w   *world
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Scanner
}

func (w *world) connect(path, statements string) *connection {
	w.Helper()
	cmd := w.sqlite3(path)
	in, err := cmd.StdinPipe()
	require.NoError(w, err)
	out, err := cmd.StdoutPipe()
	require.NoError(w, err)
	cmd.Stderr = os.Stderr
	require.NoError(w, cmd.Start())
	c := &connection{w, cmd, in, bufio.NewScanner(out)}
	w.Cleanup(c.kill)
	c.run(statements)
	return c
}

// try returns once the statements have been run, or the process is dead.
func (c *connection) try(statements string) bool {
	_, _ = fmt.Fprintf(c.in, "%s;\nSELECT 'done';\n", statements)
	for c.out.Scan() {
		if c.out.Text() == "done" {
			return true
		}
	}
	return false
}

func (c *connection) run(statements string) { require.True(c.w, c.try(statements), statements) }

func (c *connection) kill() {
	_ = c.cmd.Process.Kill()
	_ = c.cmd.Wait()
}

// shown saves what show gives outside the root, and returns its path.
func (w *world) shown(args ...string) string {
	path := filepath.Join(w.TempDir(), "shown.db")
	w.write(path, w.ok(append([]string{"show"}, args...)...))
	return path
}

func (w *world) versionsOf(name string) (seqs []string) {
	for _, r := range w.receipts(name) {
		if r.isAboutFile() {
			seqs = append(seqs, strconv.Itoa(r.Seq))
		}
	}
	return seqs
}

const (
	withLog    = "PRAGMA journal_mode = wal;"
	someFacts  = "CREATE TABLE facts(id INTEGER PRIMARY KEY, fact TEXT); INSERT INTO facts(fact) SELECT 'fact ' || value FROM generate_series(1, 40);"
	countFacts = "PRAGMA integrity_check; SELECT count(*) FROM facts"
)

// A ledger's whole state follows from its count of transactions. Each one changes pages all over the file.
const (
	newLedger = `CREATE TABLE cells(id INTEGER PRIMARY KEY, n, pad); CREATE INDEX by_n ON cells(n); CREATE TABLE steps(n INTEGER PRIMARY KEY, pad);
		INSERT INTO cells SELECT value, 0, zeroblob(900) FROM generate_series(0, 299); PRAGMA cache_size = 5;`
	ledgerStep = `BEGIN; UPDATE cells SET n = %[1]d, pad = randomblob(900) WHERE id %% 10 = %[1]d %% 10; INSERT INTO steps VALUES(%[1]d, randomblob(100)); COMMIT;`
	falseStep  = `BEGIN; UPDATE cells SET n = -1, pad = randomblob(1000) WHERE id % 3 = 0; ROLLBACK;`
	// This prints ok, the count of what is amiss, and the count of transactions.
	auditLedger = `PRAGMA integrity_check;
		WITH last(n) AS (SELECT count(*) FROM steps)
		SELECT abs(300 - count(*)) + sum(cells.n != max(0, last.n - (last.n + 300 - id) % 10)) FROM cells, last;
		SELECT count(*) FROM steps HAVING count(*) = coalesce(max(n), 0)`
)

func TestADatabaseThatIsWrittenThroughoutRestoresToStatesThatItHad(t *testing.T) {
	t.Parallel()
	for mode, between := range map[string][]string{
		"wal":     {"", "PRAGMA wal_checkpoint(passive);", falseStep, "", "PRAGMA wal_checkpoint(restart);", "", "PRAGMA wal_checkpoint(truncate);"},
		"delete":  {"", "", falseStep},
		"persist": {"", "", falseStep},
	} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			writer := w.connect("ledger", "PRAGMA journal_mode = "+mode+"; PRAGMA wal_autocheckpoint = 50;"+newLedger)
			daemon := w.start(w.root, "--no-mount")
			committed := make(chan int)
			go func() {
				n := 0
				for writer.try(fmt.Sprintf(ledgerStep, n+1) + between[n%len(between)]) {
					n++
				}
				committed <- n
			}()
			for len(w.versionsOf("shop/ledger")) < scaled(8, 200) {
				w.ok("sync")
				w.status(0)
			}
			require.NoError(t, writer.cmd.Process.Kill())
			last := <-committed
			writer.kill()
			w.ok("sync")
			daemon.stop()
			require.Equal(t, []string{"shop/ledger"}, w.recordedNames())

			var counts []int
			for _, seq := range w.versionsOf("shop/ledger") {
				w.restore("shop/ledger", "--at", seq)
				audit := strings.Fields(w.sql("ledger", auditLedger))
				require.Len(t, audit, 3, "at %s: %v", seq, audit)
				require.Equal(t, []string{"ok", "0"}, audit[:2], "at %s", seq)
				n, _ := strconv.Atoi(audit[2])
				counts = append(counts, n)
			}
			require.True(t, slices.IsSorted(counts), counts)
			require.Contains(t, []int{last, last + 1}, counts[len(counts)-1], "the last may have been committed as it was killed")
			require.Zero(t, countRule(w.receipts(), "loss"))
		})
	}
}

func TestAWriteToADatabasesLogAloneIsNoticed(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		agent := w.connect("store.sqlite", withLog+someFacts)
		begin()
		w.ok("sync")
		main := w.read("store.sqlite")
		agent.run("INSERT INTO facts(fact) VALUES('likes tea')")
		require.Equal(w, main, w.read("store.sqlite"))
		require.Contains(w, w.ok("diff", "shop/store.sqlite"), `+id=41 fact="likes tea"`)
		w.ok("sync")
		require.Equal(w, "ok\n41", w.sql(w.shown("shop/store.sqlite"), countFacts))

		versions := w.versionsOf("shop/store.sqlite")
		agent.run("PRAGMA wal_checkpoint(truncate)")
		w.ok("sync")
		require.Equal(w, versions, w.versionsOf("shop/store.sqlite"), "a checkpoint is no change")
		require.Equal(w, w.read("store.sqlite"), w.ok("show", "shop/store.sqlite"))

		agent.run("DELETE FROM facts")
		require.Contains(w, w.exits(1, "status").stdout, "41 rows lost")
		require.Equal(w, []string{"shop/store.sqlite"}, w.recordedNames())
	})
}

func TestADaemonRecordsABusyDatabaseByItself(t *testing.T) {
	w := newWorld(t)
	agent := w.connect("memory.db", withLog+"PRAGMA wal_autocheckpoint = 0; PRAGMA synchronous = off;"+someFacts)
	w.start(w.root, "--no-mount")
	for len(w.versionsOf("shop/memory.db")) < 3 {
		agent.run("INSERT INTO facts(fact) VALUES('more')")
	}
	require.Equal(t, "ok", w.sql(w.shown("shop/memory.db"), "PRAGMA integrity_check"))
	w.status(0)
}

func TestADatabasesLostRowsComeBack(t *testing.T) {
	w := newWorld(t)
	agent := w.connect("memory.db", withLog+someFacts)
	w.record()
	agent.run("DELETE FROM facts WHERE id > 2; INSERT INTO facts(fact) VALUES('came with it')")
	id, names := w.incident()
	require.Equal(t, []string{"shop/memory.db"}, names)
	require.Contains(t, w.ok("diff", "--incident", id), "@@ table facts: 40 rows, then 3; 0 added, 37 removed, 1 changed @@\n-id=3 fact=\"fact 3\"\n")

	before := w.files(w.root)
	require.Contains(t, w.exits(1, "restore", "--yes").stdout, "a program has the database open")
	require.Equal(t, before, w.files(w.root))

	agent.kill()
	require.FileExists(t, w.path("memory.db-wal"))
	require.Contains(t, w.ok("restore", "--dry-run"), "takes out 1 row, which history keeps")
	restored := w.restore()
	require.Len(t, w.files(w.root), 1, "no journal is left")
	require.Equal(t, "ok\n40\nwal", w.sql("memory.db", countFacts+"; PRAGMA journal_mode"))
	w.status(0)

	w.restore("--undo", restored)
	require.Equal(t, "ok\n3", w.sql("memory.db", countFacts))
}

func TestARestoreLeavesADatabaseThatIsOpenOrHasNewerWork(t *testing.T) {
	w := newWorld(t)
	w.sql("brain", someFacts)
	w.record()
	good := w.versionsOf("shop/brain")[0]
	idle := w.connect("brain", "DELETE FROM facts") // with no log, it holds no lock
	w.incident()
	require.Contains(t, w.exits(1, "restore", "--yes").stdout, "a program has the database open")
	idle.run("INSERT INTO facts(fact) VALUES('newer')")
	w.ok("sync")
	idle.kill()
	require.Contains(t, strings.Join(strings.Fields(w.exits(1, "restore", "--yes").stdout), " "), "gained or changed 1 row since the loss")
	require.Equal(t, "ok\n1", w.sql("brain", countFacts))
	w.restore("shop/brain", "--at", good)
	require.Equal(t, "ok\n40", w.sql("brain", countFacts))
	w.status(0)
}

func TestADamagedDatabaseIsALoss(t *testing.T) {
	t.Parallel()
	overwrite := func(offset int, junk string) func(*world) {
		return func(w *world) {
			w.edit("memory.db", func(s string) string { return s[:offset] + junk + s[offset+len(junk):] })
		}
	}
	for name, tt := range map[string]struct {
		damage func(*world)
		says   string
	}{
		"its header": {overwrite(0, "\x17\x03\x03\x00\x13 not a database"), "fails its integrity check"},
		"a page":     {overwrite(4096+8, strings.Repeat("\xff", 40)), "fails its integrity check"},
		"emptied":    {func(w *world) { w.write("memory.db", "") }, "40 rows lost"},
		"deleted, with its log left": {func(w *world) {
			w.connect("memory.db", "UPDATE facts SET fact = 'in the log'").kill()
			w.remove("memory.db")
		}, "40 rows lost"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.sql("memory.db", withLog+someFacts)
			good := w.files(w.root)
			w.record()
			tt.damage(w)
			id, _ := w.incident()
			require.Contains(t, w.exits(1, "status").stdout, tt.says)
			require.Regexp(t, "the newer version is damaged|table facts: removed, with 40 rows", w.ok("diff", "--incident", id))
			w.restore()
			require.Equal(t, good, w.files(w.root))
			w.status(0)
		})
	}
}

func TestADatabaseThatLostItsHeaderBesideALogComesBack(t *testing.T) {
	w := newWorld(t)
	w.sql("brain", withLog+someFacts)
	w.connect("brain", "UPDATE facts SET fact = 'in the log' WHERE id = 1").kill()
	w.record()
	w.edit("brain", func(s string) string { return "junk" + s[4:] })
	w.incident()
	w.restore()
	require.Equal(t, "ok\n40\nin the log", w.sql("brain", countFacts+"; SELECT fact FROM facts WHERE id = 1"))
}

func TestADiffOfADatabaseSpeaksOfTablesAndRows(t *testing.T) {
	w := newWorld(t)
	w.sql("memory.db", someFacts+"CREATE TABLE old(a); CREATE VIRTUAL TABLE search USING fts5(body)")
	w.record()
	w.sql("memory.db", `UPDATE facts SET fact = 'thé 茶' || char(10) || '+forged' || char(27) || '[2J' WHERE id = 7; DELETE FROM facts WHERE id = 8;
		DROP TABLE old; CREATE TABLE "new one"(v); INSERT INTO "new one" VALUES(x'0102'); INSERT INTO search VALUES('found'); VACUUM`)
	const patch = `@@ table facts: 40 rows, then 39; 0 added, 1 removed, 1 changed @@
-id=7 fact="fact 7"
-id=8 fact="fact 8"
+id=7 fact="thé 茶\n+forged\x1b[2J"
@@ table "new one": added, with 1 row @@
+CREATE TABLE "new one"(v)
+v=(blob of 2 bytes, a12871fe)
@@ table old: removed, with 0 rows @@
-CREATE TABLE old(a)
@@ table search: 0 rows, then 1; 1 added, 0 removed, 0 changed @@
+rowid=1 body="found"
`
	require.Contains(t, w.ok("diff", "shop/memory.db"), patch)
	w.ok("sync")
	require.Contains(t, w.ok("log", "--patch", "shop/memory.db"), patch)
	file := gjson.Get(w.ok("diff", "--json", "shop/memory.db"), "files.0")
	require.Contains(t, file.Get("patch").String(), strings.ReplaceAll(patch, `\x1b`, "\x1b"))
	require.JSONEq(t, `{"name":"facts","change":"changed","rows_before":40,"rows_after":39,"rows_added":0,"rows_removed":1,"rows_changed":1}`, file.Get("tables.0").Raw)
}

func TestADatabasePastMaxFileIsOnlyFingerprinted(t *testing.T) {
	w := newWorld(t)
	w.write(w.config, "[history]\nmax_file = \"64KiB\"\n")
	agent := w.connect("memory.db", withLog+someFacts)
	w.record()
	agent.run("INSERT INTO facts(fact) VALUES(zeroblob(100000))") // in the log alone
	w.finish(w.program(sidecar, "sync"))
	require.Equal(t, []obstacle{{"shop/memory.db", "larger than history.max_file"}}, w.status(3).Unchecked)
}

func TestAgentsOwnDatabasesStayShut(t *testing.T) {
	w := newWorld(t)
	shut := w.plant(w.home(""), `.hermes/state.db .hermes/state.db-wal .hermes/profiles/work/state.db .codex/state_5.sqlite .codex/logs_2.sqlite .codex/logs_2.sqlite-wal
		.openclaw/agents/main/agent/openclaw-agent.sqlite .local/share/opencode/opencode.db .local/share/opencode/opencode.db-wal
		.copilot/session-store.db .config/Cursor/User/globalStorage/state.vscdb .mozilla/firefox/p/places.sqlite cookies.sqlite
		moved/state.db moved/store.sqlite moved/config.yaml moved/sessions/a.json`, "SQLite format 3\x00"+secret)
	w.plant(w.home(""), "work/index.sqlite moved/memory.sqlite", instructions)
	opened := w.watchOpens(shut...)
	w.ok("run", "--once", w.home(""))
	require.Empty(t, opened())
	require.Equal(t, []string{"home/moved/memory.sqlite", "home/work/index.sqlite"}, w.recordedNames())
}

func TestTheMountGivesADatabaseThatSQLiteOpens(t *testing.T) {
	w := newWorld(t)
	w.connect("memory.db", withLog+someFacts)
	w.startMounted()
	versions, err := filepath.Glob(w.mount + "/history/shop/memory.db/*")
	require.NoError(t, err)
	require.Len(t, versions, 1)
	for _, path := range []string{w.mount + "/current/shop/memory.db", versions[0]} {
		require.Equal(t, "ok\n40", w.sql(path, countFacts))
	}
}
