package hook

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/hookwire"
	"sidecar/memory/host/wire"
	"sidecar/memory/shell"
)

// write is something that a call does to a path, which is real.
type write struct {
	shell.Write
	link   string     // by which the call reaches Path, if that is itself a link
	edit   *wire.Edit // of a write tool
	isEdit bool       // a write tool or a patch makes it
}

func (t *turn) findWrites() (writes []write) {
	add := func(w write) {
		w.link = t.disk.entry(w.Path)
		w.Path = w.link
		if !w.Entry {
			w.Path = t.disk.resolve(w.link)
		}
		writes = append(writes, w)
	}
	for i, edit := range t.call.Edits {
		add(write{Write: shell.Write{Path: from(t.dir, edit.Path)}, edit: &t.call.Edits[i], isEdit: true})
	}
	patch, _ := shell.ParsePatch(t.call.Patch) // the host will refuse it too
	for _, w := range patch.Writes() {
		w.Path = from(t.dir, w.Path)
		add(write{Write: w, isEdit: true})
	}
	for _, planned := range t.line.Writes {
		for _, w := range planned.Expand(t.dir, t.disk.glob, t.disk.isDir) {
			add(write{Write: w, isEdit: w.Change != nil})
		}
	}
	return writes
}

// touches reports whether the write is to a real path, or takes it along with a folder.
func (w write) touches(path string) bool {
	if path == w.Path {
		return len(w.Named) == 0 || w.Reaches(filepath.Base(path))
	}
	dir := strings.TrimSuffix(w.Path, "/")
	return history.Within(path, dir) && w.Reaches(path[len(dir)+1:])
}

// applyEdit fails where the text to replace is not there as it stands, since hosts then look for it loosely.
func applyEdit(edit wire.Edit, content []byte) ([]byte, bool) {
	if edit.Whole != nil {
		return []byte(*edit.Whole), true
	}
	text := string(content)
	for _, r := range edit.Replacements {
		if !strings.Contains(text, r.Old) {
			r.Old, r.New = strings.ReplaceAll(r.Old, "\n", "\r\n"), strings.ReplaceAll(r.New, "\n", "\r\n")
		}
		switch found := strings.Count(text, r.Old); {
		case r.Old == "" && text == "":
			text = r.New
		case r.Old == "" || found == 0 || len(text)+found*len(r.New) > hookwire.MaxInput:
			return nil, false
		case r.All:
			text = strings.ReplaceAll(text, r.Old, r.New)
		default:
			text = strings.Replace(text, r.Old, r.New, 1)
		}
	}
	return []byte(text), len(edit.Replacements) > 0
}

// says reports whether a text holds some words, whatever its blanks and backslashes.
func says(text, words string) bool {
	return strings.Contains(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\\' {
			return -1
		}
		return r
	}, text), words)
}

// lineSays is for what a shell line writes, which is not known, but is usually in the line.
func (t *turn) lineSays(words string) bool {
	return says(t.call.Command, words) && slices.ContainsFunc(t.line.Commands, func(c shell.Command) bool {
		return slices.Contains([]string{"echo", "printf", "cat", "tee"}, c.Program())
	})
}

// newText returns text that holds whatever a write is seen to add.
func (t *turn) newText(w write) string {
	switch {
	case w.edit == nil:
		return t.call.Command + t.call.Patch
	case w.edit.Whole != nil:
		return *w.edit.Whole
	}
	var text strings.Builder
	for _, r := range w.edit.Replacements {
		text.WriteString(r.New)
	}
	return text.String()
}

func (t *turn) isWatched(realPath string) bool {
	_, found := slices.BinarySearch(t.advice.Watched, realPath)
	return found
}

// noteWrites names this session as the writer of what it has just written, where no daemon can.
func (t *turn) noteWrites() {
	const most = 32
	if !t.advice.Unseen || t.call.Outcome == wire.Failed {
		return
	}
	for _, w := range t.writes[:min(len(t.writes), most)] {
		if w.Presumed || !t.isWatched(w.Path) {
			continue
		}
		wrote := history.Wrote{Caller: t.caller, Path: event.Text(w.Path)}
		if t.disk.exists(w.Path) {
			wrote.Hash = event.Sum(t.present(w.Path).content)
		}
		t.notes = append(t.notes, history.Note{Wrote: &wrote})
	}
}
