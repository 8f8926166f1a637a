package chain

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestEveryChangedByteOfTheLogNamesItsReceipt(t *testing.T) {
	t.Parallel()
	dir := newState(t, 3) // a first, a middle and a last line are each blamed in their own way
	path := segmentPath(dir, 0)
	log := readFile(t, path)
	for at := range log {
		verdict, detail := Altered, fmt.Sprintf("receipt %d is not", bytes.Count(log[:at], []byte("\n")))
		if at == len(log)-1 { // without its LF the last line is no line
			verdict, detail = Truncated, "receipt 2, the last, is missing"
		}
		flipBit(t, path, at)
		report := verify(t, dir)
		require.Equal(t, verdict, report.Verdict, "byte %d", at)
		require.Contains(t, report.Detail, detail, "byte %d", at)
		flipBit(t, path, at)
	}
	require.Equal(t, Intact, verify(t, dir).Verdict)
}

func TestEveryCutOfTheLogNamesTheMissingRange(t *testing.T) {
	t.Parallel()
	dir := newState(t, 3)
	path := segmentPath(dir, 0)
	log := readFile(t, path)
	for length := len(log) - 1; length >= 0; length-- {
		require.NoError(t, os.Truncate(path, int64(length)))
		report := verify(t, dir)
		require.Equal(t, Truncated, report.Verdict, "length %d", length)
		missing := []string{"receipts 0 to 2 are missing", "receipts 1 to 2 are missing", "receipt 2, the last, is missing"}
		require.Equal(t, missing[bytes.Count(log[:length], []byte("\n"))], report.Detail)
	}
}

func TestRearrangedLinesAreAltered(t *testing.T) {
	dir := newState(t, 4)
	l := bytes.SplitAfter(readFile(t, segmentPath(dir, 0)), []byte("\n"))
	for name, log := range map[string][][]byte{
		"removed":  {l[0], l[2], l[3]},
		"repeated": {l[0], l[0], l[1], l[2], l[3]},
		"swapped":  {l[0], l[2], l[1], l[3]},
		"blank":    {l[0], []byte("\n"), l[1], l[2], l[3]},
		"CRLF":     {l[0], bytes.TrimSpace(l[1]), []byte("\r\n"), l[2], l[3]},
		"endless":  {l[0], make([]byte, MaxBatch), l[1], l[2], l[3]},
	} {
		writeFile(t, segmentPath(dir, 0), slices.Concat(log...))
		report := verify(t, dir)
		assert.Equal(t, Altered, report.Verdict, name)
		assert.Contains(t, report.Detail, "receipt 1 is not", name)
	}
}

func TestTailIsACrashUpToOneBatchAndForeignBeyond(t *testing.T) {
	for length, want := range map[int]Verdict{0: Intact, 1: UncommittedTail, MaxBatch: UncommittedTail, MaxBatch + 1: ForeignAppend} {
		for _, firstSeq := range []int64{0, 2} { // in the last segment, or in one of its own
			dir := newState(t, 2)
			appendFile(t, segmentPath(dir, firstSeq), make([]byte, length))
			assert.Equal(t, want, verify(t, dir).Verdict, "%d bytes in segment %d", length, firstSeq)
		}
	}
}

func TestVerifyBesideABusyWriterReportsNoDamage(t *testing.T) {
	dir := t.TempDir()
	log, _ := openWriter(t, dir)
	var writer errgroup.Group
	done := make(chan struct{})
	writer.Go(func() (err error) {
		defer close(done)
		for i := 0; i < 150 && err == nil; i++ {
			_, err = log.Append(entry(i), entry(0))
		}
		return err
	})
	var size int64
	for finished := false; !finished; {
		select {
		case <-done:
			finished = true
		default:
		}
		report := verify(t, dir)
		require.Equal(t, Intact, report.Verdict, report.Detail)
		require.GreaterOrEqual(t, report.Head.Size, size)
		size = report.Head.Size
	}
	require.NoError(t, writer.Wait())
	require.EqualValues(t, 300, size)
}

func TestLiveWriterExcusesATailButNoAlteredLine(t *testing.T) {
	dir := newState(t, 2)
	lock := takeLock(t, dir)
	appendFile(t, segmentPath(dir, 0), []byte(`{"v":1`))
	assert.Equal(t, Intact, verify(t, dir).Verdict)

	own, err := Examine(lock, nil)
	require.NoError(t, err)
	assert.Equal(t, UncommittedTail, own.Verdict, "the holder knows that it is not writing")

	flipBit(t, segmentPath(dir, 0), 20)
	assert.Equal(t, Altered, verify(t, dir).Verdict)
}
