package chain

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
)

// repairsAfter returns the receipts from a seq on, which must all be repairs.
func repairsAfter(t *testing.T, dir string, seq int) (repairs []Repair) {
	t.Helper()
	report := verify(t, dir)
	require.Equal(t, Intact, report.Verdict, report.Detail)
	for _, line := range readLines(t, dir, Position{}, report.Head.Size)[seq:] {
		e, err := event.Parse(line.Bytes)
		require.NoError(t, err)
		var repair Repair
		require.NoError(t, json.Unmarshal(e.Payload, &repair))
		require.Equal(t, RepairRule, repair.Rule)
		repairs = append(repairs, repair)
	}
	return repairs
}

// unsignedTail leaves dir as a crash does just before a head is written.
func unsignedTail(t *testing.T, dir string) (tail []byte) {
	t.Helper()
	head, signed := readFile(t, headPath(dir)), len(readFile(t, segmentPath(dir, 0)))
	extend(t, dir, 2)
	writeFile(t, headPath(dir), head)
	return readFile(t, segmentPath(dir, 0))[signed:]
}

func TestOpenSetsATailAsideAndNeverSignsIt(t *testing.T) {
	half := []byte(`{"v":1,"id":"`)
	for name, crash := range map[string]func(t *testing.T, dir string) []byte{
		"well-chained lines": unsignedTail,
		"half a line":        func(t *testing.T, dir string) []byte { appendFile(t, segmentPath(dir, 0), half); return half },
		"a new segment":      func(t *testing.T, dir string) []byte { appendFile(t, segmentPath(dir, 3), half); return half },
	} {
		t.Run(name, func(t *testing.T) {
			dir := newState(t, 3)
			signed := readLines(t, dir, Position{}, 3)
			tail := crash(t, dir)
			extend(t, dir, 0)

			repairs := repairsAfter(t, dir, 3)
			require.Len(t, repairs, 1)
			assert.Equal(t, UncommittedTail, repairs[0].Verdict)
			assert.Equal(t, heldDir, filepath.Dir(repairs[0].Evidence))
			assert.Equal(t, tail, readFile(t, filepath.Join(dir, repairs[0].Evidence)))
			assert.Equal(t, signed, readLines(t, dir, Position{}, 3))
		})
	}
}

func TestOpenMendsATornSlotAndKeepsACopy(t *testing.T) {
	for name, tear := range map[string]func(dir string){
		"slot A":   func(dir string) { flipBit(t, headPath(dir), 20) },
		"slot B":   func(dir string) { flipBit(t, headPath(dir), slotSize+20) },
		"cut":      func(dir string) { require.NoError(t, os.Truncate(headPath(dir), slotSize)) },
		"extended": func(dir string) { appendFile(t, headPath(dir), []byte("\n")) },
	} {
		dir := newState(t, 3)
		tear(dir)
		torn := readFile(t, headPath(dir))
		extend(t, dir, 0)

		repairs := repairsAfter(t, dir, 3)
		require.Len(t, repairs, 1, name)
		assert.Equal(t, HeadTorn, repairs[0].Verdict, name)
		assert.Equal(t, torn, readFile(t, filepath.Join(dir, repairs[0].Evidence)), name)
	}
}

func TestCrashWhileWritingSlotALeavesTwoRepairs(t *testing.T) {
	dir := newState(t, 3)
	unsignedTail(t, dir)
	flipBit(t, headPath(dir), 20)
	extend(t, dir, 0)
	repairs := repairsAfter(t, dir, 3)
	require.Len(t, repairs, 2)
	assert.ElementsMatch(t, []Verdict{HeadTorn, UncommittedTail}, []Verdict{repairs[0].Verdict, repairs[1].Verdict})
}

func TestHoldChangesNoFile(t *testing.T) {
	remove := func(name string) func(string) {
		return func(dir string) { require.NoError(t, os.RemoveAll(filepath.Join(dir, name))) }
	}
	for _, tt := range []struct {
		name   string
		want   Verdict
		damage func(dir string)
	}{
		{"changed line", Altered, func(dir string) { flipBit(t, segmentPath(dir, 0), 20) }},
		{"changed line and torn slot", Altered, func(dir string) { flipBit(t, segmentPath(dir, 0), 20); flipBit(t, headPath(dir), 20) }},
		{"long tail", ForeignAppend, func(dir string) { appendFile(t, segmentPath(dir, 0), make([]byte, MaxBatch+1)) }},
		{"no log", Truncated, remove(logDir)},
		{"no head", HeadDamaged, remove(headFile)},
		{"no signing key", HeadDamaged, remove(signerFile)},
		{"no public key", HeadDamaged, remove(verifierFile)},
	} {
		dir := newState(t, 2)
		tt.damage(dir)
		before := contents(t, dir)
		_, err := Open(takeLock(t, dir))
		var hold *HoldError
		require.ErrorAs(t, err, &hold, tt.name)
		assert.Equal(t, tt.want, hold.Report.Verdict, tt.name)
		assert.Equal(t, before, contents(t, dir), tt.name)
	}
}
