//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
)

// size returns the bytes that the files in a folder take on disk, in whole blocks.
func size(dir string) (bytes float64) {
	const block = 4096
	check(filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			bytes += math.Ceil(float64(must(entry.Info()).Size())/block) * block
		}
		return err
	}))
	return bytes
}

func compareSizes(work string, ours float64, peer string, theirs, target float64) {
	short := func(bytes float64) string { return humanize.SIWithDigits(bytes, 2, "B") }
	row(work, short(ours), peer+": "+short(theirs), fmt.Sprintf("%.2f", ours/theirs), fmt.Sprint("≤ ", target), verdict(ours/theirs <= target))
}

// sizes are those of some states, and of git's repositories of the same versions.
type sizes struct{ blobs, state, git float64 }

// add packs both, and measures them.
func (s *sizes) add(b *bench, state, repository string) {
	run(b.at(state, "run", "--once"))
	run(b.git(repository, b.dir, "git gc -q"))
	s.blobs += size(state + "/blobs")
	s.state += size(state) - size(state+"/cache")
	s.git += size(repository)
}

func (s *sizes) report(after string) {
	compareSizes("`blobs/` after "+after, s.blobs, "git after `gc`", s.git, 1)
	compareSizes("The whole state, less `cache/`", s.state, "the same", s.git, 1.5)
}

func storeSize(b *bench) {
	sizeAfterEdits(b)
	sizeAfterAppends(b)
	if b.histories != "" {
		sizeAfterHistories(b, must(filepath.Abs(b.histories)))
	}
}

// The two histories that are made.
const editedFiles, edits, appends = 100, 1000, 3000

func sizeAfterEdits(b *bench) {
	edited := b.editOften()
	var s sizes
	s.add(b, edited.state, edited.repository)
	s.report(count(edits, "edits") + " to " + count(editedFiles, "files"))
}

// sizeAfterHistories replays each git repository in a folder, with a sync and a new commit for each of its commits.
func sizeAfterHistories(b *bench, folder string) {
	var s sizes
	total := 0
	// Commits that were days apart come within a second, and must not add up to one endless loss.
	config := b.fresh("replay.toml")
	write(config, []byte("[loss]\nburst_gap = \"1ms\"\nday_share = 1.0\n"))
	for _, source := range must(filepath.Glob(folder + "/*/.git")) {
		dir, state, repository, index := b.fresh("memory"), b.fresh("replayed-state"), b.fresh("replayed.git"), b.fresh("replayed.index")
		check(os.Mkdir(dir, 0o755))
		for i, commit := range strings.Fields(run(b.git(source, dir, "git rev-list --first-parent --reverse HEAD"))) {
			checkOut := b.git(source, dir, "git read-tree --reset -u "+commit)
			checkOut.Env = append(checkOut.Env, "GIT_INDEX_FILE="+index)
			run(checkOut)
			if i == 0 {
				run(b.at(state, "run", "--once", dir, "--config", config))
			}
			run(b.at(state, "sync", "--config", config))
			run(b.at(state, "ack", "--all", "--config", config))
			run(b.git(repository, dir, "git init -q && git add -Af && git commit -qm save --allow-empty"))
			total++
		}
		s.add(b, state, repository)
	}
	s.report(count(total, "commits") + " of agents' memory")
}

func sizeAfterAppends(b *bench) {
	few, many := b.appendOften(appends/10), b.appendOften(appends)
	compareSizes("`blobs/` after "+count(appends, "appends"), size(many.state+"/blobs"), "the file", float64(many.length), 4)
	compareSizes("", size(many.state+"/blobs"), "a tenth of the appends", size(few.state+"/blobs"), 12)

	first := strings.TrimSpace(run(b.git(many.repository, b.dir, "git rev-list --max-parents=0 main")))
	show := func() *exec.Cmd { return b.at(many.state, "show", many.name, "--at", many.firstSeq) }
	gitShow := func() *exec.Cmd { return b.command("git", "--git-dir", many.repository, "show", first+":note.md") }
	if run(show()) != run(gitShow()) {
		panic("show and git show differ")
	}
	t := warm(30*b.runs, running(show), running(gitShow), running(func() *exec.Cmd { return b.command(b.sidecar, "version") }))
	compare("`show` of the oldest of "+count(appends, "versions"), t[0], "`git show`", t[1], 1)
	row("", short(t[0].median()), "`sidecar version`: "+short(t[2].median()), fmt.Sprintf("%.2f", ratio(t[0], t[2])), "", "")
}
