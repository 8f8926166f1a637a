//go:build linux

package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/tidwall/gjson"
)

// past is a history, packed by sidecar and by git, and one of its files.
type past struct {
	state, repository, name, firstSeq string
	length                            int
}

func (b *bench) editOften() past {
	if known, made := b.pasts["edited"]; made {
		return known
	}
	dir, p := b.fresh("edited"), past{state: b.fresh("edited-state"), repository: b.fresh("edited.git")}
	writeCorpus(dir, editedFiles)
	run(b.git(p.repository, dir, commitAll))
	daemon := b.daemon(p.state, dir)
	for round := range edits {
		edit(dir, editedFiles, round)
		daemon.await(`"data.updated"`)
		run(b.git(p.repository, dir, "git commit -qam edit"))
	}
	p.name = gjson.Get(daemon.lines.Text(), "payload.ref.id").Str
	daemon.stop()
	run(b.at(p.state, "run", "--once"))
	run(b.git(p.repository, dir, "git gc -q"))
	b.pasts["edited"] = p
	return p
}

func (b *bench) appendOften(appends int) past {
	root := fmt.Sprint("appended-", appends)
	if known, made := b.pasts[root]; made {
		return known
	}
	dir := b.fresh(root)
	a := past{state: b.fresh(root + "-state"), repository: b.fresh(root + ".git"), name: root + "/note.md"}
	check(os.Mkdir(dir, 0o755))
	daemon := b.daemon(a.state, dir)
	var content []byte
	var lengths []int
	for round := range appends {
		content = append(content, prose(-round-1, 166)...)
		lengths = append(lengths, len(content))
		write(dir+"/note.md", content)
		daemon.await(fmt.Sprintf("%x", sha256.Sum256(content)))
		if round == 0 {
			a.firstSeq = gjson.Get(daemon.lines.Text(), "seq").Raw
		}
	}
	daemon.stop()
	run(b.at(a.state, "run", "--once"))
	a.length = len(content)

	// Importing is far quicker than committing. The repack then finds the deltas that a gc of loose objects would.
	commits := b.git(a.repository, dir, "git init -qb main && git fast-import --quiet && git repack -adfq && git gc -q")
	input := must(commits.StdinPipe())
	go func() {
		defer input.Close()
		for i, length := range lengths {
			header := fmt.Appendf(nil, "commit refs/heads/main\ncommitter bench <bench@example.com> %d +0000\ndata 4\nsave\nM 644 inline note.md\ndata %d\n", i, length)
			_, _ = input.Write(bytes.Join([][]byte{header, content[:length]}, nil)) // git reports a stream that is cut short
		}
	}()
	run(commits)
	b.pasts[root] = a
	return a
}
