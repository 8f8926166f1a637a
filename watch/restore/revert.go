package restore

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/plain"
	"sidecar/memory/secret"
	"sidecar/watch/moves"
	"sidecar/watch/text"
)

// revert plans to take back one edit, in the file that it was made to, whatever that is called now.
func (p requestPlanner) revert(seq int64) error {
	if _, err := p.Resolve(history.Point{Seq: seq}); err != nil {
		return err
	}
	edit, isEdit := p.Edit(seq)
	if !isEdit {
		return fmt.Errorf("receipt %d is no edit of a file: revert takes one that log shows as created, updated, deleted or restored", seq)
	}
	finder := moves.NewFinder(p.View)
	made := edit.File
	if arrival, moved := finder.To(made); moved {
		made = arrival
	}
	if source, moved := finder.From(made); moved {
		p.moveBack(source, made, finder.Latest(made))
		return nil
	}
	before, existed := p.At(seq - 1).File(made.Name())
	before.Deleted = !existed
	now := finder.Latest(made)
	if made.Deleted {
		now, _ = p.Ever().File(made.Name())
	}
	p.takeBack(now.Name(), before, made, now)
	p.quoteLines(now)
	return nil
}

// quoteLines tells the step that replaces a version which lines go and come, if both sides are text that can be read.
func (p requestPlanner) quoteLines(now history.File) {
	const longest = 1 << 20 // since all of both is searched for credentials
	step, planned := p.steps[now.Name()]
	if !planned || step.Refusal != "" || max(now.Size, step.To.Size) > longest {
		return
	}
	present, presentErr := p.read(now)
	future, futureErr := step.bytes(p.Past)
	if presentErr != nil || futureErr != nil || text.IsBinary(present) || text.IsBinary(future) {
		return
	}
	present, future = plain.Text(present), plain.Text(future)
	known := secret.In(string(present), string(future))
	quote := func(lines [][]byte) (quoted []string) {
		for _, line := range lines {
			quoted = append(quoted, known.Mask(strings.TrimSpace(string(line))))
		}
		return quoted
	}
	step.Goes, step.Comes = quote(text.Lacking(present, future)), quote(text.Lacking(future, present))
	p.steps[now.Name()] = step
}

// takeBack plans to give a name what is there now, less the change from one version to the next.
func (p requestPlanner) takeBack(name string, before, made, now history.File) {
	switch untouched := now.Deleted == made.Deleted && (now.Deleted || now.SameContent(made)); {
	case untouched && before.Deleted:
		now.Deleted = true
		p.version(name, now)
	case untouched:
		if !before.IsLink() && !now.IsLink() {
			before.Mode = now.Mode
		}
		p.version(name, before)
	case now.Deleted && before.Deleted:
		p.leave(name)
	case now.Deleted:
		p.refuse(name, errors.New("it has been deleted since; restore it first"))
	case isDatabase(p.View, Step{To: made, Now: &now}):
		p.refuse(name, fmt.Errorf("the database has been written since; restore it with --at %d all the same", made.Seq-1))
	default:
		p.combine(now, func(c [][]byte) ([]byte, error) { return withoutChange(c[0], c[1], c[2]) }, before, made, now)
	}
}

// moveBack plans to give a file its earlier name again, with the edits that came later.
func (p requestPlanner) moveBack(source, arrival, now history.File) {
	name := source.Name()
	_, taken := p.Current().File(name)
	switch {
	case taken && now.Name() == name:
		p.leave(name)
		return
	case taken:
		p.refuse(name, errors.New("another file has that name now"))
		return
	case now.Deleted:
		p.refuse(now.Name(), errors.New("it has been deleted since; restore it first"))
		return
	}
	removal := Step{Name: now.Name(), To: now, Needs: name}
	removal.To.Deleted = true
	now.Ref.ID = event.Text(name)
	if source.SameContent(arrival) {
		p.version(name, now)
	} else {
		p.takeBack(name, source, arrival, now)
	}
	p.add(removal)
}

// withoutChange is [merge] for a change that is unwanted. What it added goes even if it has been moved
// since, front matter that has been stamped again stays, and the file keeps its present encoding.
func withoutChange(before, made, now []byte) ([]byte, error) {
	if text.IsBinary(before) || text.IsBinary(made) || text.IsBinary(now) || !text.CanJoin(before, now) {
		return nil, errors.New("it has been changed since, and is not text in the same encoding")
	}
	mark, nowText := plain.CutBOM(plain.UTF8(now))
	like := func(saved []byte) []byte {
		return bytes.ReplaceAll(plain.Text(saved), []byte("\n"), []byte(lineEndOf(nowText)))
	}
	_, beforeText := plain.CutBOM(plain.UTF8(before))
	_, madeText := plain.CutBOM(plain.UTF8(made))
	if lineEndOf(madeText) != lineEndOf(nowText) {
		beforeText, madeText = like(before), like(made)
	}
	beforeMatter, beforeBody := cutMatter(beforeText)
	madeMatter, madeBody := cutMatter(madeText)
	nowMatter, nowBody := cutMatter(nowText)
	matter, err := mergeLines(beforeMatter, madeMatter, nowMatter)
	if err != nil || len(beforeMatter) == 0 {
		matter = nowMatter
	}
	if isRunOn(beforeBody, madeBody, nowBody) {
		return nil, errConflict
	}
	body, err := mergeLines(beforeBody, madeBody, nowBody)
	if errors.Is(err, errConflict) && isOnlyAdded(beforeBody, madeBody, nowBody) {
		body, err = nowBody, nil
	}
	if err != nil {
		return nil, err
	}
	return plain.SavedLike(now, slices.Concat(mark, matter, dropAdded(body, beforeBody, madeBody, nowBody))), nil
}

// isRunOn reports whether a change left its last line unfinished, and an append has gone on with that line.
func isRunOn(before, made, now []byte) bool {
	appended, isAppend := bytes.CutPrefix(now, made)
	lastLine := made[bytes.LastIndexByte(made, '\n')+1:]
	return isAppend && bytes.IndexAny(appended, "\r\n") != 0 && len(appended) > 0 && !bytes.HasSuffix(bytes.TrimRight(before, "\r\n"), lastLine)
}

// cutMatter parts a note after its front matter, and loses no byte.
func cutMatter(note []byte) (matter, body []byte) {
	_, body, _ = text.SplitFrontMatter(note)
	return note[:len(note)-len(body)], body
}

// isOnlyAdded reports whether a change took no line out, and none that it added has been reworded since.
func isOnlyAdded(before, made, now []byte) bool {
	const mostCompared = 1 << 16
	gone, came := text.Lacking(slices.Concat(text.Lacking(made, before)...), now), text.Lacking(now, made)
	if len(text.Lacking(before, made)) > 0 || len(gone)*len(came) > mostCompared {
		return false
	}
	return !slices.ContainsFunc(gone, func(line []byte) bool {
		words := text.Vocabulary(string(line))
		return slices.ContainsFunc(came, func(other []byte) bool { return words.Likeness(text.Vocabulary(string(other))) > 0.5 })
	})
}

// dropAdded takes out of a merged text the lines that a change added, and that the merge has left.
func dropAdded(merged, before, made, now []byte) (kept []byte) {
	added := text.Lines(made).Minus(text.Lines(before))
	left := map[text.Line]int{} // how many of each are still to go
	for _, part := range []struct {
		text []byte
		sign int
	}{{made, 1}, {merged, 1}, {now, -1}} {
		for line := range text.NonBlank(part.text) {
			left[text.LineOf(line)] += part.sign
		}
	}
	for line := range bytes.Lines(merged) {
		id := text.LineOf(line)
		if left[id] > 0 && added.Has(id) {
			left[id]--
		} else {
			kept = append(kept, line...)
		}
	}
	return kept
}
