//go:build linux

package main

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// transcript is a process's output, which a test can wait on.
type transcript struct {
	mu    sync.Mutex
	text  strings.Builder
	grown chan struct{}
}

func newTranscript() *transcript { return &transcript{grown: make(chan struct{}, 1)} }

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.grown <- struct{}{}:
	default:
	}
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// process is a sidecar that runs in the background.
type process struct {
	w              *world
	cmd            *exec.Cmd
	stdout, stderr *transcript
	exited         chan struct{}
}

func (w *world) spawn(cmd *exec.Cmd) *process {
	w.Helper()
	p := &process{w, cmd, newTranscript(), newTranscript(), make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout, cmd.Stderr = p.stdout, p.stderr
	}
	require.NoError(w, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	w.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGCONT)
		p.signal(syscall.SIGTERM)
		_ = unix.Unmount(w.mount, unix.MNT_FORCE|unix.MNT_DETACH)
		require.NotContains(w, p.stderr.String(), "DATA RACE")
		require.NotContains(w, p.stderr.String(), "panic")
	})
	return p
}

// start runs the daemon, printing receipts, and returns once it is up.
func (w *world) start(args ...string) *process {
	w.Helper()
	binary := longRunning()
	if w.heavy {
		binary = sidecar
	}
	cmd := w.program(binary, append([]string{"run", "--json"}, args...)...)
	cmd.Env = append(slices.Clone(cmd.Env), "PATH="+filepath.Dir(cmd.Path)+":"+os.Getenv("PATH")) // so that it calls itself sidecar
	p := w.spawn(cmd)
	p.awaitText(p.stderr, "Watching ")
	return p
}

// startMounted runs the daemon on the root, with a real mount.
func (w *world) startMounted(flags ...string) *process {
	w.Helper()
	needFUSE(w.T)
	return w.start(append([]string{w.root, "--mount", w.mount}, flags...)...)
}

func (p *process) await(t *transcript, what string, done func(text string) bool) {
	p.w.Helper()
	for timeout, alive := time.After(patience), true; !done(t.String()); {
		require.True(p.w, alive, "exited before %s:\n%s%s", what, p.stdout, p.stderr)
		select {
		case <-t.grown:
		case <-p.exited:
			alive = false
		case <-timeout:
			require.FailNow(p.w, "never saw "+what, "%s%s", p.stdout, p.stderr)
		}
	}
}

func (p *process) awaitText(t *transcript, text string) {
	p.w.Helper()
	p.await(t, text, func(all string) bool { return strings.Contains(all, text) })
}

// printed returns the receipts that the daemon has acknowledged so far.
func (p *process) printed() (receipts []receipt) {
	for line := range strings.Lines(p.stdout.String()) {
		if strings.HasSuffix(line, "\n") {
			receipts = append(receipts, decode[receipt](p.w.T, line))
		}
	}
	return receipts
}

// awaitVersion waits for the daemon to record some content by itself, with no sync to prompt it.
func (p *process) awaitVersion(name, content string) {
	p.w.Helper()
	p.awaitText(p.stdout, `"id":"`+name+`","hash":"`+digest(content))
}

// awaitDisk waits until the receipts that the daemon wrote by itself fold to what is in the root.
func (p *process) awaitDisk() {
	p.w.Helper()
	onDisk := map[string]string{}
	if _, err := os.Stat(p.w.root); err == nil {
		onDisk = digests(p.w.files(p.w.root))
	}
	p.await(p.stdout, "the disk's state", func(string) bool { return maps.Equal(fold(p.printed()), onDisk) })
}

// signal ends the process and returns its exit code.
func (p *process) signal(signal os.Signal) int {
	_ = p.cmd.Process.Signal(signal)
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) stop() {
	p.w.Helper()
	require.Equal(p.w, 0, p.signal(syscall.SIGTERM), p.stderr.String())
}

// freeze returns once every thread of the process has stopped, or it has exited.
func (p *process) freeze() (thaw func()) {
	if p.cmd.Process.Signal(syscall.SIGSTOP) == nil {
		_ = unix.Waitid(unix.P_PID, p.cmd.Process.Pid, new(unix.Siginfo), unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil)
	}
	return func() { require.NoError(p.w, p.cmd.Process.Signal(syscall.SIGCONT)) }
}

// meanwhile repeats some work in the background until stop is called.
func (w *world) meanwhile(work func(round int)) (stop func()) {
	done := make(chan struct{})
	var working sync.WaitGroup
	working.Go(func() {
		for round := 0; ; round++ {
			select {
			case <-done:
				return
			default:
				work(round)
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		working.Wait()
	})
	w.Cleanup(stop)
	return stop
}

func (w *world) isMounted(dir string) bool {
	return strings.Contains(w.read("/proc/self/mounts"), " "+dir+" ")
}
