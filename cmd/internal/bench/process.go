//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// bench is one run of the benchmark.
type bench struct {
	sidecar, dir, histories string
	files, runs             int
	pasts                   map[string]past // that have been made

	mu       sync.Mutex
	cleanUps []func()
}

// later returns a function that does some cleaning up, which is otherwise done at the end.
func (b *bench) later(cleanUp func()) func() {
	b.mu.Lock()
	defer b.mu.Unlock()
	cleanUp = sync.OnceFunc(cleanUp)
	b.cleanUps = append(b.cleanUps, cleanUp)
	return cleanUp
}

func (b *bench) cleanUp() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, cleanUp := range slices.Backward(b.cleanUps) {
		cleanUp()
	}
}

// installed returns a copy of a program. As the linker leaves it, it is cached in small pages,
// and starts a millisecond later than the peers and any installed sidecar do.
func (b *bench) installed(program string) string {
	copied := b.fresh("installed")
	run(b.command("install", must(filepath.Abs(program)), copied))
	return copied
}

// command inherits only PATH, so that no agent's real home is seen.
func (b *bench) command(name string, args ...string) *exec.Cmd {
	home := b.made("home", func(home string) {
		write(home+"/.gitconfig", []byte("[user]\nname = bench\nemail = bench@example.com\n[gc]\nauto = 0\n"))
	})
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	return cmd
}

// at returns a command of sidecar's on a state.
func (b *bench) at(state string, args ...string) *exec.Cmd {
	return b.command(b.sidecar, append(args, "--state", state)...)
}

// git returns a shell script that has a repository apart from its work tree.
func (b *bench) git(repository, tree, script string) *exec.Cmd {
	cmd := b.command("sh", "-c", script)
	cmd.Dir, cmd.Env = tree, append(cmd.Env, "GIT_DIR="+repository, "GIT_WORK_TREE="+tree)
	return cmd
}

// run runs a command that must succeed, and returns all that it printed.
func run(cmd *exec.Cmd) string {
	output, err := cmd.CombinedOutput()
	if err != nil {
		panic(fmt.Errorf("%s: %w\n%s", cmd, err, output))
	}
	return string(output)
}

// process is a command that runs until it is stopped.
type process struct {
	pid   int
	lines *bufio.Scanner
	stop  func()
}

func (b *bench) start(cmd *exec.Cmd) *process {
	output, input, err := os.Pipe()
	check(err)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = input, input, &syscall.SysProcAttr{Setpgid: true}
	check(cmd.Start())
	check(input.Close())
	return &process{cmd.Process.Pid, bufio.NewScanner(output), b.later(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		_, _ = io.Copy(io.Discard, output)
		_ = cmd.Wait()
		_ = output.Close()
	})}
}

// await reads up to a line that holds some text.
func (p *process) await(text string) {
	var last string
	for p.lines.Scan() {
		last = p.lines.Text()
		if strings.Contains(last, text) {
			return
		}
	}
	panic(fmt.Errorf("a process ended before it said %q: %s", text, last))
}

// daemon returns once a run on a state is up, with its mount.
func (b *bench) daemon(state string, args ...string) *process {
	p := b.start(b.at(state, append([]string{"run", "--json", "--mount", b.dir + "/mount"}, args...)...))
	p.await("Watching ")
	return p
}
