//go:build linux

package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// edit adds a line to one of a corpus's files, as an editor saves it, and returns the new content.
func edit(dir string, files, round int) []byte {
	path := filepath.Join(dir, fileName(round*7919%files))
	content := append(must(os.ReadFile(path)), prose(-round-1, 80)...)
	check(os.WriteFile(path, content, 0o644))
	return content
}

func saveToReceipt(b *bench) {
	const loop = `inotifywait -m -r -e close_write . | while read -r event; do
		git -c core.fsync=all add -A && git -c core.fsync=all commit -qm save && echo committed; done`
	files, ours, theirs := b.files/10, b.fresh("saves"), b.fresh("saves-git")
	writeCorpus(ours, files)
	writeCorpus(theirs, files)
	repository := b.fresh("saves.git")
	run(b.git(repository, theirs, commitAll))
	daemon, committer := b.daemon(b.fresh("saves-state"), ours), b.start(b.git(repository, theirs, loop))
	defer daemon.stop()
	defer committer.stop()
	committer.await("Watches established")
	syscall.Sync()
	round := 0
	t := warm(60*b.runs, func() time.Duration {
		round++
		return timed(func() { daemon.await(fmt.Sprintf("%x", sha256.Sum256(edit(ours, files, round)))) })
	}, func() time.Duration {
		return timed(func() { edit(theirs, files, round); committer.await("committed") })
	})
	compare("One save to its durable receipt, among "+count(files, "files"), t[0], "`inotifywait` and `git commit`", t[1], 0.25)
	row("The same, 99th percentile", short(t[0].percentile(99)), short(t[1].percentile(99)), "", "", "")
}

func grepTheMount(b *bench) {
	files := b.files / 10
	corpus, bound := b.corpus(files), b.fresh("bound")
	check(os.Mkdir(bound, 0o755))
	grep := func(dir string) time.Duration {
		var counts string
		took := timed(func() { counts = run(b.command("grep", "-rc", vocabulary()[500], dir)) })
		if strings.Count(counts, "\n") != files {
			panic(fmt.Errorf("grep did not read %d files in %s", files, dir))
		}
		return took
	}
	var second timings
	t := inTurn(b.runs, func() time.Duration {
		defer b.daemon(b.recorded(files)).stop()
		defer func() { second = append(second, grep(b.dir+"/mount/current")) }()
		return grep(b.dir + "/mount/current")
	}, func() time.Duration {
		run(b.command("bindfs", "-r", "--no-allow-other", corpus, bound))
		defer b.later(func() { _ = exec.Command("fusermount3", "-uz", bound).Run() })()
		return grep(bound)
	}, func() time.Duration { return grep(corpus) })
	slices.Sort(second)
	compare("`grep -r` over `current/`, "+count(files, "files")+", first pass", t[0], "`bindfs -r`", t[1], 1)
	compare("The same, second pass", second, "native", t[2], 1.5)
}

// hookBeforeATool times a shell line on which no rule fires, as is usual, and a push that a rule checks and lets through.
func hookBeforeATool(b *bench) {
	project := b.made("project", func(project string) {
		for i := range 20 {
			trigger := map[bool]string{true: "push", false: fmt.Sprintf("command(make deploy-%d)", i)}[i == 0]
			write(fmt.Sprintf("%s/.sidecar/rules/rule-%d.md", project, i),
				fmt.Appendf(nil, "---\non: %s\nrequire:\n  - command(go test) since HEAD\notherwise: deny\n---\n%s", trigger, prose(i, 300)))
		}
		run(b.git(project+"/.git", project, commitAll))
	})
	call := func(state, event, line string) *exec.Cmd {
		cmd := b.at(state, "hook", "claude")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(
			`{"hook_event_name":%q,"session_id":"s","cwd":%q,"tool_name":"Bash","tool_input":{"command":%q},"tool_response":{}}`, event, project, line))
		return cmd
	}
	before := func(state, line string) work {
		return func() time.Duration {
			var said string
			cmd := call(state, "PreToolUse", line)
			took := timed(func() { said = run(cmd) })
			if said != "" {
				panic(fmt.Errorf("the hook objected or abstained: %s", said))
			}
			return took
		}
	}
	version := running(func() *exec.Cmd { return b.command(b.sidecar, "version") })
	nothing := b.emptyProgram()
	empty := running(func() *exec.Cmd { return b.command(nothing) })
	var usual []timings
	for _, files := range []int{b.files, b.files / 10} {
		state := b.longLog(files)
		run(b.at(state, "run", "--once", "--project", project))
		if said := run(call(state, "PreToolUse", "make deploy-19 && git commit && git push")); !strings.Contains(said, `"deny"`) {
			panic(fmt.Errorf("the rules are not in force: %s", said))
		}
		run(call(state, "PostToolUse", "go test ./..."))
		for _, mode := range []struct {
			name   string
			target float64
		}{{"a daemon", 1.5}, {"no daemon", 3}} {
			stop := func() {}
			if mode.name == "a daemon" {
				stop = b.daemon(state).stop
			}
			t := warm(60*b.runs, before(state, "go vet ./... 2>&1 | tee vet.log"), before(state, "git push origin main"), version, empty)
			stop()
			usual = append(usual, t[0])
			if files == b.files {
				compare("`hook` before a tool, 20 rules, "+count(10*files, "receipts")+", "+mode.name, t[0], "`sidecar version`", t[2], mode.target)
				compare("The same, for a push that a rule checks", t[1], "`sidecar version`", t[2], mode.target)
			}
			if files == b.files && mode.name == "a daemon" {
				compare("A whole `hook` call, with a daemon", t[0], "an empty Go program", t[3], 3)
			}
		}
	}
	scales(usual[1], usual[3])
}

// emptyProgram builds what no Go program can start faster than, as make builds sidecar, and returns its path.
func (b *bench) emptyProgram() string {
	dir := b.fresh("empty")
	write(dir+"/empty.go", []byte("package main\n\nfunc main() {}\n"))
	build := exec.Command("go", "build", "-trimpath", "-o", dir+"/empty", dir+"/empty.go")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOTOOLCHAIN="+must(buildinfo.ReadFile(b.sidecar)).GoVersion)
	run(build)
	return dir + "/empty"
}
