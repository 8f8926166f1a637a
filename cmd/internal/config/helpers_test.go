package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// newHome gives a test an empty home, and clears each variable that overrides it.
func newHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"SIDECAR_CONFIG", "SIDECAR_STATE", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"} {
		t.Setenv(name, "")
	}
	return home
}

// load reads text as the file etc/sidecar.toml in a home.
func load(t *testing.T, home, text string) (Config, error) {
	t.Helper()
	path := filepath.Join(home, "etc", "sidecar.toml")
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return Load(path)
}
