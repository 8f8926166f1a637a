//go:build linux

package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAckTakesSeveralIncidentsOrAll(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		var others []string
		for i := range 5 {
			others = append(others, fmt.Sprint(w.dir, "/root", i))
			w.write(others[i]+"/note.md", lines(fmt.Sprint("of root ", i), 50))
		}
		begin(others...)
		lose := func(i int) { w.remove(others[i] + "/note.md") }
		for i := range 4 {
			lose(i)
		}
		w.ok("sync")
		require.Contains(w, w.exits(1, "ack", "1", "9").stderr, "there is no incident 9")
		w.exits(2, "ack", "1", "x")
		w.exits(2, "ack", "1", "--all")
		w.exits(2, "ack")
		require.Len(w, w.status(1).Incidents, 4)

		require.Equal(w, 1, *decode[incident](w.T, w.ok("ack", "1", "--json")).ID)
		require.Contains(w, w.exits(1, "ack", "2", "1").stderr, "closed already")
		require.Equal(w, "Incident 2 is closed as intended.\nIncident 3 is closed as intended.\n", w.ok("ack", "3", "2", "3"))

		lose(4)
		require.Len(w, decode[status](w.T, w.ok("ack", "--all", "--json")).Incidents, 2)
		w.status(0)
		require.JSONEq(w, `{"incidents":[],"hints":[]}`, w.ok("ack", "--all", "--json"))
	})
}
