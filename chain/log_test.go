package chain

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
)

func TestEachLineCitesTheOneBeforeAcrossWriters(t *testing.T) {
	dir := newState(t, 2)
	extend(t, dir, 2)
	host, causes, prev := verify(t, dir).Head.Host, []string{}, strings.Repeat("0", 64)
	for seq, line := range readLines(t, dir, Position{}, 4) {
		require.NoError(t, event.Validate(line.Bytes))
		assert.Regexp(t, `^\{"v":1,"id":.*,"host":.*,"seq":.*,"causes":.*,"at":.*,"type":.*,"payload":.*,"prev":".*"\}$`, string(line.Bytes))
		var got struct {
			ID, Host, Prev string
			Seq            int
			Causes         []string
		}
		require.NoError(t, json.Unmarshal(line.Bytes, &got))
		assert.Equal(t, host, got.Host)
		assert.Equal(t, seq, got.Seq)
		assert.Equal(t, causes, got.Causes)
		assert.Equal(t, prev, got.Prev)
		leaf := sha256.Sum256(append([]byte{0}, line.Bytes...))
		causes, prev = []string{got.ID}, hex.EncodeToString(leaf[:])
	}
}

func TestFurtherCausesFollowThePreviousReceipt(t *testing.T) {
	log, _ := openWriter(t, t.TempDir())
	earlier, err := log.Append(entry(0), entry(0))
	require.NoError(t, err)
	e := entry(0)
	e.Causes, e.At = []string{earlier[0].ID, earlier[1].ID}, time.UnixMilli(1234)
	receipts, err := log.Append(e)
	require.NoError(t, err)

	written, err := event.Parse(receipts[0].Line.Bytes)
	require.NoError(t, err)
	assert.Equal(t, receipts[0].Event, written)
	assert.Equal(t, []string{earlier[1].ID, earlier[0].ID}, written.Causes)
	assert.Equal(t, e.At, written.At)
}

func TestRejectedEntryUsesNoSeq(t *testing.T) {
	dir := t.TempDir()
	log, stop := openWriter(t, dir)
	for name, bad := range map[string]Entry{
		"unknown type": {Type: "x.y", Payload: []byte(`{}`)},
		"missing key":  {Type: event.AutomationFired, Payload: []byte(`{}`)},
		"not JSON":     {Type: event.AutomationFired, Payload: []byte(`{`)},
		"two lines":    {Type: event.AutomationFired, Payload: append(entry(0).Payload, '\n')},
		"too long":     entry(MaxBatch),
	} {
		next := log.End()
		_, err := log.Append(entry(0), bad)
		require.Error(t, err, name)
		receipts, err := log.Append(entry(0))
		require.NoError(t, err, name)
		assert.Equal(t, next, receipts[0].Line.Position, name)
	}
	stop()
	assert.Equal(t, Intact, verify(t, dir).Verdict)
}

func TestLongestLineIsOneWholeBatch(t *testing.T) {
	dir := newState(t, 1)
	log, stop := openWriter(t, dir)
	short, err := log.Append(entry(0))
	require.NoError(t, err)
	room := MaxBatch - len(short[0].Line.Bytes) - len("\n")
	_, err = log.Append(entry(room + 1))
	require.Error(t, err)
	_, err = log.Append(entry(room))
	require.NoError(t, err)
	stop()
	assert.Equal(t, Intact, verify(t, dir).Verdict)
}

// Segments roll only between batches, so one call fills two only if it was split.
func TestLongAppendIsSplitIntoBatchesAndSegments(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	log, stop := openWriter(t, dir)
	receipts, err := log.Append(slices.Repeat([]Entry{entry(MaxBatch - 1000)}, segmentSize/MaxBatch+2)...)
	require.NoError(t, err)
	stop()
	extend(t, dir, 1)

	segments, err := listSegments(dir)
	require.NoError(t, err)
	require.Len(t, segments, 2)
	last := receipts[len(receipts)-1]
	assert.Equal(t, segmentPath(dir, last.Seq), segments[1].Path)
	assert.Equal(t, last.Line.Offset, segments[0].Size)
	assert.Equal(t, Intact, verify(t, dir).Verdict)
}

func TestLinesReadsAcrossSegmentsFromAnyPosition(t *testing.T) {
	const n = 7
	dir := newState(t, n)
	all, whole := readLines(t, dir, Position{}, n), readFile(t, segmentPath(dir, 0))
	for first, last := range map[int64]int64{0: 2, 3: 3, 4: 6} {
		writeFile(t, segmentPath(dir, first), whole[all[first].Offset:all[last].End().Offset])
	}
	for from := range int64(n) {
		for until := from + 1; until <= n; until++ {
			require.Equal(t, all[from:until], readLines(t, dir, all[from].Position, until))
		}
	}
	then, err := Segments(dir, all[5].Position)
	require.NoError(t, err)
	require.Len(t, then, 3)
	assert.Equal(t, all[5].Offset-all[4].Offset, then[2].Size)
}

func TestAppendFailsOnceItsFilesAreDisturbed(t *testing.T) {
	replace := func(path string) {
		writeFile(t, path+".new", readFile(t, path))
		require.NoError(t, os.Rename(path+".new", path))
	}
	for name, disturb := range map[string]func(dir string){
		"log removed":     func(dir string) { require.NoError(t, os.Remove(segmentPath(dir, 0))) },
		"log appended to": func(dir string) { appendFile(t, segmentPath(dir, 0), []byte("x\n")) },
		"log cut":         func(dir string) { require.NoError(t, os.Truncate(segmentPath(dir, 0), 10)) },
		"log replaced":    func(dir string) { replace(segmentPath(dir, 0)) },
		"head removed":    func(dir string) { require.NoError(t, os.Remove(headPath(dir))) },
		"head replaced":   func(dir string) { replace(headPath(dir)) },
	} {
		dir := newState(t, 1)
		log, _ := openWriter(t, dir)
		disturb(dir)
		before := contents(t, dir)
		for range 2 { // the failure is final
			_, err := log.Append(entry(0))
			require.ErrorContains(t, err, "another program", name)
		}
		assert.Equal(t, before, contents(t, dir), name)
	}
}
