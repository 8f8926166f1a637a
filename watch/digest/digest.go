// Package digest tells what the agents learnt, changed and forgot in a stretch of the log.
//
// It compares each file's two ends, so what came and went again is no news. Nor is text that only
// moved, within a file or a project, nor front matter, nor what a restore put back.
package digest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"sidecar/memory/secret"
	"sidecar/watch/lines"
	"sidecar/watch/roots"
	"sidecar/watch/text"
	"sidecar/watch/view"
)

// Digest has its credentials masked.
type Digest struct {
	Instructions []Item    // the new standing ones, the latest first; they are in their files' lists too
	Projects     []Project // the one that changed last comes first
}

// Project is what happened in one.
type Project struct {
	Name   string
	Notes  []Note   // the one that changed last comes first
	Others []string // the files that changed and are not prose, are rewritten by design, or could not be compared
	last   int64
}

// Note is what happened to one file of prose.
type Note struct {
	Name                    string
	Learnt, Changed, Forgot []Item
	isPin, isFeedback       bool
	last                    int64
	mayHoldSecret           bool // in a line that is to be told
	secrets                 secret.Known
}

// Item is a line.
type Item struct {
	lines.Line
	File string // as it is named now
	Was  string // what a changed line said before

	isOrder bool // by its wording
}

// Make sums up the edits of some names after one receipt, up to and with another.
func Make(v view.View, covers func(name string) bool, after, through int64) (d Digest) {
	reader := lines.NewReader(v)
	defer reader.Close()
	var notes []Note
	projects, byName := roots.NewProjects(v.Snapshot, v.Layout), map[string]*Project{}
	projectOf := func(name string, seq int64) *Project {
		own := projects.Of(name)
		byName[own] = cmp.Or(byName[own], &Project{Name: own})
		byName[own].last = max(byName[own].last, seq)
		return byName[own]
	}
	var changed []lines.Stretch
	var isProse []bool
	for _, stretch := range reader.Stretches(after, through) {
		name, last := stretch.Name(), stretch.Last()
		if v.Layout.PinsVersion(last) && !stretch.Before.Deleted && !v.Layout.PinsVersion(stretch.Before) {
			stretch.Before.Deleted = true // it was renamed into a pin, so all of it is an order now
		}
		if stretch.Before.Deleted == last.Deleted && (last.Deleted || last.SameContent(stretch.Before)) {
			continue
		}
		changed = append(changed, stretch)
		isProse = append(isProse, (v.Layout.PinsVersion(last) || text.IsNote(name)) && !v.IsVolatile(name))
	}
	compared := make([]Note, len(changed))
	reader.InParallel(len(changed), func(texts *lines.Reader, i int) {
		if isProse[i] {
			compared[i], isProse[i] = read(texts, changed[i])
		}
	})
	for i, stretch := range changed {
		if isProse[i] {
			notes = append(notes, compared[i]) // even if it is not asked about, since text may have moved to it or from it
		} else if name := stretch.Name(); covers(name) {
			p := projectOf(name, stretch.Last().Seq)
			p.Others = append(p.Others, name)
		}
	}
	dropMoved(notes, projects)
	slices.SortFunc(notes, func(a, b Note) int { return cmp.Compare(b.last, a.last) })
	for _, note := range notes {
		note.Learnt = slices.DeleteFunc(note.Learnt, func(item Item) bool { return item.By.Restore != 0 })
		if !covers(note.Name) || len(note.Learnt)+len(note.Forgot) == 0 {
			continue
		}
		note.pairChanges()
		if note.mayHoldSecret {
			note.mask()
		}
		d.Instructions = append(d.Instructions, note.instructions()...)
		p := projectOf(note.Name, note.last)
		p.Notes = append(p.Notes, note)
	}
	slices.SortStableFunc(d.Instructions, func(a, b Item) int { return cmp.Compare(b.By.Seq, a.By.Seq) })
	for p := range maps.Values(byName) {
		d.Projects = append(d.Projects, *p)
	}
	slices.SortFunc(d.Projects, func(a, b Project) int { return cmp.Compare(b.last, a.last) })
	return d
}

func read(reader *lines.Reader, stretch lines.Stretch) (_ Note, isProse bool) {
	name, last := stretch.Name(), stretch.Last()
	delta := reader.Compare(stretch)
	if delta.Unknown {
		return Note{}, false
	}
	delta.Came = slices.DeleteFunc(delta.Came, isNoNews(delta.Newer))
	delta.Went = slices.DeleteFunc(delta.Went, isNoNews(delta.Older))
	reader.Attribute(delta)
	note := Note{
		Name: name, Learnt: items(name, delta.Came), Forgot: items(name, delta.Went),
		isPin: reader.Layout.PinsVersion(last), isFeedback: isFeedback(delta.Newer), last: last.Seq,
	}
	mayHold := func(line lines.Line) bool { return secret.MayHold(line.Text) }
	note.mayHoldSecret = slices.ContainsFunc(delta.Came, mayHold) || slices.ContainsFunc(delta.Went, mayHold)
	if note.mayHoldSecret {
		note.secrets = secret.In(delta.Older, delta.Newer)
	}
	return note, true
}

// isNoNews returns a test for a note's stamps, and for lines with no word.
func isNoNews(note string) func(lines.Line) bool {
	body := text.BodyLine(note)
	return func(line lines.Line) bool {
		return line.Number < body && isStamp(line.Text) || text.Gist([]byte(line.Text)) == 0
	}
}

// isStamp tells a line of front matter such as a date or an id from one that says something, as a description does.
func isStamp(line string) bool {
	const shortestSentence = 3
	value := strings.Fields(line)[1:]
	words := slices.DeleteFunc(slices.Clone(value), func(field string) bool { return strings.ContainsAny(field, "0123456789") })
	return len(words) < shortestSentence || 2*len(words) <= len(value)
}

func items(name string, all []lines.Line) []Item {
	list := make([]Item, len(all))
	for i, line := range all {
		list[i] = Item{Line: line, File: name, isOrder: isOrder(line.Text)}
	}
	return list
}

// dropMoved takes out the lines that went from one place and came to another in its project, whatever
// their bullets or numbers. One that has become a pin's is a new standing instruction all the same.
func dropMoved(notes []Note, projects roots.Projects) {
	type places struct{ came, went, wentFromPin bool }
	seen := map[[2]string]*places{}
	placesIn := func(note *Note) func(Item) *places {
		project := projects.Of(note.Name)
		return func(item Item) *places {
			key := [2]string{project, item.bare()}
			seen[key] = cmp.Or(seen[key], &places{})
			return seen[key]
		}
	}
	for _, note := range notes {
		of := placesIn(&note)
		for _, item := range note.Learnt {
			of(item).came = true
		}
		for _, item := range note.Forgot {
			p := of(item)
			p.went, p.wentFromPin = true, p.wentFromPin || note.isPin
		}
	}
	for i := range notes {
		note := &notes[i]
		of := placesIn(note)
		note.Learnt = slices.DeleteFunc(note.Learnt, func(item Item) bool { return of(item).went && (!note.isPin || of(item).wentFromPin) })
		note.Forgot = slices.DeleteFunc(note.Forgot, func(item Item) bool { return of(item).came })
	}
}

func (item Item) bare() string {
	marker, rest, _ := strings.Cut(item.Text, " ")
	if slices.Contains([]string{"", "-", "*", "+", ".", ")"}, strings.TrimLeft(marker, "#0123456789")) && strings.Trim(marker, "0123456789") != "" {
		return strings.TrimSpace(rest)
	}
	return item.Text
}

// pairChanges finds the lines that are others reworded. Each is compared with the few that stood nearest to its place.
func (n *Note) pairChanges() {
	const reach = 8
	old := make([]text.Set, len(n.Forgot))
	for i, item := range n.Forgot {
		old[i] = text.Vocabulary(item.Text)
	}
	var learnt []Item
	next := 0 // the old line after the last that was paired
	for _, item := range n.Learnt {
		best, bestShare := -1, 0.5
		if len(old) > 0 {
			words := text.Vocabulary(item.Text)
			level, _ := slices.BinarySearchFunc(n.Forgot, item.Number, func(other Item, number int) int { return other.Number - number })
			for _, middle := range slices.Compact([]int{next, level}) {
				for i := max(middle-reach, 0); i < min(middle+reach, len(old)); i++ {
					if share := words.Likeness(old[i]); share > bestShare {
						best, bestShare = i, share
					}
				}
			}
		}
		if best < 0 {
			learnt = append(learnt, item)
			continue
		}
		item.Was, old[best], n.Forgot[best].Text, next = n.Forgot[best].Text, nil, "", best+1
		n.Changed = append(n.Changed, item)
	}
	n.Learnt = learnt
	n.Forgot = slices.DeleteFunc(n.Forgot, func(item Item) bool { return item.Text == "" })
}

func (n *Note) mask() {
	for _, list := range [][]Item{n.Learnt, n.Changed, n.Forgot} {
		for i, item := range list {
			list[i].Text, list[i].Was = n.secrets.Mask(item.Text), n.secrets.Mask(item.Was)
		}
	}
}
