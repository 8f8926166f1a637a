package events

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADatabaseRestsLongerWhileItsWritesGoOn(t *testing.T) {
	q, now := NewQueue(), time.Unix(1e9, 0)
	restAfter := func(size int64, wasBusy bool) time.Duration {
		began := now
		q.Rest("db", size, wasBusy, now)
		q.Add("db", now)
		now = q.Next()
		require.Contains(t, q.Take(now), "db")
		return now.Sub(began) / time.Second
	}
	for _, want := range []time.Duration{1, 2, 4, 8, 16, 16} {
		require.Equal(t, want, restAfter(4096, false))
	}
	now = now.Add(time.Minute)
	require.EqualValues(t, 1, restAfter(4096, false), "after a pause")
	require.EqualValues(t, 32, restAfter(64<<20, false))

	for range 3 {
		require.EqualValues(t, 2, restAfter(64<<20, true))
	}
	require.Equal(t, 6*time.Second, q.BusyFor("db", now))
	restAfter(4096, false)
	require.Zero(t, q.BusyFor("db", now))
}
