package history

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var testNow = time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 2*60*60))

func TestParsePoint(t *testing.T) {
	for text, want := range map[string]Point{"0": {}, "42": {Seq: 42}, "#7": {Seq: 7}} {
		got, err := ParsePoint(text, testNow)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{
		"90s":                       "2026-03-10T09:58:30Z",
		"1h30m":                     "2026-03-10T08:30:00Z",
		"3D":                        "2026-03-07T10:00:00Z",
		"1w":                        "2026-03-03T10:00:00Z",
		"999999999w":                "1970-01-01T00:00:00Z",
		"2026-01-31T09:00:00Z":      "2026-01-31T09:00:00Z",
		"2026-01-31t09:00:00.5z":    "2026-01-31T09:00:00.5Z",
		"2026-01-31T09:00:00-05:00": "2026-01-31T14:00:00Z",
		"20260131T090000Z":          "2026-01-31T09:00:00Z",
		"2026-01-31 09:00":          "2026-01-31T07:00:00Z",
		"2026-01-31":                "2026-01-30T22:00:00Z",
	} {
		got, err := ParsePoint(text, testNow)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.Time.UTC().Format(time.RFC3339Nano), text)
		assert.Equal(t, text == "2026-01-31", got.Day, text)
	}
	for _, text := range []string{"", "#", "-1", "1.5h", "2y", "h", "2026-02-30", "99999999999999999999", "0001-01-01T00:00:00Z"} {
		_, err := ParsePoint(text, testNow)
		assert.ErrorContains(t, err, "is not a point", text)
	}
}

func TestResolveFindsTheLastReceiptAtOrBeforeAPoint(t *testing.T) {
	w := openWriter(t, t.TempDir())
	for _, text := range []string{
		"2026-03-01T10:00:00", "2026-03-01T10:00:00", "2026-03-01T23:59:59.999", "2026-03-02T00:00:00",
		"2030-01-01T00:00:00", "2026-03-09T00:00:00", // a wrong clock is set back
	} {
		at, err := ParsePoint(text, testNow)
		require.NoError(t, err)
		change := Change{File: version("shop/a.md", text), Carried: true}
		change.At = at.Time
		w.commit(change)
	}
	view(t, &w.Reader, func(s *Snapshot) {
		resolve := func(text string) (int64, error) {
			p, err := ParsePoint(text, testNow)
			require.NoError(t, err)
			return s.Resolve(p)
		}
		for text, want := range map[string]int64{
			"0": 0, "5": 5, "1960-01-01": -1, "2026-03-01T09:59:59.999": -1, "2026-03-01T10:00": 1,
			"2026-03-01": 2, "2026-03-02": 3, "2d": 3, "1d": 5, "2031-01-01": 5,
		} {
			got, err := resolve(text)
			require.NoError(t, err, text)
			assert.Equal(t, want, got, text)
		}
		_, err := resolve("6")
		require.ErrorContains(t, err, "the last is 5")

		day, err := ParsePoint("2026-03-02", testNow)
		require.NoError(t, err)
		before, err := s.Resolve(day.Start())
		require.NoError(t, err)
		assert.EqualValues(t, 2, before)
	})
}
