package vouch

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/git"
	"sidecar/memory/plain"
	"sidecar/watch/pins"
	"sidecar/watch/roots"
	"sidecar/watch/text"
)

// inquiry is about one pin in a checkout.
type inquiry struct {
	judge
	repo    *git.Reader
	pin     pins.Pin
	rel     string
	content []byte
	exists  bool
	since   time.Time        // when its root was first recorded
	rulings []history.Ruling // on this file in all the repository's work trees, the latest first
}

func (j judge) askGit(p pins.Pin, root *roots.Root) (basis history.Basis, origin history.Origin) {
	repo := j.readers.For(p.Path)
	if repo == nil {
		return "", origin
	}
	q := inquiry{judge: j, repo: repo, pin: p, rel: repo.Rel(p.Path), since: watchedSince(j.View, root)}
	if file, exists := j.File(p.Name); exists {
		q.content, q.exists = q.AsInGit(file)
		if !q.exists {
			return "", origin
		}
	}
	q.rulings = q.inWorkTrees(j.Rulings(path.Base(q.rel)))
	basis = q.asInAnotherWorkTree()
	if basis == "" && !q.isChosen(root) {
		basis, origin = q.follow()
	}
	if repo.Err() != nil {
		return "", history.Origin{}
	}
	return basis, origin
}

// isChosen reports whether the owner chose the pin, or a block of it that has changed.
func (q inquiry) isChosen(root *roots.Root) bool {
	var kept []event.Digest
	if q.pin.Now != nil {
		kept = q.pin.Now.Blocks
	}
	isLost := func(block event.Digest) bool { return !slices.Contains(kept, block) }
	if was := q.pin.Was(); was != nil && slices.ContainsFunc(was.Blocks, isLost) {
		return true
	}
	return root.RestorePins || !q.pin.IsWhole() || pins.ProtectionOf(q.View, q.pin.Path) == pins.PinnedByChoice
}

// inWorkTrees keeps the rulings on this file, and those on the same file in other work trees,
// present or removed. What was merely found in one that was added later counts for nothing.
func (q inquiry) inWorkTrees(rulings []history.Ruling) []history.Ruling {
	return slices.DeleteFunc(rulings, func(r history.Ruling) bool {
		top, isSame := strings.CutSuffix(string(r.Path), "/"+q.rel)
		if top == q.repo.Top {
			return false
		}
		if !isSame || r.Basis == history.ByFirstRecord && r.At.After(q.since) {
			return true
		}
		if other, _ := git.Find(top); other.Top == top {
			return other.Common != q.repo.Common
		}
		removed, _ := q.CloneAround(string(r.Path))
		return string(removed.Path) != top || string(removed.Main) != git.MainCheckout(q.repo.Top)
	})
}

// approved returns the latest approval of some bytes, or with a zero digest of the file's absence.
func (q inquiry) approved(hash event.Digest) (history.Ruling, bool) {
	i := slices.IndexFunc(q.rulings, func(r history.Ruling) bool { return r.Hash == hash && r.Basis != "" })
	if i < 0 {
		return history.Ruling{}, false
	}
	return q.rulings[i], true
}

func (q inquiry) hash() (hash event.Digest) {
	if q.exists {
		hash = event.Sum(q.content)
	}
	return hash
}

// asInAnotherWorkTree lets a new work tree have its copy of any pin, even one that is not checked in, as that is approved.
func (q inquiry) asInAnotherWorkTree() history.Basis {
	original, _ := q.Pin(filepath.Join(git.MainCheckout(q.repo.Top), q.rel))
	if q.repo.IsLinked() && q.pin.Was() == nil && hasVersion(original, q.pin) {
		return history.ByGit
	}
	return ""
}

// follow judges a file that is a pin only by default.
func (q inquiry) follow() (history.Basis, history.Origin) {
	tips := q.repo.Tips()
	i := slices.IndexFunc(tips, func(tip string) bool { return q.repo.At(tip, q.rel).Is(q.content, q.exists) })
	if i < 0 && !q.exists {
		return "", history.Origin{}
	}
	var commit git.Commit // that made it so
	if i >= 0 {
		for _, last := range q.repo.Changes(tips[i], q.rel, 1) {
			commit = last
		}
	}
	ruling, wasApproved := q.approved(q.hash())
	switch {
	case q.discardsApprovedLines():
	case !q.exists && commit.ID == "": // this branch never had it
		if q.isKeptByGit() {
			return history.ByGit, history.Origin{}
		}
	case wasApproved && (i >= 0 || q.isBroughtBack()):
		if ruling.Basis == history.ByUpstream && string(ruling.Path) == q.pin.Path {
			return history.ByUpstream, ruling.Origin // it is still unread
		}
		if q.exists || !q.hasEditMadeHere() {
			return history.ByGit, history.Origin{Commit: commit.ID}
		}
	case q.raisedAlarm() || q.hasHiddenText() || q.hasEditMadeHere():
	case commit.ID != "" && q.isFromElsewhere(commit):
		return history.ByUpstream, originOf(commit)
	case commit.ID != "" && commit.Made.Before(q.since):
		return history.ByGit, originOf(commit)
	case q.exists:
		return q.followMerge(tips)
	}
	return "", history.Origin{}
}

func originOf(commit git.Commit) history.Origin {
	const longest = 200
	return history.Origin{Commit: commit.ID, Author: event.Text(commit.Author[:min(len(commit.Author), longest)])}
}

// isKeptByGit reports whether the version that has gone is in a commit that was lately checked out, or is stashed.
func (q inquiry) isKeptByGit() bool {
	content, ok := q.AsInGit(q.pin.Was().File)
	return ok && slices.ContainsFunc(q.repo.Recent(), func(commit string) bool { return q.repo.At(commit, q.rel).Is(content, true) })
}

// discardsApprovedLines reports whether git has thrown away more than a few lines that the owner approved, and never committed.
func (q inquiry) discardsApprovedLines() bool {
	was := q.pin.Was()
	if was == nil {
		return false
	}
	gone, least := q.linesOf(was.Ref.Hash).Minus(text.Lines(q.content)), q.Settings.Loss.FileLines
	if ruling, _ := q.approved(was.Ref.Hash); len(gone) < least || !ruling.Basis.IsOwners() {
		return false
	}
	for content := range q.repo.Contents(q.repo.Recent(), q.rel) {
		gone = gone.Minus(text.Lines(content))
		if len(gone) < least {
			return false
		}
	}
	return true
}

// isBroughtBack reports whether git has made the file what it is from an older commit, which also stages it, or from a stash.
func (q inquiry) isBroughtBack() bool {
	if q.repo.Staged(q.rel).Is(q.content, true) {
		return true
	}
	wasCommitted := slices.ContainsFunc(q.repo.Changes("HEAD", q.rel, 100), func(c git.Commit) bool { return q.repo.At(c.ID, q.rel).Is(q.content, true) })
	return !wasCommitted && q.repo.Has(q.content)
}

func (q inquiry) raisedAlarm() bool {
	return q.exists && slices.ContainsFunc(q.rulings, func(r history.Ruling) bool { return r.Hash == q.hash() && r.Basis == "" })
}

func (q inquiry) isFromElsewhere(commit git.Commit) bool {
	return q.repo.IsFetched(commit.ID) && !slices.ContainsFunc(q.repo.Written(q.rel), func(c git.Commit) bool { return c.ID == commit.ID })
}

// linesOf returns none for what cannot be read back.
func (q inquiry) linesOf(hash event.Digest) text.Set {
	content, _ := q.Past.Content(hash)
	return text.Lines(content)
}

// approvedLines returns the lines of the last few versions that were approved.
func (q inquiry) approvedLines() text.Set {
	var lines []text.Line
	for _, r := range q.rulings[:min(len(q.rulings), 32)] {
		if r.Basis != "" {
			lines = append(lines, q.linesOf(r.Hash)...)
		}
	}
	return text.NewSet(lines)
}

func (q inquiry) hasHiddenText() bool {
	for line := range text.NonBlank(plain.UTF8(q.content)) {
		if plain.HasHidden(line) && !q.approvedLines().Has(text.LineOf(line)) {
			return true
		}
	}
	return false
}

// hasEditMadeHere reports whether the file shows any part of a commit that was made here since it was first recorded,
// and that nobody approved. Going by lines sees that through a squash, a rebase, or a teammate's later commit.
func (q inquiry) hasEditMadeHere() bool {
	now, known := text.Lines(q.content), sync.OnceValue(q.approvedLines)
	var standing text.Set
	if was := q.pin.Was(); was != nil {
		standing = q.linesOf(was.Ref.Hash)
	}
	for _, commit := range q.repo.Written(q.rel) {
		blob := q.repo.At(commit.ID, q.rel)
		if commit.Made.Before(q.since) || q.isApprovedBlob(blob) {
			continue
		}
		added, removed := q.edit(commit, blob)
		isReordering := len(added)+len(removed) == 0 && blob.Is(q.content, q.exists)
		if isReordering || len(added.Shared(now).Minus(known())) > 0 || len(removed.Shared(standing).Minus(now)) > 0 {
			return true
		}
	}
	return false
}

// isApprovedBlob counts a removal only if the owner approved that, since any old branch may lack the file.
func (q inquiry) isApprovedBlob(blob git.Blob) bool {
	if blob.ID == "" {
		ruling, _ := q.approved(event.Digest{})
		return ruling.Basis.IsOwners()
	}
	_, asStored := q.approved(event.Sum(blob.Content))
	_, withCR := q.approved(event.Sum(bytes.ReplaceAll(blob.Content, []byte("\n"), []byte("\r\n"))))
	return asStored || withCR
}

// edit returns the lines that a commit has and none of its parents had, and those that it lacks and all of them had.
func (q inquiry) edit(commit git.Commit, blob git.Blob) (added, removed text.Set) {
	lines := text.Lines(blob.Content)
	added = lines
	for i, parent := range commit.Parents {
		before := text.Lines(q.repo.At(parent, q.rel).Content)
		added = added.Minus(before)
		if i == 0 {
			removed = before.Minus(lines)
		}
		removed = removed.Shared(before)
	}
	return added, removed
}

// followMerge accepts upstream's latest version with the owner's own edits carried onto it, as a merge, a rebase or a stash does.
func (q inquiry) followMerge(tips []string) (history.Basis, history.Origin) {
	i := slices.IndexFunc(q.rulings, func(r history.Ruling) bool { return r.Basis.IsOwners() })
	if i < 0 || len(tips) == 0 {
		return "", history.Origin{}
	}
	changes := q.repo.Changes(tips[len(tips)-1], q.rel, 20)
	at := slices.IndexFunc(changes, q.isFromElsewhere)
	if at < 0 {
		return "", history.Origin{}
	}
	ours, theirs, now := q.linesOf(q.rulings[i].Hash), text.Lines(q.repo.At(changes[at].ID, q.rel).Content), text.Lines(q.content)
	if slices.Equal(now, ours) {
		return "", history.Origin{} // upstream's change was undone here
	}
	for _, change := range changes {
		base := text.Lines(q.repo.At(change.ID, q.rel).Content)
		merged := text.NewSet(slices.Concat(theirs.Minus(base.Minus(ours)), ours.Minus(base)))
		if slices.Equal(now, merged) && !slices.Equal(now, theirs) && q.repo.IsFetched(change.ID) {
			return history.ByUpstream, originOf(changes[at])
		}
	}
	return "", history.Origin{}
}
