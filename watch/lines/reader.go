// Package lines follows lines of text through the versions of their files: who wrote each,
// which of them have ever matched a pattern, and which came and went in some stretch of the log.
//
// Text is compared as [plain.Text] gives it, so a change of line ends or of encoding changes no line.
package lines

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/plain"
	"sidecar/watch/moves"
	"sidecar/watch/text"
	"sidecar/watch/view"
)

// ErrNotText is for a link, and for binary content.
var ErrNotText = errors.New("it is not text")

// Reader reads the versions of one view. Close it.
type Reader struct {
	view.View
	Moves  *moves.Finder
	series history.Batch

	// The version that was read last, if its text is its bytes.
	lastBytes []byte
	lastText  string
}

// NewReader reads nothing yet.
func NewReader(v view.View) *Reader {
	return &Reader{View: v, Moves: moves.NewFinder(v), series: v.Past.NewSeries()}
}

// Close closes the packs.
func (r *Reader) Close() { r.series.Close() }

// InParallel does n pieces of work on several cores. The reader that each is given can read text, but not the snapshot.
func (r *Reader) InParallel(n int, work func(texts *Reader, i int)) {
	const mostWorkers = 4 // each keeps recent versions in memory
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, mostWorkers, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			texts := &Reader{View: r.View, series: r.Past.NewSeries()}
			texts.Snapshot = nil // which is for one goroutine
			defer texts.Close()
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				work(texts, i-1)
			}
		})
	}
	workers.Wait()
}

// Text returns a version, with a line end after each line. That of a deletion is empty.
func (r *Reader) Text(file history.File) (string, error) {
	if r.isStartOfLast(file) {
		return r.lastText[:file.Size], nil
	}
	content, err := r.content(file)
	if err != nil {
		return "", err
	}
	if text.IsBinary(content) {
		return "", ErrNotText
	}
	whole := plain.String(content)
	if whole == string(content) {
		r.lastBytes, r.lastText = content, whole
	}
	if whole != "" && !strings.HasSuffix(whole, "\n") {
		whole += "\n"
	}
	return whole, nil
}

// isStartOfLast spares the reading of a version that has since only been appended to, as most have.
func (r *Reader) isStartOfLast(file history.File) bool {
	size := int(file.Size)
	if file.Deleted || size == 0 || size > len(r.lastBytes) || r.lastBytes[size-1] != '\n' || event.Sum(r.lastBytes[:size]) != file.Ref.Hash {
		return false
	}
	available, _ := history.Ask(r.Past, func(s *history.Snapshot) bool { return s.Available(file) }) // reading reports a failure
	return available
}

func (r *Reader) content(file history.File) ([]byte, error) {
	content, seen := r.Content[file.Ref.Hash]
	switch {
	case file.Deleted:
		return nil, nil
	case file.IsLink():
		return nil, ErrNotText
	case seen:
		return content, nil
	case !file.Ref.Stored:
		return nil, fmt.Errorf("it was fingerprinted but not stored (%w)", file.Withheld)
	}
	return r.series.Read(file)
}

// Origin is the version in which a line came, or went.
type Origin struct {
	history.Edit
	OrEarlier bool // it was only found there: the record starts with that version, or the one before cannot be read
}

func (r *Reader) origin(file history.File, afterGap bool) Origin {
	edit, isEdit := r.Edit(file.Seq)
	if !isEdit || afterGap {
		return Origin{Edit: history.Edit{File: file}, OrEarlier: true}
	}
	return Origin{Edit: edit}
}
