//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// copyElsewhere times a first copy into a folder, and another after some saves.
func copyElsewhere(b *bench) {
	const saves = 100
	dir := b.made(fmt.Sprint("copied-", b.files), func(dir string) { run(b.command("cp", "-r", b.corpus(b.files), dir)) })
	type measured struct {
		times timings
		bytes float64
	}
	var first, later [2]measured // sidecar's, and restic's
	var copying timings
	for round := range min(b.runs, 3) {
		state, identity := b.fresh("copied-state"), b.dir+"/identity.txt"
		copies := [2]string{b.fresh("copy"), b.fresh("copy.restic")}
		restic := func(args ...string) *exec.Cmd {
			cmd := b.command("restic", append(args, "--repo", copies[1], "--cache-dir", copies[1]+".cache", "--quiet")...)
			cmd.Env = append(cmd.Env, "RESTIC_PASSWORD=bench")
			return cmd
		}
		measure := func(m *measured, folder string, work func()) {
			run(b.command("sh", "-c", `tar -cf - -C "$0" . | wc -c`, dir))
			check(os.MkdirAll(folder, 0o700))
			syscall.Sync()
			before := size(folder)
			m.times = append(m.times, timed(work))
			m.bytes = size(folder) - before
		}
		run(restic("init"))
		measure(&first[0], copies[0], func() {
			run(b.at(state, "run", "--once", dir))
			copying = append(copying, timed(func() { run(b.at(state, "backup", "init", copies[0], "--identity", identity)) }))
		})
		measure(&first[1], copies[1], func() { run(restic("backup", dir)) })
		for save := range saves {
			edit(dir, b.files, round*saves+save)
		}
		measure(&later[0], copies[0], func() { run(b.at(state, "backup")) })
		measure(&later[1], copies[1], func() { run(restic("backup", dir)) })
	}
	for _, t := range []timings{copying, first[0].times, first[1].times, later[0].times, later[1].times} {
		slices.Sort(t)
	}
	compare("First copy of "+count(b.files, "files"), copying, "`restic backup`", first[1].times, 1)
	row("The same, with their first record", short(first[0].times.median()), "the same", fmt.Sprintf("%.2f", ratio(first[0].times, first[1].times)), "", "")
	compareSizes("Its size", first[0].bytes, "restic's", first[1].bytes, 1)
	compare("Recording and copying "+count(saves, "saves"), later[0].times, "`restic backup`", later[1].times, 1)
	compareSizes("What that adds", later[0].bytes, "restic's", later[1].bytes, 1)
}
