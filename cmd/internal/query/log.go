package query

import (
	"bytes"
	"math"

	"sidecar/chain"
	"sidecar/chain/history"
	"sidecar/watch/view"
)

// LogRequest selects receipts.
type LogRequest struct {
	Names        []Arg
	Since, Until When
	Limited      bool // to the Last so many
	Last         int
	Writer       string
	Patch        bool
	From         int64 // the previous page's Next
	Unrecorded   bool  // the names need not be known yet
}

// IsNarrow reports whether it may be for a small part of the log.
func (r LogRequest) IsNarrow() bool {
	return r.Names != nil || r.Since.Given || r.Until.Given || r.Limited || r.Writer != ""
}

// LogPage is some of the selected receipts.
type LogPage struct {
	Entries []LogEntry
	Next    int64
	More    bool // another page is ready now
	Closed  bool // Until has passed, so there will never be another
}

// LogEntry is a receipt, with what it changed if that was asked for.
type LogEntry struct {
	Line chain.Line
	Diff *FileDiff
}

const pageBytes = 1 << 20

// Log returns a page of receipts, oldest first.
func Log(v view.View, request LogRequest) (LogPage, error) {
	names, err := resolveThroughLinks(v.Snapshot, request.Names, request.Unrecorded)
	if err != nil {
		return LogPage{}, err
	}
	request.Since.Point = request.Since.Point.Start()
	since, err := request.Since.resolve(v.Snapshot, -1)
	if err != nil {
		return LogPage{}, err
	}
	until := int64(math.MaxInt64 - 1)
	if seq, err := request.Until.resolve(v.Snapshot, until); err == nil { // a receipt that is yet to come bounds nothing
		until = seq
	}
	selection := history.Selection{Names: withMemories(v.Snapshot, names), Writer: request.Writer, From: max(since+1, request.From), Until: min(until+1, v.End().Seq)}
	if request.Limited {
		selection, err = v.Last(v.Past.Dir(), selection, request.Last)
	}
	if err != nil {
		return LogPage{}, err
	}
	page := LogPage{Next: selection.Until, Closed: until < v.End().Seq-1}
	err = page.fill(comparer{v}, selection, request.Patch)
	return page, err
}

func (page *LogPage) fill(c comparer, selection history.Selection, patch bool) error {
	size := 0
	for line, err := range c.Lines(c.Past.Dir(), selection) {
		if err != nil {
			return err
		}
		if size >= pageBytes {
			page.Next, page.More = line.Seq, true
			return nil
		}
		entry := LogEntry{Line: chain.Line{Position: line.Position, Bytes: bytes.Clone(line.Bytes)}}
		size += len(line.Bytes)
		if patch {
			receipt, err := history.Decode(line)
			if err != nil {
				return err
			}
			if change, ok := receipt.Record.(history.Change); ok {
				earlier := c.side(c.At(change.Seq - 1).File(change.Name()))
				entry.Diff = new(c.compare(change.Name(), earlier, c.side(change.File, !change.Deleted)))
				size += len(entry.Diff.Patch)
			}
		}
		page.Entries = append(page.Entries, entry)
	}
	return nil
}
