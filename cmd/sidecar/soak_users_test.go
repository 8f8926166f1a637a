//go:build linux

package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func (w *world) isDenied(program string, args ...string) {
	w.Helper()
	r := w.finish(w.program(program, args...))
	require.Contains(w, r.stderr, "Permission denied", "%s %q", program, args)
	require.Empty(w, r.stdout)
}

// requireKeptOut has another user try each way into a running daemon's record.
func (r *rig) requireKeptOut(other *world) {
	mount := r.status(1).Mount
	for _, dir := range []string{filepath.Dir(r.dir), r.dir, filepath.Dir(r.state)} {
		r.chmod(dir, 0o755)
	}
	require.Equal(r, tampered, other.finish(other.program("cat", r.path("CLAUDE.md"))).stdout, "only sidecar's own modes stand in the way")
	requireRefused := func() {
		for _, command := range [][]string{{"log"}, {"show", "shop/CLAUDE.md"}, {"sync"}, {"approve", "--yes"}, {"restore", "--yes"}} {
			refused := other.finish(other.program(sidecar, command...))
			require.NotZero(r, refused.code, command)
			require.Empty(r, refused.stdout, command)
		}
	}
	other.isDenied("ls", r.state)
	requireRefused()
	if mount != "" {
		require.Equal(r, tampered, r.finish(r.program("cat", mount+"/current/shop/CLAUDE.md")).stdout)
		other.isDenied("cat", mount+"/current/shop/CLAUDE.md") // which the kernel has just cached
		other.isDenied("ls", mount+"/")
	}

	// An owner who opens the folder and the socket up still has the files' modes, and the daemon's check of its peer.
	r.chmod(r.state, 0o755)
	r.chmod(r.state+"/control.sock", 0o666)
	for name := range r.files(r.state) {
		other.isDenied("cat", r.state+"/"+name)
	}
	requireRefused()
}

func TestSoakUsers(t *testing.T) {
	t.Parallel()
	need(t, os.Geteuid() == 0, "root, to be other users")
	for _, owner := range []string{"unprivileged", "root"} {
		t.Run(owner, func(t *testing.T) {
			r := newRig(newWorld(t), 0)
			r.write(r.config, "discover = false\nmount = '"+r.mount+"'\n")
			if owner == "unprivileged" {
				r.unprivileged()
			} else {
				needFUSE(t)
			}
			r.bait()
			other := r.as(strangerID)
			// Where /dev/fuse is closed to the user, the daemon carries on without a mount.
			mayMount := r.finish(r.program("sh", "-c", "test -w /dev/fuse && command -v fusermount3")).code == 0
			for range 2 {
				daemon := r.start()
				require.Equal(t, mayMount || owner == "root", r.status(1).Mount != "", daemon.stderr.String())
				text := r.text()
				r.write(noteName(0), text)
				daemon.awaitVersion("shop/"+noteName(0), text)
				r.requireKeptOut(other)
				daemon.signal(syscall.SIGKILL)
				r.promise(daemon.stdout.String())
			}
			r.check()
		})
	}
}
