package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"sidecar/watch/view"
)

func TestAWriteThatNotifiesNobodyIsRecordedWithinAMinute(t *testing.T) {
	home, root := tempHome(t), filepath.Join(t.TempDir(), "notes")
	require.NoError(t, os.Mkdir(root, 0o755))
	require.NoError(t, os.WriteFile(root+"/a.md", []byte("first"), 0o644))
	recorder, stop := openRecorder(t, home, root, Options{Settings: view.DefaultSettings()})
	defer stop()
	defer recorder.Listen(recorder.log.store.Dir() + "/lock")()
	require.NoError(t, recorder.Sync(t.Context()))

	require.NoError(t, os.Link(root+"/a.md", home+"/other.md"))
	require.NoError(t, os.WriteFile(home+"/other.md", []byte("and then more"), 0o644))
	began := time.Now()
	timetable := newTimetable(began)
	sizeAfter := func(wait time.Duration) int64 {
		recorder.cover(t.Context(), timetable, began.Add(wait))
		size, err := view.Ask(recorder, func(v view.View) int64 {
			file, _ := v.File("notes/a.md")
			return file.Size
		})
		require.NoError(t, err)
		return size
	}
	require.EqualValues(t, len("first"), sizeAfter(time.Second))
	require.EqualValues(t, len("and then more"), sizeAfter(time.Minute))
}
