package confine

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnExchangeThatWasCutShortAtAnyStepLosesNothing(t *testing.T) {
	const name = "a/b/note.md"
	displaced, aside := Displaced(name), Displaced(name)+asideSuffix
	steps := []func(fixture) error{
		func(f fixture) error { return os.WriteFile(f.path(displaced), []byte("new"), 0o600) },
		func(f fixture) error { return os.Rename(f.path(name), f.path(aside)) },
		func(f fixture) error { return os.Link(f.path(displaced), f.path(name)) },
		func(f fixture) error { return os.Remove(f.path(displaced)) },
		func(f fixture) error { return os.Rename(f.path(aside), f.path(displaced)) },
	}
	for last, want := range [][2]string{{"inside", "new"}, {"inside", "new"}, {"new", "inside"}, {"new", "inside"}, {"new", "inside"}} {
		bothWays(t, func(t *testing.T, f fixture) {
			for _, step := range steps[:last+1] {
				require.NoError(t, step(f))
			}
			require.NoError(t, f.Resume(name))
			for i, rel := range []string{name, displaced} {
				content, err := f.Read(rel, maxSize)
				require.NoError(t, err)
				require.Equal(t, want[i], string(content.Bytes), "after step %d", last)
				require.EqualValues(t, 1, content.Info.Links)
			}
			require.NoFileExists(t, f.path(aside))
		})
	}
}
