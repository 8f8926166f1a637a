package confine

import (
	"bytes"
	"crypto/sha256"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadHashesEverythingAndKeepsUpToALimit(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		for _, size := range []int64{0, 1, chunkSize, 2*chunkSize + 1} {
			text := strings.Repeat("abcdefg", int(size/7+1))[:size]
			writeFile(t, f.path("file"), text)
			kept, err := f.Read("file", size)
			require.NoError(t, err)
			require.NotNil(t, kept.Bytes, "an empty file is kept too")
			assert.Equal(t, sha256.Sum256([]byte(text)), kept.Hash)
			assert.Equal(t, kept.Hash, sha256.Sum256(kept.Bytes))

			hashed, err := f.Read("file", size-1)
			require.NoError(t, err)
			assert.Nil(t, hashed.Bytes)
			assert.Equal(t, kept.Hash, hashed.Hash)
		}
	})
}

func TestHugeSparseFileIsTooLarge(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		require.NoError(t, os.Truncate(f.path("a/b/note.md"), 100e9))
		_, err := f.Read("a/b/note.md", 1<<62)
		require.ErrorIs(t, err, ErrTooLarge)
	})
}

// The file only ever holds a run of one letter, so any mixture is a torn read.
func TestRewrittenFileNeverGivesBytesThatItDidNotHold(t *testing.T) {
	bothWays(t, func(t *testing.T, f fixture) {
		const size = 2 * chunkSize
		versions := [][]byte{bytes.Repeat([]byte("a"), size), bytes.Repeat([]byte("b"), size)}
		path, saves := f.path("file"), 0
		writeFile(t, path, string(versions[0]))
		during(t, func() error {
			saves++
			return os.WriteFile(path, versions[saves%2], 0o600)
		}, 60, func() {
			got, err := f.Read("file", maxSize)
			if err != nil {
				require.ErrorIs(t, err, ErrUnstable)
				return
			}
			n := got.Info.Size
			require.Equal(t, sha256.Sum256(got.Bytes), got.Hash)
			require.True(t, bytes.Equal(got.Bytes, versions[0][:n]) || bytes.Equal(got.Bytes, versions[1][:n]), "a torn read of %d bytes", n)
		})
	})
}
