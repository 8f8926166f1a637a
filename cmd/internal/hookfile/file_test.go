package hookfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWriteLosesNoRacingChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "settings.json")
	file, err := Read(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte("theirs"), 0o600))
	require.ErrorContains(t, file.Write([]byte("ours")), "changed it meanwhile")

	file, err = Read(path)
	require.NoError(t, err)
	require.Equal(t, "theirs", string(file.Content))
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, left, 1)
}
