package loss

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"time"

	"sidecar/chain/history"
	"sidecar/memory/git"
	"sidecar/watch/alarm"
	"sidecar/watch/text"
)

// gitTime is how long one checkout may take. After that its changes are judged as anyone's.
const gitTime = 10 * time.Second

// keeper tells what git has done to some files, and what it still has of them.
type keeper struct {
	judge
	readers git.Readers
	recent  func() []history.Incident // read once, if at all
	kept    []text.Line               // what git took out of files which may have lost other text too
}

// mayBeGits reports whether a file is in a checkout, or was.
func (k *keeper) mayBeGits(name string) bool {
	path := k.RealPath(name)
	_, wasCloned := k.CloneAround(path)
	return wasCloned || k.readers.For(path) != nil
}

// sinceGit returns a file's versions from the last that git checked out, provided that git has what went before.
func (k *keeper) sinceGit(versions []history.File) []history.File {
	last := len(versions) - 1
	if last < 1 {
		return versions
	}
	if k.wentWithClone(versions[last-1], versions[last]) {
		return versions[last:]
	}
	f, inGit := k.track(versions[0].Name())
	if !inGit {
		return versions
	}
	versions = f.sinceConflict(versions)
	for i := len(versions) - 1; i > 0; i-- {
		sources, isCheckout := f.checkout(versions[i-1], versions[i])
		if isCheckout && !f.losesLines(versions[:i], versions[i], sources) && f.repo.Err() == nil {
			return versions[i:]
		}
	}
	kept := f.takenOut(versions)
	if f.repo.Err() == nil {
		k.kept = append(k.kept, kept...)
	}
	return versions
}

// sinceConflict leaves out the versions that have git's conflict markers. It begins
// at the one that resolves them, unless that or an earlier save has cut much of the file.
func (f tracked) sinceConflict(versions []history.File) []history.File {
	var sound []history.File
	for i, version := range versions {
		if !hasConflict(f.contentOf(version)) {
			sound = append(sound, version)
			continue
		}
		next := versions[min(i+1, len(versions)-1)]
		if !slices.ContainsFunc(sound, func(earlier history.File) bool { return earlier.Size > 2*next.Size }) {
			sound = nil
		}
	}
	if len(sound) == 0 {
		return versions[len(versions)-1:]
	}
	return sound
}

func hasConflict(content []byte) bool {
	begins := bytes.HasPrefix(content, []byte("<<<<<<< ")) || bytes.Contains(content, []byte("\n<<<<<<< "))
	return begins && bytes.Contains(content, []byte("\n>>>>>>> "))
}

// takenOut returns the lines of some versions that are not checked out now, but that git keeps. So an edit may follow git's work unseen.
// A line that one version has lost for good stays lost, though a checkout put it in a later one.
func (f tracked) takenOut(versions []history.File) text.Set {
	var kept, lost []text.Line
	checkedOut := f.linesAt("HEAD")
	for _, version := range versions[:len(versions)-1] {
		gone := f.linesOf(version).Minus(checkedOut)
		inGit := f.keptIn(f.repo.Recent(), version, gone)
		kept = append(kept, inGit...)
		lost = append(lost, gone.Minus(inGit)...)
	}
	return text.NewSet(kept).Minus(text.NewSet(lost))
}

// discarded is [alarm.Case.Discarded]. It is for notes alone, since to throw away a change to code is everyday work.
func (k *keeper) discarded(before, after history.File) bool {
	name := after.Name()
	if !text.IsNote(name) {
		return false
	}
	if clone, noted := k.CloneAround(k.RealPath(name)); noted && after.Deleted && !git.IsCheckout(string(clone.Path)) {
		return !k.wentWithClone(before, after)
	}
	f, inGit := k.track(name)
	if !inGit || !f.isAt("HEAD", after) {
		return false
	}
	lines := alarm.Units(f.contentOf(before)).Minus(alarm.Units(f.contentOf(after))) // the judgement has the memo
	gone := f.lessWhatIsIn(f.repo.Recent(), lines)
	// Nothing says that git deleted a file of which it never knew.
	wasGits := !after.Deleted || len(gone) < len(lines) || f.repo.Has(f.contentOf(before))
	return wasGits && len(gone) >= k.Settings.Loss.FileLines && !f.wasCommittedSince(before, after) && f.repo.Err() == nil
}

// wentWithClone reports whether a version was deleted with all of a checkout, and can be had again.
func (k *keeper) wentWithClone(version, deletion history.File) bool {
	if !deletion.Deleted {
		return false
	}
	clone, noted := k.CloneAround(k.RealPath(version.Name()))
	if !noted {
		return k.wentWithBriefWorkTree(version, deletion)
	}
	if !k.isDoomed(string(clone.Path)) && git.IsCheckout(string(clone.Path)) {
		return false
	}
	if clone.Had(version) {
		return true
	}
	content, readable := k.AsInGit(version)
	return readable && k.readers.Has(string(clone.Main), content)
}

// wentWithBriefWorkTree is for one that came and went too quickly to be noted. It shows
// as a folder that is gone, whose file was where some branch of the checkout round it has it.
func (k *keeper) wentWithBriefWorkTree(version, deletion history.File) bool {
	if !deletion.At.IsZero() && deletion.At.Sub(version.At) > Grace {
		return false
	}
	f, inGit := k.track(version.Name())
	if !inGit {
		return false
	}
	rel := f.rel
	for folder := path.Dir(rel); folder != "." && f.repo.Lacks(folder); folder = path.Dir(folder) {
		f.rel = strings.TrimPrefix(rel, folder+"/")
		if slices.ContainsFunc(f.repo.Branches(), func(tip string) bool { return f.isAt(tip, version) }) {
			return true
		}
	}
	return false
}

// tracked is one file in a checkout.
type tracked struct {
	*keeper
	repo *git.Reader
	rel  string
}

func (k *keeper) track(name string) (tracked, bool) {
	file := k.RealPath(name)
	repo := k.readers.For(file)
	if repo == nil {
		return tracked{}, false
	}
	return tracked{k, repo, repo.Rel(file)}, repo.Err() == nil
}

func (f tracked) contentOf(version history.File) []byte {
	if version.Deleted {
		return nil
	}
	content, _ := f.AsInGit(version)
	return content
}

func (f tracked) linesOf(version history.File) text.Set { return f.Texts.Units(version, f.Read) }

func (f tracked) linesAt(commit string) text.Set {
	return alarm.Units(f.repo.At(commit, f.rel).Content)
}

func (f tracked) isAt(commit string, version history.File) bool {
	return f.repo.At(commit, f.rel).Is(f.contentOf(version), !version.Deleted)
}

// checkout reports whether git can have turned one version into the next, and returns the commits in which it would keep the first.
func (f tracked) checkout(before, after history.File) (sources []string, ok bool) {
	moves, tips := f.repo.Moves(), f.repo.Tips()
	if len(tips) > 1 && f.isAt(tips[1], after) && !f.isAt(tips[0], after) { // a merge is under way
		return tips, true
	}
	at := 0
	if latest, _ := f.Latest(after.Name()); latest.Seq != after.Seq && len(tips) > 0 && !f.isAt(tips[0], after) {
		// HEAD has moved on since. It must have come here after it last had the earlier version.
		at = f.firstMoveWith(after)
		if at < 0 || f.firstMoveWith(before) < at {
			return nil, false
		}
	} else if len(moves) == 0 || !f.isAt(moves[0].ID, after) {
		return nil, false
	}
	for at+1 < len(moves) && f.repo.BlobID(moves[at+1].ID, f.rel) == f.repo.BlobID(moves[at].ID, f.rel) {
		at++
	}
	sources = f.repo.Stashed()
	if !moves[at].Wrote {
		for _, move := range moves[at+1:] {
			sources = append(sources, move.ID)
		}
	}
	return sources, len(sources) > 0
}

func (f tracked) firstMoveWith(version history.File) int {
	tried := history.Names{}
	for i, move := range f.repo.Moves() {
		id := f.repo.BlobID(move.ID, f.rel)
		if !tried[id] && f.isAt(move.ID, version) {
			return i
		}
		tried[id] = true
	}
	return -1
}

// losesLines reports whether more than a few lines of some versions are gone for good in a checkout: never committed, or taken out here.
func (f tracked) losesLines(versions []history.File, checkout history.File, sources []string) bool {
	stays := f.linesOf(checkout)
	return slices.ContainsFunc(versions, func(version history.File) bool {
		lines := f.linesOf(version)
		gone := lines.Minus(stays)
		unkept := len(gone) - len(f.keptIn(sources, version, gone))
		return unkept >= f.Settings.Loss.FileLines || unkept > 0 && 2*unkept >= len(lines)
	})
}

// keptIn returns those of a version's lines that some commits have, and that no commit made here has removed since.
func (f tracked) keptIn(commits []string, version history.File, lines text.Set) text.Set {
	if len(lines) == 0 {
		return nil
	}
	committed := lines.Minus(f.lessWhatIsIn(commits, lines))
	return committed.Minus(f.takenOutSince(version))
}

func (f tracked) lessWhatIsIn(commits []string, lines text.Set) text.Set {
	for content := range f.repo.Contents(commits, f.rel) {
		lines = lines.Minus(alarm.Units(content))
		if len(lines) == 0 {
			break
		}
	}
	return lines
}

// editsSince returns the commits that have been made here since a version was written, and that change its file.
func (f tracked) editsSince(version history.File) []git.Commit {
	written := version.ModTime
	if earliest := version.At.Add(-time.Minute); written.Before(earliest) || written.After(version.At) {
		written = earliest // a file's time can be set to anything
	}
	return slices.DeleteFunc(f.repo.Written(""), func(c git.Commit) bool {
		return c.Made.Before(written) || len(c.Parents) == 0 || f.repo.BlobID(c.ID, f.rel) == f.repo.BlobID(c.Parents[0], f.rel)
	})
}

// takenOutSince returns the lines that those commits have removed. To commit a loss, push it and pull it makes it no less of one.
func (f tracked) takenOutSince(version history.File) text.Set {
	var lines []text.Line
	for _, c := range f.editsSince(f.beforeReturn(version)) {
		lines = append(lines, f.linesAt(c.Parents[0]).Minus(f.linesAt(c.ID))...)
	}
	return text.NewSet(lines)
}

// beforeReturn returns the version that a file had before its last loss, if this one merely brought that back.
// The owner has then not accepted the loss, so a commit that holds it still counts.
func (k *keeper) beforeReturn(version history.File) history.File {
	for _, incident := range k.recent() {
		i := slices.IndexFunc(incident.Loss.Files, func(lost history.LostFile) bool { return string(lost.Name) == version.Name() })
		if i < 0 {
			continue
		}
		before, _ := k.Version(version.Name(), incident.Loss.Files[i].Before)
		isUnaccepted := incident.Outcome == "" || incident.Outcome == history.Restored
		if isUnaccepted && before.Seq < version.Seq && before.SameContent(version) {
			return before
		}
		break
	}
	return version
}

// recentIncidents returns the last few, the latest first.
func (j judge) recentIncidents() (incidents []history.Incident) {
	const most = 32
	for id := j.NextIncident() - 1; id > 0 && len(incidents) < most; id-- {
		incident, _ := j.Incident(id)
		incidents = append(incidents, incident)
	}
	return incidents
}

// wasCommittedSince reports whether a version was itself made here, and committed, after another.
func (f tracked) wasCommittedSince(before, after history.File) bool {
	return slices.ContainsFunc(f.editsSince(before), func(c git.Commit) bool { return f.isAt(c.ID, after) })
}
