package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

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
