package reflection

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/memory/rime"
)

// appended returns a session of some levels, whose index has then been edited. The edit "gone" removes it.
func appended(t *testing.T, levels int, edit func(index string) string) (dir string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for range levels {
		_, _, err := Append(dir, strings.NewReader("earlier"))
		require.NoError(t, err)
	}
	index := filepath.Join(dir, rime.IndexName)
	if text := edit(filesIn(t, dir)[rime.IndexName]); text == "gone" {
		require.NoError(t, os.Remove(index))
	} else {
		require.NoError(t, os.WriteFile(index, []byte(text), 0o600))
	}
	return dir
}

func filesIn(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

// requireAppends requires a level to be added, with every earlier one untouched and the whole verified.
func requireAppends(t *testing.T, dir string, want int) {
	before := filesIn(t, dir)
	level, _, err := Append(dir, strings.NewReader("new"))
	require.NoError(t, err)
	require.Equal(t, want, level)
	after := filesIn(t, dir)
	require.Len(t, after, want+1)
	for earlier := 1; earlier < want; earlier++ {
		require.Equal(t, before[rime.CenterName(earlier)], after[rime.CenterName(earlier)])
	}
	require.Contains(t, after[rime.CenterName(want)], rime.Hash("new"))
	door, err := confine.Open(dir)
	require.NoError(t, err)
	defer door.Close()
	seen, err := Source{Door: door}.Observe(history.Reflection{}, false)
	require.NoError(t, err)
	require.Equal(t, want, seen.Cycle.Levels)
	require.Equal(t, "verified", seen.Cycle.Commitments)
}

func rows(n int) func(string) string {
	return func(index string) string { return strings.Join(strings.SplitAfter(index, "\n")[:n], "") }
}

func TestAppendKeepsEveryLevelHoweverTheIndexWasSaved(t *testing.T) {
	for name, edit := range map[string]func(string) string{
		"no final newline":     strings.TrimSpace,
		"cut after the digest": func(s string) string { return strings.TrimSuffix(s, "|json=0\n") },
		"CRLF":                 func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"a final CR":           func(s string) string { return strings.TrimSpace(s) + "\r" },
		"a BOM":                func(s string) string { return "\ufeff" + strings.TrimSpace(s) },
		"many blank lines":     func(s string) string { return s + strings.Repeat("\r\n", 5000) },
		"an unended comment":   func(s string) string { return s + "# " + strings.Repeat("a|b ", 2000) },
	} {
		t.Run(name, func(t *testing.T) {
			requireAppends(t, appended(t, 1, edit), 2)
			requireAppends(t, appended(t, 3, edit), 4)
		})
	}
}

func TestAppendTakesOverFromOneThatDied(t *testing.T) {
	for _, written := range []string{"", "ID", "\x00\x00", "IDX|sch\x00\x00", rime.IndexRow(3, rime.Hash(""))[:100]} {
		requireAppends(t, appended(t, 3, func(s string) string { return rows(2)(s) + written }), 3)
	}
	for _, index := range []string{"gone", "", "\ufeff\r\n"} {
		requireAppends(t, appended(t, 1, func(string) string { return index }), 2)
	}
}

func TestAppendLeavesADamagedSessionAlone(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(string) string
		why  string
	}{
		"no index":        {func(string) string { return "gone" }, "lost rows"},
		"an empty index":  {rows(0), "lost rows"},
		"two rows lost":   {rows(1), "no row for 00000003-CENTER.hbp"},
		"a row repeated":  {func(s string) string { return s + strings.SplitAfter(s, "\n")[1] }, "is not that of level 4"},
		"a short digest":  {func(s string) string { return s[:len(s)-30] + "|json=0" }, "last row is damaged"},
		"prose":           {func(string) string { return "notes\n" }, "no tuple row"},
		"another's index": {func(string) string { return "ROW|k=v" }, "another writer"},
	} {
		dir := appended(t, 3, c.edit)
		before := filesIn(t, dir)
		_, _, err := Append(dir, strings.NewReader("new"))
		require.ErrorContains(t, err, c.why, name)
		require.Equal(t, before, filesIn(t, dir), name)
	}
}
