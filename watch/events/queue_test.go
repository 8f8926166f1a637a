package events

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestANameWaitsForQuietButNotForEver(t *testing.T) {
	queue, start := NewQueue(), time.Unix(1e9, 0)
	queue.Add("quiet", start)
	for now := start; now.Before(start.Add(2 * maxSettle)); now = now.Add(settleTime / 2) {
		queue.Add("busy", now)
	}
	require.Empty(t, queue.Take(start))
	require.Equal(t, []string{"quiet"}, slices.Collect(maps.Keys(queue.Take(start.Add(settleTime)))))
	require.ElementsMatch(t, []string{"quiet", "busy"}, queue.Pending(), "what is taken is pending until it is committed")
	queue.Done()
	require.Equal(t, start.Add(maxSettle), queue.Next())
}

func TestANameHasItsGraceOnceUnlessItChangesAgain(t *testing.T) {
	queue, start := NewQueue(), time.Unix(1e9, 0)
	queue.Postpone("left", start)
	queue.Postpone("saved", start)
	queue.Add("saved", start)
	due := queue.Take(start.Add(graceTime))
	require.True(t, due["left"].Waited)
	require.False(t, due["saved"].Waited)
	require.Len(t, due, 2)
}
