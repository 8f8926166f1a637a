package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
)

// recordApart records a database as format 1 did, with each of its journals as a file of its own. It returns the last receipt.
func (w *world) recordApart(rel string) string {
	lock, err := chain.TryLock(w.state)
	require.NoError(w, err)
	store, err := history.Open(lock)
	require.NoError(w, err)
	var changes []history.Record
	for _, name := range []string{rel, rel + "-shm", rel + "-wal"} {
		content := []byte(w.read(name))
		file := history.File{Ref: history.FileRef("shop/"+name, event.Sum(content), true), Size: int64(len(content)), Mode: 0o644}
		require.NoError(w, store.Put(file.Ref.Hash, content))
		changes = append(changes, history.Change{File: file, Created: true, Initial: true})
		if strings.HasPrefix(name, "pinned/") {
			approved := &history.Approved{File: file, Whole: true}
			changes = append(changes, history.Approval{Actor: history.Watcher, Basis: history.ByFirstRecord, Name: file.Ref.ID, Path: event.Text(w.path(name)), To: approved})
		}
	}
	receipts, err := store.Commit(changes, nil)
	require.NoError(w, err)
	require.NoError(w, store.Close())
	require.NoError(w, lock.Close())
	return fmt.Sprint(receipts[len(receipts)-1].Seq)
}

func TestADatabaseThatWasRecordedApartFromItsLog(t *testing.T) {
	t.Parallel()
	begin := func(t *testing.T, name, inLog string) (w *world, then string) {
		w = newWorld(t)
		w.record()
		w.connect(name, withLog+someFacts+"PRAGMA wal_checkpoint(truncate);"+inLog).kill()
		return w, w.recordApart(name)
	}
	for _, name := range []string{"memory.db", "brain"} {
		t.Run(name+" raises no alarm, and restores", func(t *testing.T) {
			w, then := begin(t, name, "DELETE FROM facts WHERE id > 7")
			w.status(0)
			w.ok("sync")
			require.Equal(t, 1, w.status(0).Files)
			w.sql(name, "INSERT INTO facts(fact) VALUES('later')")
			w.restore("shop", "--at", then)
			require.Len(t, w.files(w.root), 1)
			require.Equal(t, "ok\n7", w.sql(name, countFacts))
		})
		t.Run(name+" comes back whole if it was deleted meanwhile", func(t *testing.T) {
			w, _ := begin(t, name, "INSERT INTO facts(fact) VALUES('last')")
			for file := range w.files(w.root) {
				w.remove(file)
			}
			_, lost := w.incident()
			require.Equal(t, []string{"shop/" + name}, lost)
			w.restore()
			require.Equal(t, "ok\n41", w.sql(name, countFacts))
			w.status(0)
		})
	}
}

func TestADatabasesFirstSnapshotIsNotListedAsEditedBesideALoss(t *testing.T) {
	w := newWorld(t)
	w.write("a.md", lines("lost", 20))
	w.write("c.md", lines("edited", 20))
	w.record()
	w.connect("b.db", withLog+someFacts).kill()
	w.recordApart("b.db")
	w.write("a.md", "")
	w.write("c.md", lines("edited", 21))
	w.incident()
	require.JSONEq(t, `["shop/c.md"]`, gjson.Get(w.ok("restore", "--dry-run", "--json"), "kept").Raw)
}

func TestShowDiffAndPurgeJoinADatabaseToItsOlderLog(t *testing.T) {
	w := newWorld(t)
	w.record()
	w.connect("w.db", withLog+someFacts+"INSERT INTO facts(fact) VALUES('hunter2')").kill()
	then := w.recordApart("w.db")
	for range 2 { // before the first snapshot is recorded, and after
		require.NotContains(t, w.ok("diff", "shop"), "w.db")
		require.Empty(t, gjson.Get(w.ok("diff", "--json", "shop/w.db"), "files").Array())
		w.ok("sync")
	}
	for _, at := range []string{then, w.firstSeqOf("shop/w.db")} {
		require.Equal(t, "ok\n41", w.sql(w.shown("shop/w.db", "--at", at), countFacts))
	}

	w.sql("w.db", "DELETE FROM facts WHERE fact = 'hunter2'; VACUUM")
	require.Contains(t, w.ok("diff", "shop/w.db", "--from", then), "41 rows, then 40; 0 added, 1 removed")
	require.Contains(t, strings.Join(strings.Fields(w.ok("purge", "--yes", "shop/w.db")), " "), "VACUUM it and purge again")
	require.Contains(t, w.exits(1, "show", "shop/w.db-wal", "--at", then).stderr, "shredded")
	require.Contains(t, w.exits(1, "restore", "--yes", "shop/w.db", "--at", then).stdout, "shredded")
	require.Equal(t, "ok\n40", w.sql(w.shown("shop/w.db"), countFacts))
}

func TestPurgeFollowsADatabaseThatWasRenamedAndChanged(t *testing.T) {
	w := newWorld(t)
	w.record()
	w.connect("a.db", withLog+someFacts+"INSERT INTO facts(fact) VALUES('hunter2')").kill()
	then := w.recordApart("a.db")
	w.sql("other.db", "CREATE TABLE facts(fact); INSERT INTO facts VALUES('fact 1')")
	w.sql("a.db", "DELETE FROM facts WHERE fact = 'hunter2'; VACUUM")
	require.NoError(t, os.Rename(w.path("a.db"), w.path("b.db")))
	require.JSONEq(t, `["shop/a.db"]`, gjson.Get(w.ok("purge", "--yes", "--json", "shop/b.db"), "renamed").Raw)
	for _, name := range []string{"shop/a.db", "shop/a.db-wal"} {
		require.Contains(t, w.exits(1, "show", name, "--at", then).stderr, "shredded")
	}
}

func TestADatabaseThatIsNowShutIsNoLoss(t *testing.T) {
	w := newWorld(t)
	w.record()
	for _, name := range []string{"sessions.db", "credentials.db"} {
		w.connect(name, withLog+someFacts+"PRAGMA wal_checkpoint(truncate); DELETE FROM facts WHERE id = 1").kill()
		w.recordApart(name)
	}
	w.remove("credentials.db")
	w.ok("sync")
	require.Zero(t, w.status(0).Files)
	require.Equal(t, []string{"shop/sessions.db"}, w.refusedNames())
}

func TestWhatIsNoLongerAFileOfItsOwnIsNoRemovedPin(t *testing.T) {
	w := newWorld(t)
	w.write("pinned/law.md", instructions)
	w.record()
	for _, name := range []string{"pinned/facts.db", "pinned/sessions.db"} {
		w.connect(name, withLog+someFacts+"PRAGMA wal_checkpoint(truncate);").kill()
		w.recordApart(name)
	}
	w.ok("sync")
	require.Equal(t, 2, w.status(0).Pins.Count)
}
