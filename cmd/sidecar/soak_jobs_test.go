//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"sidecar/chain/durable"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// job is a piece of sidecar's work for a fault to interrupt.
type job struct {
	name    string
	prepare func(*rig) task
}

// The first needs a rig in which nothing is recorded yet.
var jobs = []job{
	{"first", prepareFirstRecord}, {"record", prepareRecord}, {"daemon", prepareDaemon}, {"restore", prepareRestore},
	{"purge", preparePurge}, {"retention", prepareRetention}, {"repair", prepareRepair}, {"recover", prepareRecover},
	{"packing", preparePacking}, {"migration", prepareMigration}, {"backup", prepareBackup}, {"adopt", prepareAdopt},
}

type task struct {
	args []string
	// beside, if set, runs with the process. It calls relieve when it wants a lasting fault to end.
	beside func(r *rig, p *process, relieve func())
	// after, if set, checks what this job alone promises. done says that the command succeeded.
	after func(r *rig, done bool)
}

// fault is told of the process that it is for.
type fault struct {
	begin   func(*process)
	relieve func()
}

// attempt runs a task under a fault, and notes what was acknowledged.
func (r *rig) attempt(t task, f fault) (p *process, done bool) {
	p = r.spawn(r.program(sidecar, t.args...))
	if f.begin != nil {
		f.begin(p)
	}
	if t.beside != nil {
		t.beside(r, p, func() {
			if f.relieve != nil {
				f.relieve()
			}
		})
	}
	<-p.exited
	r.promise(p.stdout.String())
	done = p.cmd.ProcessState.Success()
	if done {
		r.promise(logIn(r.state))
	} else if !p.wasKilled() {
		require.Equal(r, 1, p.cmd.ProcessState.ExitCode(), "a fault is a plain failure, not damage or a crash: %s", p.stderr)
	}
	return p, done
}

func (p *process) wasKilled() bool {
	return p.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
}

func (t task) judge(r *rig, done bool) {
	if t.after != nil {
		t.after(r, done)
	}
}

func (r *rig) checkAfter(t task, done bool) {
	t.judge(r, done)
	r.check()
}

var runOnce = []string{"run", "--once", "--json"}

func prepareFirstRecord(r *rig) task { return task{args: []string{"run", "--once", "--json", r.root}} }

// editNotes saves in the ways that programs do. It ignores errors, since the power may be off.
func (r *rig) editNotes() {
	note := func(i int) string { return r.path(noteName(i % noteCount)) }
	first := r.random.IntN(noteCount)
	_ = os.WriteFile(note(first), []byte(r.text()), 0o644)
	_ = os.WriteFile(r.path("save.tmp"), []byte(r.text()), 0o644)
	_ = os.Rename(r.path("save.tmp"), note(first+1))
	_ = os.Remove(r.path("save.tmp"))
	_ = os.Remove(note(first + 2))
	if kernelTellsMountsApart() {
		r.overwrite(note(first + 3))
	}
}

// overwrite changes a file in place, and not its size.
func (r *rig) overwrite(path string) {
	if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		_, _ = file.WriteString(r.text()[:10])
		_ = file.Close()
	}
}

// Without this only a real reboot tells sidecar that a write in place may have been undone.
func kernelTellsMountsApart() bool {
	var st unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, "/", 0, unix.STATX_MNT_ID_UNIQUE, &st) == nil && st.Mask&unix.STATX_MNT_ID_UNIQUE != 0
}

func prepareRecord(r *rig) task {
	r.editNotes()
	r.write("stays/deep/note.md", r.text())
	return task{args: runOnce}
}

func prepareDaemon(*rig) task {
	beside := func(r *rig, p *process, relieve func()) {
		for !strings.Contains(p.stderr.String(), "Watching ") {
			select {
			case <-p.stderr.grown:
			case <-p.exited:
				return
			}
		}
		synced := func() bool {
			sync := r.finish(r.program(sidecar, "sync"))
			require.NotContains(r, sync.stderr, "damaged")
			return sync.code == 0
		}
		for range 2 {
			r.editNotes()
			if synced() {
				continue
			}
			relieve()
			if !synced() {
				p.signal(syscall.SIGTERM)
				require.True(r, p.wasKilled(), "a daemon must resume by itself: %s", p.stderr)
				return
			}
		}
		p.signal(syscall.SIGTERM)
	}
	return task{args: []string{"run", "--no-mount", "--json"}, beside: beside, after: func(r *rig, _ bool) { r.remove("save.tmp") }}
}

func prepareRestore(r *rig) task {
	r.rewriteNotes()
	r.must(runOnce...)
	then, wanted := strings.Count(logIn(r.state), "\n")-1, r.files(r.path("memory"))
	r.rewriteNotes()
	r.remove(noteName(0))
	replaced := r.files(r.path("memory"))
	after := func(r *rig, done bool) {
		found := r.files(r.path("memory"))
		for name, content := range wanted {
			if found[name] != content {
				require.False(r, done, "%s was restored, and is not", name)
				require.Equal(r, replaced[name], found[name], "%s is neither old nor new", name)
			} else if replaced[name] != "" {
				require.Contains(r, logIn(r.state), digest(replaced[name]), "%s was replaced unrecorded", name)
			}
		}
	}
	return task{args: []string{"restore", "--yes", "shop/memory", "--at", fmt.Sprint(then)}, after: after}
}

func (r *rig) noise(size int) string {
	noise := make([]byte, size)
	for i := range noise {
		noise[i] = byte(r.random.Uint32())
	}
	return "\x00" + string(noise)
}

func preparePurge(r *rig) task {
	leaked, cleaned := r.noise(4<<10), r.text()
	r.secrets[digest(leaked)], r.secrets[digest(cleaned)] = true, true // the next purge takes the second
	r.write("leak.md", leaked)
	r.must(runOnce...)
	r.write("leak.md", cleaned)
	return task{args: []string{"purge", "--yes", "shop/leak.md"}, after: func(r *rig, done bool) {
		if done && !r.blinded {
			r.requireNoKeys(r.state, map[string]string{digest(leaked): "purge"})
		}
	}}
}

func prepareRetention(r *rig) task {
	old := r.noise(36 << 10) // two are past history.max_size
	r.write("churn.bin", old)
	r.must(runOnce...)
	r.write("churn.bin", r.noise(len(old)))
	return task{args: runOnce, after: func(r *rig, done bool) {
		needs := func(i incident) bool { return slices.Contains(i.Names, "shop/churn.bin") }
		if done && !r.blinded && !slices.ContainsFunc(r.status(1).Incidents, needs) {
			r.requireNoKeys(r.state, map[string]string{digest(old): "retention"})
		}
	}}
}

// preparePacking leaves versions to be made deltas, and then so many that retention takes a base from among them.
func preparePacking(r *rig) task {
	shared := r.noise(2 << 10)
	for round := range 5 {
		r.write("packed.bin", shared+r.noise(8<<10))
		r.must(map[bool][]string{true: runOnce, false: {"sync"}}[round == 2]...)
	}
	r.write("packed.bin", shared+r.noise(24<<10))
	return task{args: runOnce}
}

// prepareMigration is for a second state, of format 1.
func prepareMigration(r *rig) task {
	state := r.diskDir() + "/var/old"
	r.remove(state)
	for name, content := range r.files(format1()) {
		require.NoError(r, durable.MkdirAll(filepath.Dir(state+"/"+name)))
		require.NoError(r, durable.WriteFile(state+"/"+name, []byte(content)))
	}
	log, checkpoint := logIn(state), r.dir+"/checkpoint"
	r.write(checkpoint, r.ok("checkpoint", "--state", state))
	migrate := []string{"run", "--once", "--state", state}
	return task{args: migrate, after: func(r *rig, _ bool) {
		r.ok(migrate...)
		require.Equal(r, "2\n", r.read(state+"/format"))
		require.True(r, strings.HasPrefix(logIn(state), log))
		require.Contains(r, r.ok("verify", "--state", state, "--checkpoint", checkpoint), " stored versions verify; 2 shredded")
		require.NoFileExists(r, state+"/blobs/000002.pack", "its versions were packed")
	}}
}

// startCopy makes one on the rig's disk, in place of any earlier, and returns the command that adopts it into another state.
func (r *rig) startCopy(into string) (adopt []string) {
	destination := r.diskDir() + "/copies"
	r.remove(destination)
	r.remove(r.state + "/backup")
	r.must("backup", "init", destination, "--identity", r.identity())
	return []string{"adopt", destination, "--identity", r.identity(), "--state", into, "--yes", "--json"}
}

// prepareBackup leaves a purge to reach the copy, so that a new one is written and the old one removed.
func prepareBackup(r *rig) task {
	purge := preparePurge(r)
	scratch := r.dir + "/adopted"
	adopt := r.startCopy(scratch)
	r.must(purge.args...)
	r.editNotes()
	copied := decode[struct{ Receipts int }](r.T, r.ok("backup", "check", "--json")).Receipts
	return task{args: []string{"backup"}, after: func(r *rig, done bool) {
		adopted := decode[struct{ Receipts, Lacking int }](r.T, r.ok(adopt...))
		r.remove(scratch)
		require.Zero(r, adopted.Lacking)
		require.GreaterOrEqual(r, adopted.Receipts, copied)
		require.False(r, done && adopted.Receipts == copied, "what it acknowledged is not there")
		r.ok("backup")
		r.ok("backup", "check", "--identity", r.identity())
		require.Len(r, must(filepath.Glob(r.diskDir()+"/copies/*/000000-*")), 1, "one copy is left")
	}}
}

// prepareAdopt is for a second state.
func prepareAdopt(r *rig) task {
	state := r.diskDir() + "/var/adopted"
	r.remove(state)
	adopt, copied := r.startCopy(state), strings.Count(logIn(r.state), "\n")
	return task{args: adopt, after: func(r *rig, done bool) {
		if !done && r.finish(r.program(sidecar, "sync", "--state", state)).code != 0 {
			require.Empty(r, logIn(state), "it is there whole, or not at all")
			r.ok(adopt...)
		}
		r.ok("verify", "--state", state)
		require.Contains(r, r.ok("log", "--state", state, "--since", fmt.Sprint(copied-1)), " adopted ")
	}}
}

// prepareRepair leaves the most that a crash can: a tail, a torn slot and no index.
func prepareRepair(r *rig) task {
	r.edit(r.state+logFile, func(log string) string { return log + `{"v":1,"i` })
	r.edit(r.state+headFile, func(head string) string { return flip(head, 40) })
	r.remove(r.state + "/cache")
	return task{args: runOnce}
}

func prepareRecover(r *rig) task {
	log := r.read(r.state + logFile)
	damaged := flip(log, 20)
	delete(r.promised, log[:strings.Index(log, "\n")+1])
	r.write(r.state+logFile, damaged)
	return task{args: []string{"recover", "--yes"}, after: func(r *rig, done bool) {
		// One that was cut short before it changed anything is the owner's to give again.
		if !done && r.finish(r.program(sidecar, runOnce...)).code == 4 {
			require.Equal(r, damaged, logIn(r.state))
			r.must("recover", "--yes")
		}
	}}
}
