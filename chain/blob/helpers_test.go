package blob

import (
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
)

// noise returns bytes that do not compress, the same for the same length.
func noise(length int) []byte {
	data := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{byte(length)}).Read(data)
	return data
}

func openWriter(t *testing.T, dir string) *Writer {
	t.Helper()
	w, err := OpenWriter(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func add(w *Writer, content []byte) error {
	sealed, err := Seal(event.Sum(content), content, Thorough)
	if err != nil {
		return err
	}
	return w.Add(sealed)
}

// store adds versions as a writer that then exits.
func store(t *testing.T, dir string, versions ...[]byte) {
	t.Helper()
	w := openWriter(t, dir)
	for _, content := range versions {
		require.NoError(t, add(w, content))
	}
	require.NoError(t, w.Sync())
	require.NoError(t, w.Close())
}

// read reads a whole record.
func read(dir string, digest event.Digest, at Place) ([]byte, error) {
	packs := OpenPacks(dir)
	defer packs.Close()
	return packs.Read(digest, func(event.Digest) []Place { return []Place{at} })
}

// readAll returns every version that has a key, from a place on.
func readAll(t *testing.T, dir string, from Place) (versions []string) {
	t.Helper()
	for stored, err := range Keys(dir, from) {
		require.NoError(t, err)
		content, err := read(dir, stored.Digest, stored.Place)
		require.NoError(t, err)
		versions = append(versions, string(content))
	}
	return versions
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}
