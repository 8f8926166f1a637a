package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestImportsRunOneWay(t *testing.T) {
	mayImport := map[string][]string{
		"cmd":    {"cmd", "fs", "watch", "chain", "memory"},
		"fs":     {"fs", "chain", "memory"},
		"watch":  {"watch", "chain", "memory"},
		"chain":  {"chain"},
		"memory": {"memory"},
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "sidecar/...").Output()
	require.NoError(t, err)
	seen := map[string]bool{}
	for line := range strings.Lines(string(listing)) {
		packages := strings.Fields(line)
		layer := strings.Split(packages[0], "/")[1]
		seen[layer] = true
		for _, imported := range packages[1:] {
			if parts := strings.Split(imported, "/"); parts[0] == "sidecar" {
				require.True(t, slices.Contains(mayImport[layer], parts[1]), "%s imports %s", packages[0], imported)
				require.NotEqual(t, "sidecar/cmd/internal/bench", packages[0], "the benchmark knows only the binary")
			}
			require.False(t, layer != "fs" && strings.Contains(imported, "go-fuse"), "%s knows FUSE", packages[0])
		}
	}
	require.Len(t, seen, len(mayImport))
}
