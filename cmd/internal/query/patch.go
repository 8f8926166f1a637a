package query

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/database"
	"sidecar/memory/pin"
	"sidecar/memory/plain"
	"sidecar/watch/pins"
	"sidecar/watch/text"
	"sidecar/watch/view"
)

// FileDiff is how two versions of a name differ.
type FileDiff struct {
	Name   event.Text       `json:"name"`
	Change history.Standing `json:"change"` // added, removed or changed
	Pin    bool             `json:"pin"`
	From   *event.Digest    `json:"from"`
	To     *event.Digest    `json:"to"`
	Patch  event.Text       `json:"patch"`            // unified
	Note   event.Text       `json:"note,omitempty"`   // what the patch cannot say
	Tables []TableDiff      `json:"tables,omitempty"` // of a database

	history.Origin // if it came from upstream
}

// Stat counts the lines that the patch adds and removes.
func (d FileDiff) Stat() (added, removed int) {
	const headings = 1 // of each sign, and the first has no line end before it
	if d.Patch == "" {
		return 0, 0
	}
	return strings.Count(string(d.Patch), "\n+") - headings, strings.Count(string(d.Patch), "\n-")
}

// side is one of the two versions in a diff.
type side struct {
	file       *history.File // nil if there is none
	label      string
	blocksOnly bool
}

// comparer makes diffs of the versions that a view has.
type comparer struct{ view.View }

func (c comparer) isOnlyOnDisk(file history.File) bool { return file.Seq >= c.End().Seq }

func (c comparer) side(file history.File, exists bool) side {
	switch {
	case !exists:
		return side{}
	case c.isOnlyOnDisk(file):
		return side{file: &file, label: "on disk"}
	}
	return side{file: &file, label: fmt.Sprintf("receipt %d", file.Seq)}
}

// comparePin sets a pin, whose file is now, against its approved version.
func (c comparer) comparePin(p pins.Pin, now side) FileDiff {
	var was side
	if approved := p.Was(); approved != nil {
		was = side{file: &approved.File, label: "approved", blocksOnly: !approved.Whole}
	}
	if p.Record.Lapsed {
		was.label = "as the damaged record had it approved, unverified"
		if now.file != nil && now.file.SameContent(*was.file) {
			was = side{}
		}
	}
	now.blocksOnly = p.Now != nil && !p.Now.Whole || p.Now == nil && was.blocksOnly
	diff := c.compare(p.Name, was, now)
	diff.Pin, diff.Change = true, cmp.Or(p.Standing(), history.Changed)
	if p.Now == nil && now.file != nil && !was.blocksOnly {
		diff.Note = "the file is still there, but is no longer a pin"
	}
	return diff
}

// compareUnread shows what upstream has done to a pin.
func (c comparer) compareUnread(u history.Unread) FileDiff {
	var from, to side
	if u.Read != nil {
		from = side{file: &u.Read.File, label: "last read"}
	}
	if u.To != nil {
		to = side{file: &u.To.File, label: fmt.Sprintf("from upstream, %.12s", u.Commit)}
	}
	diff := c.compare(string(u.Name), from, to)
	diff.Pin, diff.Origin = true, u.Origin
	return diff
}

func (c comparer) compare(name string, from, to side) FileDiff {
	diff := FileDiff{Name: event.Text(name), Change: history.Changed}
	if from.file == nil {
		diff.Change = history.Added
	} else {
		diff.From = &from.file.Ref.Hash
	}
	if to.file == nil {
		diff.Change = history.Removed
	} else {
		diff.To = &to.file.Ref.Hash
	}
	older, olderErr := c.text(from)
	newer, newerErr := c.text(to)
	if olderErr != nil {
		diff.Note, from = event.Text(fmt.Sprintf("the older version cannot be shown, so this is all of the newer: %v", olderErr)), side{}
	}
	switch {
	case newerErr != nil || olderErr != nil && to.file == nil:
		diff.Note = event.Text("it cannot be shown: " + cmp.Or(newerErr, olderErr).Error())
	case database.Is(older) || database.Is(newer):
		diff.compareDatabases(older, newer, from.heading(name), to.heading(name))
	case bytes.IndexByte(older, 0) >= 0 || bytes.IndexByte(newer, 0) >= 0:
		diff.Note = event.Text(fmt.Sprintf("binary: %d bytes, then %d", len(older), len(newer)))
	case len(older)+len(newer) == 0:
		diff.Note = "the file is empty"
	case bytes.Equal(older, newer) && !from.blocksOnly && from.file != nil && to.file != nil && *diff.From != *diff.To:
		diff.Note = "only its encoding differs"
	default:
		edits := text.Edits(string(older), string(newer))
		patch, _ := udiff.ToUnified(from.heading(name), to.heading(name), string(older), edits, udiff.DefaultContextLines) // they are in order
		diff.Patch = event.Text(patch)
	}
	if from.file != nil && to.file != nil && from.file.IsLink() != to.file.IsLink() {
		diff.Note = map[bool]event.Text{true: "a file has become a link", false: "a link has become a file"}[to.file.IsLink()]
	}
	return diff
}

// heading keeps to one line, so that a name cannot forge a line of the patch.
func (s side) heading(name string) string {
	if s.file == nil {
		return "/dev/null"
	}
	if s.blocksOnly {
		s.label += ", pinned blocks only"
	}
	return strings.ReplaceAll(name, "\n", `\n`) + "\t(" + s.label + ")"
}

func (c comparer) text(s side) (content []byte, err error) {
	switch {
	case s.file == nil:
		return nil, nil
	case s.file.IsLink():
		return []byte("link to " + s.file.Link + "\n"), nil
	}
	content, err = c.Open(*s.file)
	if err != nil || !s.blocksOnly {
		return plain.UTF8(content), err
	}
	var blocks []byte
	for _, block := range pin.Blocks(content) {
		blocks = fmt.Appendf(blocks, "<!-- pinned -->\n%s<!-- /pinned -->\n", content[block.Start:block.End])
	}
	return blocks, nil
}
