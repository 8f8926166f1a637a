package watch

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"sidecar/chain/history"
	"sidecar/watch/alarm"
	"sidecar/watch/view"
)

// The judge is held up for as long as a second burst takes to be recorded.
func TestF2ASaveIsRecordedWhileAJudgementIsUnderWay(t *testing.T) {
	home, root := tempHome(t), t.TempDir()
	changes := make(chan history.Change, 100)
	options := Options{Settings: view.DefaultSettings(), Committed: func(receipts []history.Receipt) {
		for _, r := range receipts {
			if change, ok := r.Record.(history.Change); ok && !change.Initial {
				changes <- change
			}
		}
	}}
	options.Loss.Gap = time.Nanosecond
	write := func(name, label string) {
		var text []byte
		for i := range 20 {
			text = fmt.Appendln(text, label, "line", i)
		}
		require.NoError(t, os.WriteFile(filepath.Join(root, name), text, 0o644))
	}
	write("log.md", "first")
	recorder, stop := openRecorder(t, home, root, options)
	defer stop()

	holding, release := make(chan struct{}), make(chan struct{})
	go alarm.Mended(history.File{}, history.File{}, history.File{Size: 1, Ref: history.FileRef("x", [32]byte{1}, true)}, func(history.File) ([]byte, bool) {
		close(holding)
		<-release
		return nil, false
	}, recorder.Scope().Texts)
	<-holding
	write("log.md", "second")
	synced := make(chan error)
	go func() { synced <- recorder.Sync(t.Context()) }()
	<-changes

	write("note.md", "saved meanwhile")
	require.NoError(t, recorder.Recheck(t.Context()))
	require.Equal(t, "note.md", filepath.Base((<-changes).Name()))
	close(release)
	require.NoError(t, <-synced)
	open, err := history.Ask(&recorder.log.store.Reader, (*history.Snapshot).OpenIncidents)
	require.NoError(t, err)
	require.Len(t, open, 1, "the earlier burst is judged though another has begun")
}
