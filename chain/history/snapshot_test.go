package history

import (
	"testing"
	"time"
	_ "time/tzdata" // the machine may have no zones

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDaysAreThoseOfTheZoneAsked(t *testing.T) {
	w := openWriter(t, t.TempDir())
	view(t, &w.Reader, func(s *Snapshot) { assert.Empty(t, s.Days(time.UTC)) })
	for _, text := range []string{"2018-11-03T12:00:00Z", "2018-11-04T02:30:00Z", "2018-11-04T02:59:59.999Z", "2018-11-04T03:00:00Z", "2018-12-01T00:00:00Z"} {
		at, err := time.Parse(time.RFC3339, text)
		require.NoError(t, err)
		w.commit(inBurst(0, "shop/a.md", at))
	}
	for name, want := range map[string][]string{
		"UTC":               {"2018-11-03", "2018-11-04", "2018-12-01"},
		"Pacific/Auckland":  {"2018-11-04", "2018-12-01"},
		"Pacific/Honolulu":  {"2018-11-03", "2018-11-30"},
		"America/Sao_Paulo": {"2018-11-03", "2018-11-04", "2018-11-30"}, // its 4 November had no midnight
	} {
		zone, err := time.LoadLocation(name)
		require.NoError(t, err)
		view(t, &w.Reader, func(s *Snapshot) { assert.Equal(t, want, s.Days(zone), name) })
	}
}

func TestRootIsWatchedFromEachAddingUntilItIsForgotten(t *testing.T) {
	altered, forgotten := addShop, addShop
	altered.To.Scanned, forgotten.To.Forgotten = true, true
	w := openWriter(t, t.TempDir())
	w.commit(RunStarted{}, addShop, altered, forgotten, forgotten, addShop, RunStarted{}, forgotten)
	for _, next := range []func(writer) writer{writer.restarted, writer.rebuilt} {
		w = next(w)
		view(t, &w.Reader, func(s *Snapshot) {
			var watched []int
			for seq := int64(-1); seq < s.End().Seq; seq++ {
				watched = append(watched, len(s.WatchedAt(seq)))
			}
			assert.Equal(t, []int{0, 0, 1, 1, 0, 0, 1, 1, 0}, watched)
		})
	}
}
