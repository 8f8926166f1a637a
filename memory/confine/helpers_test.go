package confine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// fixture is an open root, and a folder beside it that must stay out of reach.
type fixture struct {
	*Root
	dir, outside string
}

func (f fixture) path(rel string) string { return filepath.Join(f.dir, rel) }

// bothWays runs a test with openat2 and with the walk that stands in for it.
func bothWays(t *testing.T, test func(*testing.T, fixture)) {
	for _, way := range []struct{ name, variable string }{{"openat2", ""}, {"walk", "1"}} {
		t.Run(way.name, func(t *testing.T) {
			if way.variable == "" && !hasOpenat2() {
				t.Skip("this system has no openat2")
			}
			t.Setenv("SIDECAR_NO_OPENAT2", way.variable)
			base, err := filepath.EvalSymlinks(t.TempDir())
			require.NoError(t, err)
			f := fixture{dir: filepath.Join(base, "root"), outside: filepath.Join(base, "outside")}
			writeFile(t, f.path("a/b/note.md"), "inside")
			writeFile(t, filepath.Join(f.outside, "note.md"), "outside")
			f.Root, err = Open(f.dir)
			require.NoError(t, err)
			defer f.Close()
			require.Equal(t, way.variable != "", f.walk)
			test(t, f)
		})
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

// requireRefused tries every way in.
func (f fixture) requireRefused(t *testing.T, rel string, want error) {
	t.Helper()
	_, err := f.Read(rel, maxSize)
	require.ErrorIs(t, err, want, "Read %s", rel)
	_, err = f.Stat(rel)
	require.ErrorIs(t, err, want, "Stat %s", rel)
	_, err = f.ReadLink(rel)
	require.ErrorIs(t, err, want, "ReadLink %s", rel)
	_, err = f.OpenDir(rel)
	require.ErrorIs(t, err, want, "OpenDir %s", rel)
}

// during calls try so many times, while another goroutine keeps calling disturb.
func during(t *testing.T, disturb func() error, times int, try func()) {
	t.Helper()
	stop, failure := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(failure)
		for {
			select {
			case <-stop:
				return
			default:
			}
			if err := disturb(); err != nil {
				failure <- err
				return
			}
		}
	}()
	defer func() {
		close(stop)
		require.NoError(t, <-failure)
	}()
	for range times {
		try()
	}
}
