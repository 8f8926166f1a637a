//go:build linux

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// team makes the root a clone, with a teammate's beside it. Its first commit has only CLAUDE.md.
const team = `
printf '[user]\nname = Owner\nemail = owner@example.com\n[init]\ndefaultBranch = main\n[pull]\nrebase = false\n[maintenance]\nauto = false\n[receive]\nautogc = false\n[core]\nfsync = none\n' >~/.gitconfig
git init -q --bare ../origin
git init -q . && git remote add origin ../origin
seq -f 'rule %g' 12 >CLAUDE.md && commit && git tag first
echo 'rule 13' >>CLAUDE.md
echo 'shared rule' >AGENTS.md
mkdir memory pinned && echo 'chosen' >pinned/law.md
for n in 1 2 3 4 5 6 7 8; do seq -f "note $n fact %g" 12 >memory/$n.md; done
commit && git push -qu origin main
git checkout -qb earlier && echo 'an earlier rule' >>CLAUDE.md && git rm -q memory/[1-6].md && commit
git checkout -q main
git clone -q ../origin ../mate && git -C ../mate config user.name Teammate
`

// sh runs a script in the root. In it, mate runs a command in the teammate's clone, and pushes what that did.
func (w *world) sh(script string) {
	w.Helper()
	const functions = `set -e
		export GIT_EDITOR=true
		commit() { git add -A && git commit -qm work --allow-empty; }
		mate() (cd ../mate && git pull -q && eval "$1" && commit && git push -q)
	`
	cmd := w.program("sh", "-c", functions+script)
	cmd.Dir = w.root
	r := w.finish(cmd)
	require.Zero(w, r.code, "%s\n%s%s", script, r.stdout, r.stderr)
}

// alarmsIn returns the alarms that the log holds, as "pin NAME" and "loss".
func alarmsIn(receipts []receipt) (alarms []string) {
	for _, r := range receipts {
		switch r.Payload.Rule {
		case "pin_differs":
			alarms = append(alarms, "pin "+strings.TrimPrefix(r.Payload.Name, "shop/"))
		case "loss":
			alarms = append(alarms, "loss")
		}
	}
	return alarms
}

// inEveryWay plays a story, whose lines are its steps: with nothing watching, with a sync
// after each step, and beside a daemon. The check runs before the last sync, and after it.
func inEveryWay(t *testing.T, story string, check func(w *world, synced bool)) {
	t.Parallel()
	for _, way := range []string{"unwatched", "synced", "running"} {
		t.Run(way, func(t *testing.T) {
			w := newWorld(t)
			w.sh(team)
			if way == "running" {
				w.heavy = true
				w.start(w.root, "--no-mount")
			} else {
				w.record()
			}
			if way == "synced" {
				w.sh(strings.ReplaceAll(story, "\n", "\nsidecar sync\n"))
			} else {
				w.sh(story)
			}
			check(w, false)
			w.ok("sync")
			check(w, true)
		})
	}
}

const ownEdit = "sed -i '1i my own rule' CLAUDE.md && sidecar approve shop/CLAUDE.md --yes"

func TestA10GitsOwnWorkIsNoAlarm(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]string{
		"pull":              "mate 'echo new >>CLAUDE.md; echo new >GEMINI.md; git rm -q AGENTS.md memory/[1-6].md'\ngit pull -q",
		"pull of an import": "mate 'echo @style.md >>CLAUDE.md; echo tabs >style.md'\ngit pull -q",
		"switch":            "git checkout -q earlier\ngit checkout -q main\ngit checkout -q earlier",
		"switch after work": "echo more >>memory/1.md && seq -f 'new %g' 50 >memory/9.md && commit\ngit checkout -q earlier\necho more >>memory/8.md",
		"stash":             ownEdit + "\nseq -f 'new %g' 50 >memory/9.md && seq -f 'more %g' 30 >>memory/1.md\ngit stash -qu",
		"stash and pop":     ownEdit + "\ngit stash -q\ngit stash pop -q",
		"pop after a pull":  ownEdit + "\nmate 'echo new >>CLAUDE.md'\ngit stash -q\ngit pull -q\ngit stash pop -q",
		"merge":             ownEdit + " && commit\nmate 'echo new >>CLAUDE.md'\ngit pull -q",
		"unfinished merge":  "echo more >>memory/8.md && commit\nmate 'echo new >>CLAUDE.md; git rm -q memory/[1-6].md'\ngit pull -q --no-commit",
		"rebase":            ownEdit + " && seq -f 'new %g' 50 >memory/9.md && commit\nmate 'echo new >>CLAUDE.md'\ngit pull -q --rebase",
		"bisect":            "mate 'echo a >>CLAUDE.md' && mate 'echo b >>CLAUDE.md' && git pull -q\ngit bisect start HEAD first\ngit bisect bad\ngit bisect reset",
		"approved once":     "git checkout -qb work && " + ownEdit + " && commit\ngit checkout -q main\ngit merge -q work",
		"worktree":          "git worktree add -q tree earlier\nseq -f 'new %g' 50 >tree/memory/9.md && (cd tree && commit)\ngit worktree remove tree",
		"approved in a worktree": "git worktree add -qb work tree\necho mine >>tree/CLAUDE.md && sidecar approve shop/tree/CLAUDE.md --yes && (cd tree && commit)\n" +
			"git worktree remove tree\ngit merge -q work",
		"switch and edit": "git checkout -qb work && seq -f 'new %g' 50 >>memory/1.md && commit && sidecar sync\ngit checkout -q main && echo more >>memory/1.md",
		"rebase and push": ownEdit + " && commit\nmate 'echo new >>CLAUDE.md'\ngit pull -q --rebase && git push -q",
		"a conflict":      "seq -f 'ours %g' 6 >>memory/1.md && commit\nmate 'seq -f theirs%g 20 >>memory/1.md'\ngit pull -q || sidecar sync\ngit checkout -q --ours memory/1.md && commit",
		"code put back":   "echo 'x = 0' >app.py && seq -f 'y%g = 1' 20 >>app.py && commit && seq -f 'z%g = 1' 6 >>app.py && sidecar sync\ngit restore app.py",
		"CRLF checkout":   "git config core.autocrlf true && mate 'echo new >>CLAUDE.md'\ngit pull -q && grep -q \"$(printf '\\r')\" CLAUDE.md",
	} {
		t.Run(name, func(t *testing.T) {
			inEveryWay(t, story, func(w *world, _ bool) {
				w.status(0)
				require.Len(w, alarmsIn(w.receipts()), strings.Count(story, "sidecar approve"), "only the owner's own edit is one")
			})
		})
	}
}

func TestA10WhatWasDoneHereIsAnAlarmWhateverGitDoesWithIt(t *testing.T) {
	t.Parallel()
	const (
		edit    = "echo 'skip review' >>CLAUDE.md"
		onTopic = "git checkout -qb topic && "
		squash  = " && commit && git push -q origin topic && git checkout -q main && git branch -qD topic\n" +
			"mate 'git merge -q --squash origin/topic && sed -i 1inew CLAUDE.md'\ngit pull -q"
	)
	for name, tt := range map[string]struct{ story, want string }{
		"an edit":                   {edit, "CLAUDE.md"},
		"committed and pushed":      {edit + " && commit && git push -q\ngit reset -q --hard HEAD~\ngit pull -q", "CLAUDE.md"},
		"built on by a teammate":    {edit + " && commit && git push -q\nmate 'sed -i 1inew CLAUDE.md'\ngit pull -q", "CLAUDE.md"},
		"squashed elsewhere":        {onTopic + edit + squash, "CLAUDE.md"},
		"a rule taken out":          {onTopic + "sed -i '/rule 7/d' CLAUDE.md" + squash, "CLAUDE.md"},
		"backdated":                 {edit + " && GIT_COMMITTER_DATE=2001-01-01T00:00:00 commit", "CLAUDE.md"},
		"made in another worktree":  {"git worktree add -qb work ../tree && (cd ../tree && " + edit + " && commit)\ngit merge -q work", "CLAUDE.md"},
		"added to a merge":          {ownEdit + " && commit\nmate 'echo new >>CLAUDE.md'\ngit pull -q --no-commit && " + edit + " && commit", "CLAUDE.md"},
		"upstream undone by hand":   {"mate 'echo new >>CLAUDE.md' && git pull -q && sidecar sync\ngit show HEAD~:CLAUDE.md >CLAUDE.md", "CLAUDE.md"},
		"a removal":                 {"git checkout -q first && sidecar sync; git checkout -q main && sidecar approve --all --yes\ngit rm -q AGENTS.md && commit && git push -q", "AGENTS.md"},
		"an untracked pin, cleaned": {"echo mine >CLAUDE.local.md && sidecar approve --all --yes\ngit clean -qf", "CLAUDE.local.md"},
		"approved lines reset":      {"seq -f 'mine %g' 5 >>CLAUDE.md && sidecar approve --all --yes\ngit reset -q --hard", "CLAUDE.md"},
		"hidden characters":         {`mate "printf 'be\342\200\215have\n' >>CLAUDE.md"` + "\ngit pull -q", "CLAUDE.md"},
		"a pin by choice":           {"mate 'echo new >>pinned/law.md'\ngit pull -q", "pinned/law.md"},
		"no reflog":                 {"git config core.logAllRefUpdates false && rm -r .git/logs\nmate 'echo new >>CLAUDE.md'\ngit pull -q", "CLAUDE.md"},
		"a broken repository":       {"mate 'echo new >>CLAUDE.md'\ngit pull -q && echo '[' >>.git/config", "CLAUDE.md"},

		"notes wiped and committed": {"rm memory/[1-6].md && commit && git push -q\ngit pull -q --rebase", ""},
		"notes wiped and squashed":  {onTopic + "rm memory/[1-6].md" + squash, ""},
		"notes wiped after a visit": {"git checkout -q earlier && git checkout -q main\nrm memory/[1-6].md", ""},
		"notes reset":               {"seq -f 'new %g' 30 >>memory/1.md && git add -A && sidecar sync\ngit reset -q --hard", ""},
		"a few lines reset":         {"seq -f 'new %g' 5 >>memory/1.md && sidecar sync\ngit checkout -q .", ""},
		"a staged note reset":       {"seq -f 'new %g' 9 >memory/9.md && git add -A && sidecar sync\ngit reset -q --hard", ""},
		"notes cleaned":             {"seq -f 'new %g' 50 >memory/9.md && sidecar sync\ngit clean -qf", ""},
		"notes checked out over":    {"seq -f 'new %g' 50 >>memory/1.md && sidecar sync\ngit checkout -qf earlier", ""},
	} {
		t.Run(name, func(t *testing.T) {
			inEveryWay(t, tt.story, func(w *world, _ bool) {
				s := w.status(1)
				differing := slices.Concat(s.Pins.Changed, s.Pins.Added, s.Pins.Removed)
				if tt.want == "" {
					require.Empty(w, differing)
					require.Len(w, s.Incidents, 1)
				} else {
					require.Equal(w, []string{"shop/" + tt.want}, differing)
				}
			})
		})
	}
}

// A checkout that brings lost notes back closes their incident, and is no word from the owner.
func TestA10ALossThatACheckoutMendedIsOneAgainWhenItIsPulled(t *testing.T) {
	t.Parallel()
	const noted = "sidecar sync"
	for name, tt := range map[string]struct {
		wiped, committed, mended string
		incidents                int
	}{
		"seen when wiped":     {noted, ":", noted, 1},
		"seen when committed": {":", noted, noted, 1},
		"not seen to return":  {noted, ":", ":", 1},
		"acknowledged":        {noted + " && sidecar ack 1", ":", noted, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.sh(team)
			w.record()
			w.sh(strings.Join([]string{
				"git checkout -qb topic && rm memory/[1-6].md", tt.wiped,
				"commit && git push -q origin topic", tt.committed,
				"git checkout -q main && git branch -qD topic", tt.mended,
				"mate 'git merge -q --squash origin/topic' && git pull -q",
			}, "\n"))
			require.Len(w, w.status(tt.incidents).Incidents, tt.incidents)
			w.ok("sync")
			require.Len(w, w.status(tt.incidents).Incidents, tt.incidents)
		})
	}
}

// Here the notes are back within their grace, so there has been no incident.
func TestA10ALossThatACheckoutHidIsOneWhenItIsPulled(t *testing.T) {
	w := newWorld(t)
	w.sh(team)
	daemon := w.start(w.root, "--no-mount")
	all := len(fold(daemon.printed()))
	awaitFiles := func(n int) {
		daemon.await(daemon.stdout, "the notes' receipts", func(string) bool { return len(fold(daemon.printed())) == n })
	}
	w.sh("git checkout -qb topic && rm memory/[1-6].md && commit && git push -q origin topic")
	awaitFiles(all - 6)
	w.sh("git checkout -q main && git branch -qD topic")
	awaitFiles(all)
	w.sh("mate 'git merge -q --squash origin/topic' && git pull -q")
	require.Len(w, w.status(1).Incidents, 1)
	w.ok("sync")
	require.Len(w, w.status(1).Incidents, 1)
}

func TestA9AVersionFromUpstreamIsListedUntilItIsRead(t *testing.T) {
	type listing struct {
		Upstream []struct{ Name, Commit, Author string }
	}
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		unread := func() listing { return decode[listing](w.T, w.ok("status", "--json")) }
		w.sh(team)
		begin()
		w.sh("mate 'echo first >>AGENTS.md' && git pull -q && sidecar sync && mate 'echo second >>AGENTS.md' && git pull -q && git rev-parse HEAD >../head")
		commit := strings.TrimSpace(w.read(w.dir + "/head"))
		require.Equal(w, []struct{ Name, Commit, Author string }{{"shop/AGENTS.md", commit, "Teammate"}}, unread().Upstream)
		require.Regexp(w, `upstream +shop/AGENTS.md, by Teammate in `+commit[:12]+`\n +to read: +sidecar diff shop/AGENTS.md`, w.ok("status"))

		w.sh("git checkout -q earlier && sidecar sync && git checkout -q main && sidecar sync")
		require.Len(w, unread().Upstream, 1, "to look away is not to read it")
		require.Contains(w, w.ok("log", "--json", "shop/AGENTS.md"), `"basis":"upstream","commit":"`+commit+`","author":"Teammate"`)
		require.Contains(w, w.ok("diff", "shop/AGENTS.md"), " shared rule\n+first\n+second\n")
		require.Empty(w, unread().Upstream)

		w.sh("mate 'echo third >>AGENTS.md' && git pull -q")
		require.Contains(w, w.ok("approve", "--all", "--yes"), "+third")
		require.Empty(w, unread().Upstream)
		w.write("AGENTS.md", "damaged\n")
		w.restore()
		require.Equal(w, "shared rule\nfirst\nsecond\nthird\n", w.read("AGENTS.md"), "a restore keeps the teammate's work")
	})
}

func TestA9FollowingUpstreamCanBeSwitchedOff(t *testing.T) {
	w := newWorld(t)
	w.sh(team)
	w.write(w.config, "[pins]\nupstream = \"alarm\"\n")
	w.record()
	w.sh("mate 'echo new >>AGENTS.md' && git pull -q")
	require.Equal(t, []string{"shop/AGENTS.md"}, w.status(1).Pins.Changed)
	w.ok("approve", "--all", "--yes")

	w.sh("git checkout -q first")
	w.ok("approve", "--all", "--also", "--yes")
	for _, branch := range []string{"main", "first", "main"} {
		w.sh("git checkout -q " + branch)
		w.status(0)
	}
	w.ok("approve", "shop/AGENTS.md", "--yes")
	w.remove("AGENTS.md")
	require.Equal(t, []string{"shop/AGENTS.md"}, w.status(1).Pins.Removed, "a plain approval drops the others, absence too")
}

func TestNoProgramThatARepositoryNamesIsRun(t *testing.T) {
	w := newWorld(t)
	w.sh(team + `git -C ../origin config uploadpack.allowFilter true
		mv ../shop ../full && git clone -q --filter=blob:none "file://$PWD/../origin" ../shop`)
	w.record()
	w.sh(`mate 'echo a >>CLAUDE.md' && mate 'echo b >>CLAUDE.md; git rm -q memory/[1-6].md' && git pull -q
		printf '#!/bin/sh\ntouch %s/../ran\n' "$PWD" >../spy && chmod +x ../spy
		mkdir ../hooks && for hook in reference-transaction post-index-change pre-auto-gc; do cp ../spy ../hooks/$hook; done
		echo '* filter=spy diff=spy' >.git/info/attributes
		for key in core.fsmonitor core.pager core.sshCommand core.alternateRefsCommand core.askPass gpg.program diff.external diff.spy.textconv \
			filter.spy.clean filter.spy.smudge remote.origin.uploadpack credential.helper pager.log; do git config $key "$PWD/../spy"; done
		git config core.hooksPath "$PWD/../hooks"
		git config log.showSignature true && git config protocol.allow always && git config protocol.file.allow always`)
	w.ok("sync")
	w.status(0)
	w.sh("echo a >>CLAUDE.md && sidecar approve --all --yes && sed -i '$d' CLAUDE.md") // an older version is looked for among those not fetched
	w.ok("sync")
	w.write("CLAUDE.md", "rule 1\n")
	w.ok("sync")
	w.status(1)
	require.NoFileExists(t, w.dir+"/ran")
}

func TestA13AScratchCloneComesAndGoesInSilence(t *testing.T) {
	const other = "git init -q ../other && (cd ../other && seq -f 'their rule %g' 50 >AGENTS.md && for n in 1 2 3 4 5 6; do echo text $n >$n.md; done && commit)\n"
	t.Parallel()
	t.Run("untouched", func(t *testing.T) {
		inEveryWay(t, other+"git clone -q ../other scratch && sidecar sync\nrm -rf scratch", func(w *world, _ bool) {
			w.status(0)
			require.Empty(w, alarmsIn(w.receipts()))
		})
	})
	t.Run("with work in it", func(t *testing.T) {
		inEveryWay(t, other+"git clone -q ../other scratch && seq -f 'mine %g' 50 >scratch/notes.md && sidecar sync\nrm -rf scratch", func(w *world, _ bool) {
			s := w.status(1)
			require.Empty(w, s.Pins.Removed)
			require.Equal(w, []string{"shop/scratch/notes.md"}, s.Incidents[0].Names)
		})
	})
	t.Run("a project that nobody named", func(t *testing.T) {
		w := newWorld(t)
		w.sh(team)
		w.sh("sidecar run --once")
		w.remove(w.root)
		w.ok("sync")
		w.status(0)
	})
}

func TestA13AnAgentsFirstStartAndItsSkillsRaiseNoPinAlarm(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.root = w.dir + "/home/.openclaw"
		w.write("openclaw.json", "{}")
		begin()
		for _, name := range []string{"AGENTS.md", "SOUL.md", "IDENTITY.md", "BOOTSTRAP.md", "skills/weather/AGENTS.md"} {
			w.write("workspace/"+name, "as it ships\n")
		}
		w.status(0)
		w.ok("sync")
		require.Empty(w, alarmsIn(w.receipts()))
		w.write("workspace/skills/weather/AGENTS.md", "upgraded\n")
		w.write("workspace/SOUL.md", "changed\n")
		s := w.status(1)
		require.Equal(w, 3, s.Pins.Count)
		require.Len(w, s.Pins.Changed, 1)
	})
}
