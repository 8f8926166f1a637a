package chain

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
)

// entry returns a valid entry whose payload is padded by so many bytes.
func entry(padding int) Entry {
	payload := fmt.Appendf(nil, `{"ruleId":"test","classUsed":"R","pad":"%s"}`, strings.Repeat("x", padding))
	return Entry{Type: event.AutomationFired, Payload: payload}
}

func takeLock(t *testing.T, dir string) *Lock {
	t.Helper()
	lock, err := TryLock(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = lock.Close() })
	return lock
}

// openWriter returns dir's log, and a function that closes and unlocks it.
func openWriter(t *testing.T, dir string) (*Log, func()) {
	t.Helper()
	lock := takeLock(t, dir)
	log, err := Open(lock)
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return log, func() {
		require.NoError(t, log.Close())
		require.NoError(t, lock.Close())
	}
}

// extend appends n receipts as a writer that then exits, and returns its checkpoint.
func extend(t *testing.T, dir string, n int) []byte {
	t.Helper()
	log, stop := openWriter(t, dir)
	defer stop()
	for range n {
		_, err := log.Append(entry(0))
		require.NoError(t, err)
	}
	return log.Checkpoint()
}

// newState returns a state folder with n receipts and no writer.
func newState(t *testing.T, n int) string {
	t.Helper()
	dir := t.TempDir()
	extend(t, dir, n)
	return dir
}

func copyState(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func verify(t *testing.T, dir string) Report {
	t.Helper()
	report, err := Verify(dir)
	require.NoError(t, err)
	return report
}

func headPath(dir string) string { return filepath.Join(dir, headFile) }

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, data, 0o600))
}

func appendFile(t *testing.T, path string, data []byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.Write(data)
	require.NoError(t, err)
}

// flipBit changes one bit of a file in place. A second call undoes the first.
func flipBit(t *testing.T, path string, at int) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	require.NoError(t, err)
	defer file.Close()
	var b [1]byte
	_, err = file.ReadAt(b[:], int64(at))
	require.NoError(t, err)
	_, err = file.WriteAt([]byte{b[0] ^ 1}, int64(at))
	require.NoError(t, err)
}

// contents returns the digest of every file below dir, by relative path.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(rel string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[rel] = event.Sum(readFile(t, filepath.Join(dir, rel))).String()
		}
		return err
	}))
	return files
}

func readLines(t *testing.T, dir string, from Position, until int64) []Line {
	t.Helper()
	var lines []Line
	for line, err := range Lines(dir, from, until) {
		require.NoError(t, err)
		lines = append(lines, Line{line.Position, bytes.Clone(line.Bytes)})
	}
	return lines
}
