//go:build linux

package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const secret = "what lies outside the root\n"

// throughBothDoors runs a test with openat2 and with the walk that stands in for it.
func throughBothDoors(t *testing.T, test func(*world)) {
	t.Parallel()
	for name, setting := range map[string]string{"openat2": "", "walk": "1"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env = append(w.env, "SIDECAR_NO_OPENAT2="+setting)
			test(w)
		})
	}
}

// watchOpens has the kernel report on some files. It returns a function that lists those opened since.
func (w *world) watchOpens(paths ...string) func() []string {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	require.NoError(w, err)
	w.Cleanup(func() { _ = unix.Close(fd) })
	watched := map[uint32]string{}
	for _, path := range paths {
		id, err := unix.InotifyAddWatch(fd, w.path(path), unix.IN_OPEN)
		require.NoError(w, err)
		watched[uint32(id)] = path
	}
	return func() (opened []string) {
		// An event about a watched file itself carries no name, so all have one size.
		for event := make([]byte, unix.SizeofInotifyEvent); ; {
			if _, err := unix.Read(fd, event); errors.Is(err, unix.EAGAIN) {
				return slices.Compact(opened)
			} else if require.NoError(w, err); binary.NativeEndian.Uint32(event[4:])&unix.IN_OPEN != 0 {
				opened = append(opened, watched[binary.NativeEndian.Uint32(event)])
			}
		}
	}
}

func (w *world) requireSecretUnrecorded() {
	w.Helper()
	w.ok("sync")
	require.NotContains(w, w.ok("log", "--json"), digest(secret))
	for name, content := range w.files(w.mount + "/current") {
		require.NotEqual(w, secret, content, name)
	}
}

func TestLinksAreRecordedAndNeverFollowed(t *testing.T) {
	throughBothDoors(t, func(w *world) {
		outside := w.dir + "/outside"
		w.write(outside+"/note.md", secret)
		w.write("sub/note.md", "inside")
		opened := w.watchOpens(outside + "/note.md")
		w.link("absolute.md", outside+"/note.md")
		w.link("folder", outside)
		w.startMounted()
		w.link("relative.md", "../outside/note.md")
		w.link("through.md", "folder/note.md")
		w.link("loop.md", "loop.md")
		w.link("sub", "../outside")

		w.requireSecretUnrecorded()
		require.Empty(w, opened())
		require.Empty(w, w.files(w.mount+"/current/shop"))
		var refused []obstacle
		for _, name := range []string{"absolute.md", "folder", "loop.md", "relative.md", "sub", "through.md"} {
			refused = append(refused, obstacle{"shop/" + name, "symlink"})
		}
		require.Equal(w, refused, w.status(0).Refused)
		log := w.receipts("shop/relative.md")
		require.Equal(w, digest("../outside/note.md"), log[0].Payload.Ref.Hash)
		require.Equal(w, "policy.guard_denied", log[1].Type)
		require.Contains(w, w.exits(1, "show", "shop/relative.md").stderr, "is a link")
	})
}

func TestAFolderSwappedWithALinkLeaksNothing(t *testing.T) {
	throughBothDoors(t, func(w *world) {
		var outside []string
		for i := range 20 {
			outside = append(outside, fmt.Sprintf("%s/outside/%d.md", w.dir, i))
			w.write(outside[i], secret)
			w.write(fmt.Sprintf("swapped/%d.md", i), "inside")
		}
		w.link(w.dir+"/spare", w.dir+"/outside")
		opened := w.watchOpens(outside...)
		w.heavy = true
		w.startMounted()
		stop := w.meanwhile(func(int) {
			_ = unix.Renameat2(unix.AT_FDCWD, w.path("swapped"), unix.AT_FDCWD, w.dir+"/spare", unix.RENAME_EXCHANGE)
		})
		for range 25 {
			w.ok("sync")
		}
		stop()

		w.requireSecretUnrecorded()
		require.Empty(w, opened())
		require.Contains(w, changes(w.receipts()), "deleted shop/swapped/0.md", "the swaps were seen")
		require.Equal(w, digests(w.files(w.root)), fold(w.receipts()))
	})
}

func TestCredentialsAreNeverOpened(t *testing.T) {
	throughBothDoors(t, func(w *world) {
		planted := []string{
			".env", "app/.env.local", "id_ed25519", "certs/server.PEM", ".ssh/config", ".git/config", "session/1.notepad",
			".claude/.credentials.json", ".claude/.credentials.json.tmp.12.ab", ".claude.json",
			".claude/projects/-p/0f3a.jsonl", ".claude/projects/-p/0f3a/tool.md", ".codex/auth.json", ".codex/config.toml",
			".gemini/oauth_creds.json", ".gemini/tmp/p/chats/1.json", ".openclaw/credentials/key.md", ".hermes/sessions/1.md",
			".openclaw/workspace/memory/.dreams/a.md", ".cline/data/secrets.json", "node_modules/x/README.md", "moved/config.toml",
		}
		for _, path := range planted {
			w.write(path, secret)
		}
		const memory = ".claude/projects/-p/memory/MEMORY.md"
		w.write(memory, "remembered")
		w.write(".claude/settings.json", secret) // status reads a few keys of it, and nothing stores it
		w.link("innocent.md", ".env")
		hasKeysToRead := func(path string) bool { return strings.HasSuffix(path, "/config.toml") }
		opened := w.watchOpens(append(slices.DeleteFunc(slices.Clone(planted), hasKeysToRead), memory)...)
		plain := w.env
		w.env = append(slices.Clone(plain), "CODEX_HOME="+w.path("moved"))
		daemon := w.startMounted()
		w.env = plain

		for _, path := range planted {
			w.chmod(path, 0o600)
		}
		require.Contains(w, w.exits(1, "approve", "--link", "--yes", "shop/innocent.md").stderr, "credentials")
		w.requireSecretUnrecorded()
		daemon.stop()
		w.status(0, "--deep")
		w.ok("sync")
		require.Equal(w, []string{memory}, opened())
		require.Contains(w, w.exits(2, "run", "--once", w.path(".ssh")).stderr, "credentials")
	})
}

func TestAHardLinkFromOutsideIsStoredOnlyOnceApproved(t *testing.T) {
	w := newWorld(t)
	w.write(w.dir+"/outside.md", secret)
	w.write("one.md", "both names are inside")
	require.NoError(t, os.Link(w.dir+"/outside.md", w.path("linked.md")))
	require.NoError(t, os.Link(w.path("one.md"), w.path("two.md")))
	w.startMounted()
	s := w.status(3)
	require.Equal(t, []obstacle{{"shop/linked.md", "hard link"}}, s.Refused)
	require.Equal(t, s.Refused, s.Unchecked)
	require.Equal(t, digest(secret), fold(w.receipts())["linked.md"])
	require.Len(t, w.files(w.mount+"/current/shop"), 2)
	require.NotContains(t, w.ok("diff", "shop/linked.md"), "outside")

	w.ok("approve", "--link", "--yes", "shop/linked.md")
	w.write(w.dir+"/outside.md", "a write that raises no notification")
	w.ok("sync")
	require.Equal(t, w.files(w.root), w.files(w.mount+"/current/shop"))
}

func TestAnApprovedLinkWatchesItsTargetAndNothingBesideIt(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write(w.dir+"/dotfiles/claude.md", instructions)
		w.write(w.dir+"/dotfiles/private.md", secret)
		w.write(w.dir+"/team/style.md", instructions)
		w.link("CLAUDE.md", "../dotfiles/claude.md")
		w.link(".claude/rules/team", w.dir+"/team")
		begin()
		require.Equal(w, []obstacle{{"shop/.claude/rules/team", "symlink"}, {"shop/CLAUDE.md", "symlink"}}, w.status(3).Unchecked)

		w.ok("approve", "--link", "--yes")
		require.Empty(w, w.status(0).Refused)
		require.Equal(w, instructions, w.ok("show", "shop/CLAUDE.md"))
		w.write(w.dir+"/dotfiles/claude.md", tampered)
		w.write(w.dir+"/team/new.md", tampered)
		require.Equal(w, []string{"changed dotfiles/claude.md", "added team/new.md"}, w.differing())

		w.link("CLAUDE.md", "../dotfiles/private.md")
		w.ok("sync")
		require.Contains(w, w.differing(), "changed shop/CLAUDE.md")
		require.NotContains(w, w.ok("log", "--json"), digest(secret))
	})
}

func TestAnotherFilesystemInsideARootIsRefused(t *testing.T) {
	throughBothDoors(t, func(w *world) {
		w.write("covered/a.md", "recorded")
		w.record()
		for _, dir := range []string{"covered", "new"} {
			mountTmpfs(w.T, w.path(dir), "1m")
			w.write(dir+"/b.md", secret)
		}
		w.ok("sync")
		s := w.status(3)
		require.Equal(w, "shop/covered", s.Unchecked[0].Name)
		require.Equal(w, "shop/new", s.Unchecked[1].Name)
		require.Equal(w, []string{"created shop/covered/a.md"}, changes(w.receipts()))
	})
}
