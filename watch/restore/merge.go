package restore

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"sidecar/memory/plain"
	"sidecar/watch/text"

	"github.com/aymanbagabas/go-udiff"
)

var errConflict = errors.New("it has been edited since, in the same lines; merge it by hand")

// merge undoes the change from good to damaged in a text that has since been
// edited into now. Lines that were only added never conflict.
func merge(good, damaged, now []byte) ([]byte, error) {
	if text.IsBinary(damaged) || !text.CanJoin(good, now) {
		return nil, errors.New("it has been changed since, and is not text in the same encoding")
	}
	merged, err := mergeLines(plain.UTF8(good), plain.UTF8(damaged), plain.UTF8(now))
	if err != nil {
		return nil, err
	}
	return plain.SavedLike(good, merged), nil
}

func mergeLines(good, damaged, now []byte) ([]byte, error) {
	lineEnd := []byte("\n")
	if bytes.Contains(good, []byte("\r\n")) || bytes.Contains(damaged, []byte("\r\n")) || bytes.Contains(now, []byte("\r\n")) {
		lineEnd = []byte("\r\n")
	}
	if appended, ok := bytes.CutPrefix(now, damaged); ok {
		if !endsLine(damaged) {
			// The append brought its own line end, or else ran on from the last line.
			rest := bytes.TrimPrefix(bytes.TrimPrefix(appended, []byte("\r")), []byte("\n"))
			if lastLine := damaged[bytes.LastIndexByte(damaged, '\n')+1:]; len(rest) == len(appended) {
				if trimmed := bytes.TrimRight(good, "\r\n"); bytes.HasSuffix(trimmed, lastLine) && len(appended) > 0 {
					return slices.Concat(trimmed, appended), nil
				}
			} else if !endsLine(good) {
				return slices.Concat(good, appended), nil
			}
			appended = rest
		}
		if len(appended) > 0 {
			good = endedWith(good, lineEnd)
		}
		return slices.Concat(good, appended), nil
	}
	base := string(endedWith(damaged, lineEnd))
	undo, later := text.Edits(base, string(endedWith(good, lineEnd))), text.Edits(base, string(endedWith(now, lineEnd)))
	dropRestored(undo, later)
	all := slices.Concat(undo, later)
	slices.SortStableFunc(all, func(a, b udiff.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var merged []byte
	done := 0
	for _, edit := range slices.Compact(all) {
		if edit.Start < done && edit.End > edit.Start {
			return nil, errConflict
		}
		if edit.Start > done {
			merged = append(merged, base[done:edit.Start]...)
		}
		merged, done = append(merged, edit.New...), max(done, edit.End)
	}
	return append(merged, base[done:]...), nil
}

// dropRestored takes out of the later insertions the lines that the undo puts back in the same place.
func dropRestored(undo, later []udiff.Edit) {
	restored := map[int]string{}
	for _, edit := range undo {
		restored[edit.Start] += edit.New
		if edit.End > edit.Start {
			restored[edit.End] += edit.New
		}
	}
	for i, edit := range later {
		if back := restored[edit.Start]; edit.Start == edit.End && back != "" {
			if fresh := text.Lacking([]byte(edit.New), []byte(back)); len(fresh) < len(text.Lacking([]byte(edit.New), nil)) {
				later[i].New = string(slices.Concat(fresh...))
			}
		}
	}
}

func endedWith(text, lineEnd []byte) []byte {
	if endsLine(text) {
		return text
	}
	return slices.Concat(text, lineEnd)
}

func endsLine(text []byte) bool { return len(text) == 0 || text[len(text)-1] == '\n' }

// ended returns text with a line end after its last line, of the kind that it uses.
func ended(text []byte) []byte {
	if bytes.Contains(text, []byte("\r\n")) {
		return endedWith(text, []byte("\r\n"))
	}
	return endedWith(text, []byte("\n"))
}
