package chain

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/mod/sumdb/tlog"
)

// Mark is a position, with the hash of the line before it, which covers all the earlier ones.
type Mark struct {
	Position
	Leaf tlog.Hash
}

// ErrNotAsMarked means that the log has changed since a mark was taken. [Verify] says how.
var ErrNotAsMarked = errors.New("the log is not as it was when it was indexed")

// Excerpts reads parts of a log, and checks each against marks that were taken when it verified.
type Excerpts struct {
	segments []Segment
	text     []byte
}

// OpenExcerpts reads the log as far as it goes now.
func OpenExcerpts(dir string) (*Excerpts, error) {
	segments, err := listSegments(dir)
	return &Excerpts{segments: segments}, err
}

// Between returns the lines between two marks. Their bytes last until the next call.
func (e *Excerpts) Between(from, to Mark) (lines []Line, err error) {
	stream := &logReader{segments: e.segments, offset: from.Offset}
	defer stream.close()
	e.text = append(e.text[:0], make([]byte, to.Offset-from.Offset)...)
	_, err = io.ReadFull(stream, e.text)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, ErrNotAsMarked
	} else if err != nil {
		return nil, err
	}
	at := from
	for text := range bytes.Lines(e.text) {
		line := Line{at.Position, bytes.TrimSuffix(text, []byte("\n"))}
		if !hasPrev(line.Bytes, at.Leaf) {
			return nil, ErrNotAsMarked
		}
		lines = append(lines, line)
		at = Mark{line.End(), line.Leaf()}
	}
	if at != to {
		return nil, ErrNotAsMarked
	}
	return lines, nil
}
