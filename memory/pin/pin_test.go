package pin

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type vectors struct {
	Fingerprints []struct {
		Name, Fingerprint string
		Entries           []Entry
		Sorted            []struct{ Address, Hash string }
	}
	Diffs []struct {
		Name              string
		Before, After     []Entry
		BeforeFingerprint string `json:"before_fingerprint"`
		AfterFingerprint  string `json:"after_fingerprint"`
		Diff              Difference
		Empty             bool
	}
}

func readVectors(t *testing.T) (v vectors) {
	t.Helper()
	file, err := os.Open("../../testdata/pins.json")
	require.NoError(t, err)
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields() // so that no part of the vectors goes unchecked
	require.NoError(t, decoder.Decode(&v))
	require.NotEmpty(t, v.Fingerprints)
	require.NotEmpty(t, v.Diffs)
	return v
}

func TestFingerprintsAgreeWithTheVectors(t *testing.T) {
	for _, v := range readVectors(t).Fingerprints {
		t.Run(v.Name, func(t *testing.T) {
			reading := Read(v.Entries)
			assert.Equal(t, v.Fingerprint, reading.Fingerprint())
			require.Len(t, reading, len(v.Sorted))
			for i, key := range sortedKeys(reading) {
				assert.Equal(t, v.Sorted[i].Address, key)
				assert.Equal(t, v.Sorted[i].Hash, reading[key])
			}
		})
	}
}

func TestDiffsAgreeWithTheVectors(t *testing.T) {
	for _, v := range readVectors(t).Diffs {
		t.Run(v.Name, func(t *testing.T) {
			before, after := Read(v.Before), Read(v.After)
			assert.Equal(t, v.BeforeFingerprint, before.Fingerprint())
			assert.Equal(t, v.AfterFingerprint, after.Fingerprint())
			assert.Equal(t, v.Diff, Diff(before, after))
			assert.Equal(t, v.Empty, Diff(before, after).Empty())
		})
	}
}

func TestEntryTakesItsTimeFromTheBaseNameAlone(t *testing.T) {
	const epoch = "1970-01-01 00:00:00"
	for name, ts := range map[string]string{
		"pinned/20260820T153000-refunds.md": "2026-08-20 15:30:00",
		"20260820T1530009":                  "2026-08-20 15:30:00",
		"99999999T999999.md":                "9999-99-99 99:99:99", // digits, not a date
		"CLAUDE.md":                         epoch,
		"20260820T153000/a.md":              epoch,
		"x20260820T153000.md":               epoch,
		"20260820t153000.md":                epoch,
		"20260820T15300.md":                 epoch,
	} {
		assert.Equal(t, Entry{ID: name, TS: ts, Block: 2, Hash: "h"}, NewEntry(name, 2, "h"))
	}
}

// A tie would leave the fingerprint to the order of a map.
func TestNamesThatAreNotUTF8StillHaveOneOrder(t *testing.T) {
	assert.Negative(t, compareUTF16("a\xfe", "a\xff"))
	assert.Positive(t, compareUTF16("a\xff", "a\xfe"))
}
