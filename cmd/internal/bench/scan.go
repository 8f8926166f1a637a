//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"syscall"
	"time"
)

const commitAll = "git init -q && git add -A && git commit -qm first"

// aide checks what sidecar does: type, mode, size, times and SHA-256.
func (b *bench) aide(database, action string, flags ...string) *exec.Cmd {
	config := b.dir + "/aide.conf"
	write(config, fmt.Appendf(nil, "database_in=file:%[1]s\ndatabase_out=file:%[1]s%[2]s\n%[3]s ftype+p+s+m+c+sha256\n",
		database, map[string]string{"--check": ".new"}[action], regexp.QuoteMeta(b.corpus(b.files))))
	return b.command("aide", append(flags, "--config", config, action)...)
}

// fromClean starts with a corpus in the page cache, and nothing that earlier work left unwritten.
func (b *bench) fromClean(files int, command func() *exec.Cmd) work {
	return running(func() *exec.Cmd {
		run(b.command("sh", "-c", `tar -cf - -C "$0" . | wc -c`, b.corpus(files)))
		defer syscall.Sync()
		return command()
	})
}

func firstRecord(b *bench) {
	record := func(files int) work {
		return b.fromClean(files, func() *exec.Cmd { return b.at(b.fresh("first"), "run", "--once", b.corpus(files)) })
	}
	t := inTurn(min(b.runs, 3), record(b.files), record(b.files/10),
		b.fromClean(b.files, func() *exec.Cmd { return b.git(b.fresh("first.git"), b.corpus(b.files), commitAll) }),
		b.fromClean(b.files, func() *exec.Cmd { return b.aide(b.fresh("first.aide"), "--init") }),
		b.fromClean(b.files, func() *exec.Cmd { return b.aide(b.fresh("first.aide"), "--init", "--workers=100%") }))
	compare("First record of "+count(b.files, "files"), t[0], "`git add -A` and commit", t[2], 0.2)
	compare("", t[0], "`aide --init`", t[3], 0.7)
	row("", short(t[0].median()), "the same, with a worker on each core: "+short(t[4].median()), fmt.Sprintf("%.2f", ratio(t[0], t[4])), "", "")
	scales(t[0], t[1])
}

func deepStatus(b *bench) {
	deep := func(files int) work {
		return running(func() *exec.Cmd { return b.at(b.recorded(files), "status", "--deep") })
	}
	database := b.made(fmt.Sprint("aide-", b.files), func(database string) { run(b.aide(database, "--init")) })
	t := warm(b.runs, deep(b.files), deep(b.files/10),
		running(func() *exec.Cmd { return b.aide(database, "--check") }),
		running(func() *exec.Cmd {
			return b.command("sh", "-c", `find "$0" -type f -print0 | xargs -0 -P2 sha256sum >/dev/null`, b.corpus(b.files))
		}))
	compare("`status --deep`", t[0], "`aide --check`", t[2], 0.25)
	compare("", t[0], "`xargs -P2 sha256sum`", t[3], 1)
	scales(t[0], t[1])
}

func statusAndRestart(b *bench) {
	corpus := b.corpus(b.files)
	repository := b.made(fmt.Sprint("git-", b.files), func(repository string) { run(b.git(repository, corpus, commitAll)) })
	gitStatus := running(func() *exec.Cmd { return b.git(repository, corpus, "exec git status") })
	var statuses []timings
	for _, files := range []int{b.files, b.files / 10} {
		daemon := b.daemon(b.recorded(files))
		statuses = append(statuses, warm(4*b.runs, running(func() *exec.Cmd { return b.at(b.recorded(files), "status") }), gitStatus)...)
		daemon.stop()
	}
	compare("`status`, daemon running", statuses[0], "`git status`", statuses[1], 1)
	scales(statuses[0], statuses[2])

	restart := func(files int) work {
		return func() time.Duration {
			var daemon *process
			defer func() { daemon.stop() }()
			return timed(func() { daemon = b.daemon(b.recorded(files)) })
		}
	}
	t := warm(b.runs, restart(b.files), restart(b.files/10), gitStatus)
	compare("Restart with nothing changed", t[0], "`git status`", t[2], 3)
	scales(t[0], t[1])
}

// verifyTheChain times checkpoint, which verifies every receipt and reads nothing else.
func verifyTheChain(b *bench) {
	verify := func(files int) work { return running(func() *exec.Cmd { return b.at(b.longLog(files), "checkpoint") }) }
	t := warm(b.runs, verify(b.files), verify(b.files/10),
		running(func() *exec.Cmd {
			return b.command("sh", "-c", `exec openssl dgst -sha256 "$0"/log/*.jsonl`, b.longLog(b.files))
		}))
	compare("Chain verification, "+count(10*b.files, "receipts"), t[0], "`openssl dgst -sha256`", t[2], 2)
	scales(t[0], t[1])
	readALongLog(b)
}

// readALongLog holds each of three short listings to twice its time on a tenth of the log.
func readALongLog(b *bench) {
	listings := func(files int) map[string][]string {
		return map[string][]string{
			"NAME": {fmt.Sprint("long-corpus-", files, "/", fileName(7))}, "--since": {"--since", fmt.Sprint(10*files - 20)}, "-n 20": {"-n", "20"},
		}
	}
	for _, name := range []string{"NAME", "--since", "-n 20"} {
		list := func(files int) work {
			return running(func() *exec.Cmd { return b.at(b.longLog(files), append([]string{"log"}, listings(files)[name]...)...) })
		}
		t := warm(10*b.runs, list(b.files), list(b.files/10))
		compare("`log "+name+"`, "+count(10*b.files, "receipts"), t[0], "a tenth of the log", t[1], 2)
	}
}
