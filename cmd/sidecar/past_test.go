//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestBrowsingThePast(t *testing.T) {
	w := newWorld(t)
	w.write("memory/a.md", "needle\n")
	w.write("gone.txt", "needle\n")
	w.startMounted()
	first := w.receipts("shop/memory/a.md")[0]
	then := w.lastSeq()
	require.Len(t, w.files(w.mount+"/history"), 2)
	w.write("memory/a.md", "hay\n")
	w.remove("gone.txt")
	now := w.lastSeq()

	versions := w.files(w.mount + "/history/shop/memory/a.md")
	require.Len(t, versions, 2)
	oldest := slices.IndexFunc(slices.Sorted(maps.Keys(versions)), func(name string) bool { return versions[name] == "needle\n" })
	require.Regexp(t, fmt.Sprintf(`^%09d-\d{8}T\d{6}Z\.md$`, first.Seq), slices.Sorted(maps.Keys(versions))[oldest])
	require.Len(t, w.files(w.mount+"/history/shop/gone.txt"), 1)
	require.Equal(t, 2, strings.Count(w.finish(w.program("grep", "-rl", "needle", w.mount+"/history")).stdout, "\n"))

	changed := w.finish(w.program("diff", "-r", w.mount+"/at/"+then, w.mount+"/current"))
	require.Empty(t, changed.stderr)
	require.Regexp(t, `(?s)Only in .*gone.txt.*< needle\n---\n> hay`, changed.stdout)

	require.Equal(t, "needle\n", w.ok("show", w.mount+"/at/"+then+"/shop/memory/a.md"), "a path in the mount implies its point")
	require.Contains(t, w.ok("restore", "--dry-run", w.mount+"/history/shop/memory/a.md/"+slices.Sorted(maps.Keys(versions))[oldest]), "replace")

	days, err := os.ReadDir(w.mount + "/at")
	require.NoError(t, err)
	later := time.Now().Add(time.Hour)
	for _, point := range []string{now, "0s", days[len(days)-1].Name(), later.Format(time.RFC3339), later.UTC().Format("20060102T150405Z")} {
		require.Equal(t, result{}, w.finish(w.program("diff", "-r", w.mount+"/at/"+point, w.mount+"/current")), point)
	}
	require.Empty(t, w.files(w.mount+"/at/2d"))
	for _, point := range []string{"yesterday", "99999"} {
		_, err := os.Stat(w.mount + "/at/" + point)
		require.ErrorIs(t, err, syscall.ENOENT, point)
	}
}
