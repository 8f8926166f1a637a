package durable

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAJottingIsReadWholeOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "note")
	require.Nil(t, Jotted(path))
	require.NoError(t, Jot(path, []byte("a long first line")))
	require.NoError(t, Jot(path, []byte("short")))
	require.Equal(t, "short", string(Jotted(path)))

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	text[0] ^= 1
	require.NoError(t, os.WriteFile(path, text, 0o600))
	require.Nil(t, Jotted(path))
}
