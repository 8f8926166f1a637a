package query

import (
	"fmt"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/exit"
	"sidecar/watch/finding"
	"sidecar/watch/hint"
	"sidecar/watch/view"
)

// Hint is new text that deserves a look. It has none of the text.
type Hint struct {
	Name   event.Text       `json:"name"`
	Line   int              `json:"line"`
	Kind   history.HintKind `json:"kind"`
	Seq    *int64           `json:"seq"`              // null until it is recorded, and for settings, which never are
	Detail event.Text       `json:"detail,omitempty"` // the rule, the program, the hook's event or the server's name
	Path   event.Text       `json:"path,omitempty"`   // of a file of settings
}

// NewHint returns a finding of that kind as JSON has it.
func NewHint(f finding.Finding) Hint {
	h := Hint{Name: f.Names[0], Line: f.Hint.Line, Kind: f.Hint.Kind, Detail: event.Text(f.Hint.Detail), Path: f.Path}
	if f.Hint.Seq != 0 {
		h.Seq = &f.Hint.Seq
	}
	return h
}

// HintsAbout returns the hints of some files and folders, each of which must have one, or with none all of them.
func HintsAbout(v view.View, args []Arg) (chosen finding.List, _ error) {
	open := hint.Open(v)
	if len(args) == 0 {
		return open, nil
	}
	isChosen := make([]bool, len(open))
	for _, arg := range args {
		names, found := history.NamesOf(withMemories(v.Snapshot, slices.Concat(arg.meanings(v.Snapshot)...))...), false
		for i, f := range open {
			if names.Covers(string(f.Names[0])) || f.Path != "" && withinAny(string(f.Path), arg.Paths) {
				isChosen[i], found = true, true
			}
		}
		if _, unknown := arg.resolve(v.Snapshot, false); !found && unknown != nil {
			return nil, exit.Usagef("%q is neither an incident's id, which is a number, nor a name that has a hint", arg.Text)
		}
		if !found {
			return nil, fmt.Errorf("%s has no hint", arg.Text)
		}
	}
	for i, f := range open {
		if isChosen[i] {
			chosen = append(chosen, f)
		}
	}
	return chosen, nil
}
