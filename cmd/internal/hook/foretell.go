package hook

import (
	"os"
	"slices"

	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/hookwire"
	"sidecar/memory/pin"
	"sidecar/memory/shell"
)

// fate is what a call leaves at a path. The zero value says that this cannot be told.
type fate struct {
	content  []byte
	known    bool
	removals []engine.Removal

	isPartial   bool // it lacks some text that could not be read, or that a program appends
	isClobbered bool // by another watched note
}

// present returns what a real path holds before the call. Each file is read once.
func (t *turn) present(path string) fate {
	if _, isRead := t.files[path]; !isRead {
		content, err := t.disk.read(path, hookwire.MaxInput)
		t.files[path] = fate{content: content, known: true, isPartial: err != nil && t.disk.exists(path)}
	}
	return t.files[path]
}

// foretell follows the call's writes in order, and returns the fate of each real path that they reach.
// Only the paths that are wanted are read.
func (t *turn) foretell(isWanted func(path string) bool) map[string]fate {
	fates := map[string]fate{}
	at := func(path string) fate {
		if f, written := fates[path]; written {
			return f
		}
		return t.present(path)
	}
	for _, w := range t.writes {
		var next fate
		switch {
		case w.Effect == shell.Removes:
			next.removals = fates[w.Path].removals
			next.removals = append(next.removals, engine.Removal{Path: w.Path, Tree: w.Tree, Named: w.Named})
		case w.Effect == shell.Moves:
			continue
		case w.Effect == shell.Replaces:
			next = fate{content: []byte(w.Text), known: true}
		case !isWanted(w.Path):
		case w.Effect == shell.Truncates:
			next.known = pin.IsMarkdown(w.Path) // anything else may be output that is made afresh each time
		case w.Effect == shell.Copies && w.Sources[0] == os.DevNull:
			next.known = true
		case w.Effect == shell.Copies:
			source := t.disk.resolve(w.Sources[0])
			_, isWritten := fates[source]
			if isWritten || t.disk.exists(source) {
				next = at(source)
				next.isClobbered = !isWritten && t.isWatched(source) && pin.IsMarkdown(source)
			}
		default:
			next = w.applyTo(at(w.Path))
		}
		fates[w.Path] = next
	}
	return fates
}

func (w write) applyTo(before fate) fate {
	after := fate{isPartial: before.isPartial}
	switch {
	case !before.known && before.removals == nil:
	case w.edit != nil:
		after.content, after.known = applyEdit(*w.edit, before.content)
	case w.Change != nil:
		after.content, after.known = w.Change.Apply(before.content)
	case w.Append:
		after = fate{content: slices.Concat(before.content, []byte(w.Text)), known: true, isPartial: before.isPartial || w.Text == ""}
	}
	return after
}

// outcome is a file's fate for the guards, which trust only edits and appends: all else that a shell writes is known only roughly.
func (t *turn) outcome(path string) (content []byte, appended, known bool) {
	for _, w := range t.writes {
		if w.touches(path) && (w.Path != path || w.edit == nil && w.Change == nil && !w.Append) {
			return nil, false, false
		}
		appended = appended || w.Append && w.Path == path
	}
	f, written := t.foretell(func(other string) bool { return other == path })[path]
	if !written {
		f = t.present(path)
	}
	return f.content, appended, f.known
}
