// Package lines follows lines of text through the versions of their files: who wrote each,
// which of them have ever matched a pattern, and which came and went in some stretch of the log.
//
// Text is compared as [plain.Text] gives it, so a change of line ends or of encoding changes no line.
package lines

import (
	"errors"
	"fmt"
	"strings"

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
}

// NewReader reads nothing yet.
func NewReader(v view.View) *Reader { return &Reader{v, moves.NewFinder(v), v.Past.NewSeries()} }

// Close closes the packs.
func (r *Reader) Close() { r.series.Close() }

// Text returns a version, with a line end after each line. That of a deletion is empty.
func (r *Reader) Text(file history.File) (string, error) {
	content, err := r.content(file)
	if err != nil {
		return "", err
	}
	if text.IsBinary(content) {
		return "", ErrNotText
	}
	whole := string(plain.Text(content))
	if whole != "" && !strings.HasSuffix(whole, "\n") {
		whole += "\n"
	}
	return whole, nil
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
