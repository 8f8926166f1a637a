package restore

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/aymanbagabas/go-udiff"
)

var errConflict = errors.New("it has been edited since, in the same lines; merge it by hand")

// merge undoes the change from good to damaged in a text that has since been
// edited into now. Lines that were only added never conflict.
func merge(good, damaged, now []byte) ([]byte, error) {
	if slices.ContainsFunc([][]byte{good, damaged, now}, func(text []byte) bool { return bytes.IndexByte(text, 0) >= 0 }) {
		return nil, errors.New("it has been changed since, and is not text")
	}
	if appended, ok := bytes.CutPrefix(now, damaged); ok {
		if !endsLine(damaged) && endsLine(good) {
			appended = bytes.TrimPrefix(bytes.TrimPrefix(appended, []byte("\r")), []byte("\n"))
		}
		if len(appended) > 0 && (endsLine(damaged) || !endsLine(good)) && appended[0] != '\n' && appended[0] != '\r' {
			good = ended(good)
		}
		return slices.Concat(good, appended), nil
	}
	base := string(ended(damaged))
	undo, edits := udiff.Lines(base, string(ended(good))), udiff.Lines(base, string(ended(now)))
	all := slices.Concat(undo, edits)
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

func endsLine(text []byte) bool { return len(text) == 0 || text[len(text)-1] == '\n' }

// ended returns text with a line end after its last line, of the kind that it uses.
func ended(text []byte) []byte {
	switch {
	case endsLine(text):
		return text
	case bytes.Contains(text, []byte("\r\n")):
		return slices.Concat(text, []byte("\r\n"))
	}
	return slices.Concat(text, []byte("\n"))
}
