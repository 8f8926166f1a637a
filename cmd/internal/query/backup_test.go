package query

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"sidecar/chain"
	"sidecar/chain/backup"
	"sidecar/chain/event"
)

func TestACopyIsDegradedOnceAChangeHasWaitedForADay(t *testing.T) {
	change := chain.Entry{Type: event.DataCreated, Payload: []byte(`{}`), Vouched: true}
	stop := chain.Entry{Type: event.CapabilityRevoked, Payload: []byte(`{}`), Vouched: true}
	for name, tt := range map[string]struct {
		entry         chain.Entry
		age, setUpFor time.Duration
		want          string
	}{
		"within the day":       {change, 23 * time.Hour, 99 * time.Hour, ""},
		"past the day":         {change, 25 * time.Hour, 99 * time.Hour, "degraded"},
		"only a run's stop":    {stop, 25 * time.Hour, 99 * time.Hour, ""},
		"a copy set up lately": {change, 25 * time.Hour, time.Hour, ""},
	} {
		t.Setenv("HOME", t.TempDir())
		t.Setenv("XDG_DATA_HOME", "")
		lock, err := chain.TryLock(t.TempDir())
		require.NoError(t, err)
		log, err := chain.Open(lock)
		require.NoError(t, err)
		tt.entry.At = time.Now().Add(-tt.age)
		_, err = log.Append(tt.entry)
		require.NoError(t, err)
		setup := backup.Setup{Destination: backup.Destination{Address: "/nas"}, Since: time.Now().Add(-tt.setUpFor)}
		require.NoError(t, backup.Init(t.Context(), lock.Dir(), setup))
		report, err := chain.VerifyHead(lock.Dir())
		require.NoError(t, err)

		var status Status
		status.AddBackup(lock.Dir(), report.Head, false)
		require.Equal(t, tt.want, status.State, name)
		require.EqualValues(t, 1, status.Backup.Behind)
		require.NoError(t, errors.Join(log.Close(), lock.Close()))
	}
}
