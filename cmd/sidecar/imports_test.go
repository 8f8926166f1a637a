package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// importsOf returns the project's packages, less the module's name, and what each imports.
func importsOf(t *testing.T) map[string][]string {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "sidecar/...").Output()
	require.NoError(t, err)
	imports := map[string][]string{}
	for line := range strings.Lines(string(listing)) {
		packages := strings.Fields(line)
		imports[strings.TrimPrefix(packages[0], "sidecar/")] = packages[1:]
	}
	return imports
}

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	mayImport := map[string][]string{
		"cmd":    {"cmd", "fs", "watch", "chain", "memory"},
		"fs":     {"fs", "chain", "memory"},
		"watch":  {"watch", "chain", "memory"},
		"chain":  {"chain"},
		"memory": {"memory"},
	}
	seen := map[string]bool{}
	for importer, imports := range importsOf(t) {
		layer, _, _ := strings.Cut(importer, "/")
		seen[layer] = true
		for _, imported := range imports {
			if parts := strings.Split(imported, "/"); parts[0] == "sidecar" {
				require.Contains(t, mayImport[layer], parts[1], "%s imports %s", importer, imported)
				require.NotEqual(t, "cmd/internal/bench", importer, "the benchmark knows only the binary")
			}
			require.False(t, layer != "fs" && strings.Contains(imported, "go-fuse"), "%s knows FUSE", importer)
		}
	}
	require.Len(t, seen, len(mayImport))
}

// A package imports, of these, only those in earlier rows. Every package of watch must be in a row.
func TestWatchAndTheEngineAreLayered(t *testing.T) {
	t.Parallel()
	rows := []string{
		"watch/text watch/roots watch/reflection",
		"watch/finding",
		"watch/alarm watch/events",
		"watch/scan",
		"watch/view",
		"watch/pins watch/loss watch/sessions watch/moves",
		"watch/lines",
		"watch/vouch watch/restore watch/retain watch/sweep watch/loading watch/adopt watch/hint watch/digest",
		"watch/status watch/purge",
		"cmd/internal/query",
		"watch",
		"cmd/internal/engine",
		"cmd/internal/client",
		"watch/watchtest",
	}
	rowOf := func(name string) int {
		return slices.IndexFunc(rows, func(row string) bool { return slices.Contains(strings.Fields(row), name) })
	}
	for importer, imports := range importsOf(t) {
		require.NotContains(t, imports, "sidecar/watch/watchtest", "%s imports a fixture", importer)
		if rowOf(importer) < 0 {
			require.False(t, strings.HasPrefix(importer, "watch"), "%s is in no row", importer)
			continue
		}
		for _, imported := range imports {
			require.Less(t, rowOf(strings.TrimPrefix(imported, "sidecar/")), rowOf(importer), "%s imports %s", importer, imported)
		}
	}
}
