//go:build linux

package main

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// onTerminal runs sidecar on a real terminal. All its output is the process's stdout.
func (w *world) onTerminal(args ...string) (p *process, keyboard *os.File) {
	return w.onTerminalOf(200, args...)
}

func (w *world) onTerminalOf(columns uint16, args ...string) (p *process, keyboard *os.File) {
	keyboard, screen, err := pty.Open()
	require.NoError(w, err)
	require.NoError(w, pty.Setsize(screen, &pty.Winsize{Rows: 50, Cols: columns}))
	w.Cleanup(func() { _, _ = keyboard.Close(), screen.Close() })
	cmd := w.program(sidecar, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = screen, screen, screen
	p = w.spawn(cmd)
	shown := p.stdout
	go func() { _, _ = io.Copy(shown, keyboard) }()
	// What it printed may arrive after it has exited.
	return &process{w: w, cmd: cmd, stdout: shown, stderr: p.stderr}, keyboard
}

// screen returns all that a command shows on a wide terminal, without colour.
func (w *world) screen(args ...string) string {
	keyboard, screen, err := pty.Open()
	require.NoError(w, err)
	defer keyboard.Close()
	require.NoError(w, pty.Setsize(screen, &pty.Winsize{Rows: 24, Cols: 400}))
	cmd := w.program(sidecar, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.root, append(slices.Clone(w.env), "NO_COLOR=1"), screen, screen
	require.NoError(w, errors.Join(cmd.Start(), screen.Close()))
	shown, _ := io.ReadAll(keyboard) // which ends with an error, once the other side is closed
	_ = cmd.Wait()
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func (p *process) answer(keyboard *os.File, question, answer string) {
	p.w.Helper()
	p.awaitText(p.stdout, question)
	_, err := keyboard.WriteString(answer + "\n")
	require.NoError(p.w, err)
}

func TestApproveTakesExactlyTheBytesShown(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write("AGENTS.md", instructions)
		w.write("CLAUDE.md", instructions)
		begin()
		w.write("AGENTS.md", tampered)
		w.write("SOUL.md", tampered)
		w.write("CLAUDE.md", "what the owner saw\n")
		approve, keyboard := w.onTerminal("approve")
		approve.answer(keyboard, "Approve shop/AGENTS.md?", "")
		approve.awaitText(approve.stdout, "+what the owner saw")

		w.write("CLAUDE.md", "slipped in during the question\n")
		w.ok("sync")
		approve.answer(keyboard, "Approve shop/CLAUDE.md?", "y")
		approve.awaitText(approve.stdout, "On disk, shop/CLAUDE.md differs")
		approve.awaitText(approve.stdout, "Approve shop/SOUL.md?")
		require.NoError(w, approve.cmd.Process.Signal(os.Interrupt)) // which takes no earlier answer back
		require.Equal(w, "what the owner saw\n", w.ok("show", "--approved", "shop/CLAUDE.md"))
		require.Equal(w, []string{"changed shop/AGENTS.md", "changed shop/CLAUDE.md", "added shop/SOUL.md"}, w.differing())
	})
}

func TestColourOnlyOnATerminalThatWantsIt(t *testing.T) {
	w := newWorld(t)
	w.record()
	require.NotContains(t, w.ok("status"), "\x1b[")
	for _, setting := range []string{"", "1"} {
		w.env = append(w.env, "NO_COLOR="+setting)
		shown, _ := w.onTerminal("status")
		shown.awaitText(shown.stdout, "receipts, intact")
		require.Equal(t, setting == "", strings.Contains(shown.stdout.String(), "\x1b["))
	}
}

func TestANarrowTerminalWrapsWordsAndLeavesCommandsWhole(t *testing.T) {
	const columns = 44
	w := newWorld(t)
	w.env = append(w.env, "NO_COLOR=1")
	w.writeNotes(12)
	w.record()
	w.removeNotes(0, 8)
	w.incident()
	for _, args := range [][]string{{"status"}, {"run", "--help"}, {"restore", "--dry-run"}, {"log", "shop/memory"}} {
		piped := w.finish(w.program(sidecar, args...)).stdout
		words := strings.Fields(piped)
		shown, _ := w.onTerminalOf(columns, args...)
		require.Eventually(t, func() bool { return len(strings.Fields(shown.stdout.String())) == len(words) }, patience, time.Millisecond)
		require.Greater(t, strings.Count(shown.stdout.String(), "\n"), strings.Count(piped, "\n"))
		for line := range strings.SplitSeq(shown.stdout.String(), "\r\n") {
			if utf8.RuneCountInString(line) > columns && len(strings.Fields(line)) > 1 {
				require.Contains(t, line, "sidecar ", "only a command may be too long")
				require.Contains(t, piped, line+"\n")
			}
		}
	}
}
