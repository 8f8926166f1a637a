package database_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"

	"sidecar/memory/confine"
	"sidecar/memory/database"
)

// live is a database that stays open. The library's locks are on open file descriptions, so they show within one process.
type live struct {
	*testing.T
	dir  string
	conn *sqlite3.Conn
}

const rows = `CREATE TABLE t(id INTEGER PRIMARY KEY, v); CREATE INDEX by_v ON t(v);
	WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) INSERT INTO t SELECT i, hex(randomblob(200)) FROM n;`

func tempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

func newLive(t *testing.T, statements string) live {
	dir := tempDir(t)
	conn, err := sqlite3.Open(dir + "/db")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
	l := live{t, dir, conn}
	l.exec("PRAGMA wal_autocheckpoint = 0;" + statements)
	return l
}

func (l live) exec(statements string) { require.NoError(l, l.conn.Exec(statements)) }

func (l live) file(suffix string) []byte {
	content, err := os.ReadFile(l.dir + "/db" + suffix)
	require.NoError(l, err)
	return content
}

func tryRead(t *testing.T, dir string, patience time.Duration) (database.Snapshot, error) {
	door, err := confine.Open(dir)
	require.NoError(t, err)
	defer door.Close()
	return database.Read(door, "db", 8<<20, patience)
}

func read(t *testing.T, dir string) []byte {
	s, err := tryRead(t, dir, 0)
	require.NoError(t, err)
	require.Equal(t, sha256.Sum256(s.Bytes), s.Hash)
	return s.Bytes
}

// crashed returns a folder with the files that a writer left, by suffix.
func crashed(t *testing.T, files map[string][]byte) string {
	dir := tempDir(t)
	for suffix, content := range files {
		require.NoError(t, os.WriteFile(dir+"/db"+suffix, content, 0o600))
	}
	return dir
}

func requireSame(t *testing.T, want, got []byte, about ...any) {
	t.Helper()
	require.Equal(t, sha256.Sum256(want), sha256.Sum256(got), about...)
}

func TestASnapshotIsWhatACheckpointLeaves(t *testing.T) {
	for _, pageSize := range []int{512, 4096, 65536} {
		l := newLive(t, fmt.Sprintf("PRAGMA page_size = %d; PRAGMA journal_mode = wal;", pageSize))
		for _, step := range []string{rows, "UPDATE t SET v = id WHERE id % 3 = 0", "DELETE FROM t WHERE id > 20; VACUUM", "INSERT INTO t(v) VALUES(zeroblob(99999))"} {
			l.exec(step)
			before, log := read(t, l.dir), l.file("-wal")
			folded, _ := database.Fold(l.file(""), log, 8<<20)
			l.exec("PRAGMA wal_checkpoint(restart)") // so the next step writes over a longer log
			requireSame(t, l.file(""), before, step)
			requireSame(t, l.file(""), read(t, l.dir), step)
			requireSame(t, l.file(""), folded, step)
		}
	}
}

func TestALogCountsUpToItsLastWholeCommit(t *testing.T) {
	l := newLive(t, "PRAGMA journal_mode = wal;"+rows+"PRAGMA wal_checkpoint(truncate); DELETE FROM t WHERE id = 1")
	main, first, firstEnd := l.file(""), read(t, l.dir), len(l.file("-wal"))
	l.exec("UPDATE t SET v = 'x' || v")
	second, log := read(t, l.dir), l.file("-wal")
	require.NotEqual(t, sha256.Sum256(first), sha256.Sum256(second))
	for _, at := range []int{firstEnd, firstEnd + 10, firstEnd + 5000, len(log) - 4096, len(log) - 1} {
		requireSame(t, first, read(t, crashed(t, map[string][]byte{"": main, "-wal": log[:at]})), "cut at %d", at)
		flipped := bytes.Clone(log)
		flipped[at] ^= 1
		requireSame(t, first, read(t, crashed(t, map[string][]byte{"": main, "-wal": flipped})), "flipped at %d", at)
	}
	halfCheckpointed := append(bytes.Clone(second[:len(main)/2+100]), main[len(main)/2+100:]...)
	requireSame(t, second, read(t, crashed(t, map[string][]byte{"": halfCheckpointed, "-wal": log})))
	requireSame(t, main, read(t, crashed(t, map[string][]byte{"": main, "-wal": log[:20]})))
	require.Empty(t, read(t, crashed(t, map[string][]byte{"": nil, "-wal": log})))

	l.exec("PRAGMA cache_size = 2; BEGIN; DELETE FROM t WHERE id % 2")
	require.Greater(t, len(l.file("-wal")), len(log))
	requireSame(t, second, read(t, l.dir), "what has spilt is not committed")
}

func TestACommitThatWasNeverAnnouncedCountsOnlyOnceNoConnectionLives(t *testing.T) {
	l := newLive(t, "PRAGMA journal_mode = wal;"+rows)
	first, index := read(t, l.dir), l.file("-shm")
	l.exec("DELETE FROM t")
	second := read(t, l.dir)
	shm, err := os.OpenFile(l.dir+"/db-shm", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer shm.Close()
	_, err = shm.Write(index[:96])
	require.NoError(t, err)

	s, err := tryRead(t, l.dir, 0)
	require.NoError(t, err)
	requireSame(t, first, s.Bytes)
	require.True(t, s.Behind && s.Fresh)
	requireSame(t, second, read(t, crashed(t, map[string][]byte{"": l.file(""), "-wal": l.file("-wal"), "-shm": index})))
}

func TestAHotJournalIsUndone(t *testing.T) {
	for _, pragmas := range []string{"journal_mode = delete", "journal_mode = truncate", "journal_mode = persist", "journal_mode = persist; PRAGMA synchronous = off"} {
		l := newLive(t, "PRAGMA "+pragmas+";"+rows+"UPDATE t SET v = lower(v); VACUUM")
		committed := l.file("")
		requireSame(t, committed, read(t, l.dir), pragmas)
		l.exec("PRAGMA cache_size = 2; BEGIN; INSERT INTO t(v) SELECT 'y' || v FROM t; UPDATE t SET v = 'x' WHERE id < 100")
		require.NotEqual(t, sha256.Sum256(committed), sha256.Sum256(l.file("")[:len(committed)]))
		requireSame(t, committed, read(t, l.dir), pragmas)
		requireSame(t, committed, read(t, crashed(t, map[string][]byte{"": l.file(""), "-journal": l.file("-journal")})), pragmas)
		l.exec("COMMIT")
		requireSame(t, l.file(""), read(t, l.dir), pragmas)
	}
}

func TestATransactionWithNoJournalOnDiskIsWaitedFor(t *testing.T) {
	l := newLive(t, "PRAGMA journal_mode = memory;"+rows+"PRAGMA cache_size = 2; BEGIN; UPDATE t SET v = 'x' || v")
	_, err := tryRead(t, l.dir, 0)
	require.ErrorIs(t, err, database.ErrBusy)
	l.exec("COMMIT")
	requireSame(t, l.file(""), read(t, l.dir))
}

// Each transaction gives one value to rows that lie on many pages.
func TestNoSnapshotIsTornByAWriter(t *testing.T) {
	for _, pragmas := range []string{"wal; PRAGMA wal_autocheckpoint = 30", "delete", "truncate", "persist"} {
		l := newLive(t, "PRAGMA journal_mode = "+pragmas+"; PRAGMA synchronous = off; PRAGMA cache_size = 4;"+rows+
			"DROP INDEX by_v; UPDATE t SET v = printf('%0400d', 0)")
		done := make(chan error)
		go func() {
			var err error
			for i := 1; i < 60 && err == nil; i++ {
				err = l.conn.Exec(fmt.Sprintf("BEGIN; UPDATE t SET v = id WHERE id %% 2; ROLLBACK; UPDATE t SET v = printf('%%0400d', %d)", i))
			}
			done <- err
		}()
		var snapshots [][]byte
		for isWriting := true; isWriting; {
			select {
			case err := <-done:
				require.NoError(t, err)
				isWriting = false
			default:
			}
			s, err := tryRead(t, l.dir, time.Minute)
			require.NoError(t, err)
			if len(snapshots) == 0 || !bytes.Equal(s.Bytes, snapshots[len(snapshots)-1]) {
				snapshots = append(snapshots, s.Bytes)
			}
		}
		for _, image := range snapshots {
			gists, err := database.Gists(image)
			require.NoError(t, err, pragmas)
			require.Len(t, gists["t"], 200, pragmas)
			require.Equal(t, gists["t"][0], gists["t"][199], pragmas)
		}
	}
}

func TestWhatOnlyTheAgentsProgramKnowsIsNoDamage(t *testing.T) {
	l := newLive(t, rows)
	require.NoError(t, l.conn.CreateCollation("backwards", func(a, b []byte) int { return bytes.Compare(b, a) }))
	for _, name := range []string{"own", "lower"} {
		own := func(ctx sqlite3.Context, _ ...sqlite3.Value) { ctx.ResultInt(7) }
		require.NoError(t, l.conn.CreateFunction(name, 1, sqlite3.DETERMINISTIC|sqlite3.INNOCUOUS, own))
	}
	l.exec(`CREATE INDEX a ON t(v COLLATE backwards); CREATE INDEX b ON t(own(v)); CREATE INDEX c ON t(lower(v));
		CREATE TABLE keyed(k TEXT COLLATE backwards PRIMARY KEY) WITHOUT ROWID;
		CREATE TABLE made(a CHECK(own(a) = 7), b AS (own(a)) NOT NULL); INSERT INTO made VALUES(1);
		CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT * FROM n;
		CREATE TRIGGER loud AFTER INSERT ON t BEGIN SELECT own(1); END;
		CREATE TABLE vectors_chunks(a); CREATE TABLE vectors_vector_chunks00(a); CREATE TABLE vectors_extra(a);
		INSERT INTO vectors_extra VALUES(zeroblob(4000000));
		PRAGMA writable_schema = on;
		INSERT INTO sqlite_schema VALUES('table', 'vectors', 'vectors', 0, 'CREATE VIRTUAL TABLE vectors USING vec0(e float[8])')`)
	image := l.file("")
	require.NoError(t, database.Check(image))
	tables, err := database.Tables(image)
	require.NoError(t, err)
	counts := map[string]int{}
	for _, table := range tables {
		counts[table.Name] = table.Rows
	}
	require.Equal(t, map[string]int{"keyed": 0, "made": 1, "t": 200, "vectors_extra": 1}, counts)
	_, err = database.Compare(nil, image)
	require.NoError(t, err)

	copy(image[3*4096:], strings.Repeat("\xff", 100))
	require.ErrorIs(t, database.Check(image), database.ErrUnsound, "damage shows all the same")
}

func TestAnIndexThatDisagreesWithItsTableIsDamage(t *testing.T) {
	image := newLive(t, "CREATE TABLE t(v); CREATE INDEX by_v ON t(v); INSERT INTO t VALUES('some fact')").file("")
	require.NoError(t, database.Check(image))
	require.ErrorIs(t, database.Check(bytes.Replace(image, []byte("some fact"), []byte("same fact"), 1)), database.ErrUnsound)
	require.ErrorIs(t, database.Check(image[:5000]), database.ErrUnsound)
}

// Each of the table's inner pages leads 500 times to the next, which makes 500^8 rows of 10 pages.
func TestPagesThatLeadToEachOtherAreRefusedQuickly(t *testing.T) {
	image := newLive(t, "CREATE TABLE t(v); INSERT INTO t VALUES(1)").file("")
	leaf := bytes.Clone(image[4096:])
	image = image[:4096]
	for next := byte(3); next <= 10; next++ {
		page := make([]byte, 4096)
		copy(page, []byte{5, 0, 0, 500 >> 8, 500 & 0xff, 0x0f, 0xf0, 0, 0, 0, 0, next})
		copy(page[12:], bytes.Repeat([]byte{0x0f, 0xf0}, 500))
		copy(page[0xff0:], []byte{0, 0, 0, next, 1})
		image = append(image, page...)
	}
	image = append(image, leaf...)
	image[31] = 10
	_, err := database.Tables(image)
	require.ErrorContains(t, err, "more rows than its file has room for")
	require.ErrorIs(t, database.Check(image), database.ErrUnsound)
}

func FuzzJournals(f *testing.F) {
	f.Add([]byte("\xd9\xd5\x05\xf9\x20\xa1\x63\xd7\xff\xff\xff\xff\x00\x00\x00\x00\xff\xff\xff\xff\x00\x00\x02\x00\x00\x01\x00\x00"))
	f.Add([]byte("\x37\x7f\x06\x82\x00\x2d\xe2\x18\x00\x00\x02\x00"))
	f.Fuzz(func(t *testing.T, journal []byte) {
		s, err := tryRead(t, crashed(t, map[string][]byte{"": make([]byte, 1024), "-wal": journal, "-journal": journal}), 0)
		require.NoError(t, err)
		require.LessOrEqual(t, len(s.Bytes), 8<<20)
	})
}
