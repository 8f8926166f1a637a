//go:build linux

package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds every wait, so that a hang fails one test.
const patience = time.Minute

// Where sidecar keeps them by default, below a test's folder.
const (
	stateInWorld  = "/home/.local/state/sidecar"
	configInWorld = "/home/.config/sidecar/sidecar.toml"
)

// world is a temporary home with one folder of memory, the root "shop".
type world struct {
	*testing.T
	dir, root, state, config, mount string

	heavy bool // its daemons do so much work that they go without the race detector

	extraTime time.Duration // that each of its programs may run

	env  []string
	user *syscall.Credential // nil for the test's own
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	return newSerialWorld(t)
}

func newSerialWorld(t *testing.T) *world {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	w := &world{
		T: t, dir: dir, root: dir + "/shop", mount: dir + "/mnt",
		state: dir + stateInWorld, config: dir + configInWorld,
	}
	w.env, err = isolate(dir)
	require.NoError(t, err)
	return w
}

// isolate makes a home and an empty root in dir, and returns an environment that keeps sidecar there.
// Nothing else is inherited than PATH, so no agent's variable leads to a real home, and none to a real desktop.
func isolate(dir string) (env []string, err error) {
	for _, sub := range []string{"home", "run", "tmp", "shop"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o755); err != nil {
			return nil, err
		}
	}
	return []string{
		"HOME=" + dir + "/home", "XDG_RUNTIME_DIR=" + dir + "/run", "TMPDIR=" + dir + "/tmp", "TZ=UTC", "SIDECAR_SYSTEM_ROOT=" + dir + "/system",
		"PATH=" + filepath.Dir(sidecar) + ":" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}, nil
}

// unprivileged has sidecar run as a user whom file modes bind.
func (w *world) unprivileged() {
	if os.Geteuid() != 0 {
		return
	}
	const nobody = 65534
	w.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	require.NoError(w, os.Chmod(filepath.Dir(w.dir), 0o755))
	require.NoError(w, filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, nobody, nobody)
	}))
}

// path returns an absolute path as it is, and takes any other to be in the root.
func (w *world) path(rel string) string {
	if filepath.IsAbs(rel) {
		return rel
	}
	return filepath.Join(w.root, rel)
}

func (w *world) write(rel, content string) {
	w.Helper()
	require.NoError(w, os.MkdirAll(filepath.Dir(w.path(rel)), 0o755))
	require.NoError(w, os.WriteFile(w.path(rel), []byte(content), 0o644))
}

func (w *world) read(rel string) string {
	w.Helper()
	content, err := os.ReadFile(w.path(rel))
	require.NoError(w, err)
	return string(content)
}

func (w *world) edit(rel string, change func(string) string) { w.write(rel, change(w.read(rel))) }

func (w *world) remove(rel string) {
	w.Helper()
	require.NoError(w, os.RemoveAll(w.path(rel)))
}

// startOver removes the record, and every sign that there was one.
func (w *world) startOver() {
	w.remove(w.state)
	w.remove(w.dir + "/home/.local/share/sidecar")
}

func (w *world) rename(from, to string) {
	w.Helper()
	require.NoError(w, os.Rename(w.path(from), w.path(to)))
}

// link makes rel a symbolic link, whatever it was.
func (w *world) link(rel, target string) {
	w.Helper()
	w.remove(rel)
	require.NoError(w, os.MkdirAll(filepath.Dir(w.path(rel)), 0o755))
	require.NoError(w, os.Symlink(target, w.path(rel)))
}

func (w *world) chmod(rel string, mode os.FileMode) {
	w.Helper()
	require.NoError(w, os.Chmod(w.path(rel), mode))
}

// files returns the content of each regular file below a folder, by relative path.
func (w *world) files(dir string) map[string]string {
	w.Helper()
	files := map[string]string{}
	require.NoError(w, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[strings.TrimPrefix(path, dir+"/")] = w.read(path)
		}
		return err
	}))
	return files
}

func (w *world) program(name string, args ...string) *exec.Cmd {
	if name == "git" || name == "sh" && strings.Contains(strings.Join(args, " "), "git ") {
		w.needProgram("git")
	}
	ctx, cancel := context.WithTimeout(context.Background(), scaled(2*patience, 10*patience)+w.extraTime)
	w.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.dir, w.env, &syscall.SysProcAttr{Credential: w.user}
	return cmd
}

func (w *world) needProgram(name string) {
	w.Helper()
	_, missing := exec.LookPath(name)
	need(w.T, missing == nil, name)
}

type result struct {
	code           int
	stdout, stderr string
}

func (w *world) finish(cmd *exec.Cmd) result {
	w.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(w, err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// exits runs sidecar and requires an exit code.
func (w *world) exits(code int, args ...string) result {
	w.Helper()
	r := w.finish(w.program(sidecar, args...))
	require.Equal(w, code, r.code, "sidecar %q\n%s%s", args, r.stdout, r.stderr)
	return r
}

// ok runs sidecar, requires success, and returns its output.
func (w *world) ok(args ...string) string {
	w.Helper()
	return w.exits(0, args...).stdout
}

// record records the root with no daemon.
func (w *world) record(flags ...string) {
	w.Helper()
	w.ok(append([]string{"run", "--once", w.root}, flags...)...)
}

// The JSON is spelt out again here, so that a renamed key fails a test.
type (
	status struct {
		State   string `json:"state"`
		Running bool   `json:"running"`
		Mount   string `json:"mount"`
		Files   int    `json:"files"`
		Chain   struct {
			Verdict  string `json:"verdict"`
			Receipts int    `json:"receipts"`
			Detail   string `json:"detail"`
		} `json:"chain"`
		Pins struct {
			Count       int      `json:"count"`
			Fingerprint string   `json:"fingerprint"`
			Changed     []string `json:"changed"`
			Added       []string `json:"added"`
			Removed     []string `json:"removed"`
		} `json:"pins"`
		Unchecked  []obstacle `json:"unchecked"`
		Refused    []obstacle `json:"refused"`
		Incidents  []incident `json:"incidents"`
		Unrecorded int        `json:"unrecorded"`
		Problems   []string   `json:"problems"`
		Notices    []string   `json:"notices"`
	}
	obstacle struct {
		Name   string `json:"name"`
		Reason string `json:"reason"`
	}
	incident struct {
		ID    *int     `json:"id"`
		Kind  string   `json:"kind"`
		Names []string `json:"names"`
	}
	receipt struct {
		ID      string   `json:"id"`
		Host    string   `json:"host"`
		Seq     int      `json:"seq"`
		Causes  []string `json:"causes"`
		Type    string   `json:"type"`
		Payload struct {
			Ref struct {
				Kind   string `json:"kind"`
				ID     string `json:"id"`
				Hash   string `json:"hash"`
				Stored bool   `json:"stored"`
			} `json:"ref"`
			Name     string `json:"name"`
			Link     string `json:"link"`
			Rule     string `json:"ruleId"`
			Reason   string `json:"reason"`
			Shredded bool   `json:"shredded"`
			Cause    string `json:"cause"`
			Writer   *struct {
				Program string `json:"program"`
				PID     int    `json:"pid"`
				UID     int    `json:"uid"`
			} `json:"writer"`
		} `json:"payload"`
	}
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

var stateOfExitCode = map[int]string{0: "ok", 1: "attention", 3: "degraded", 4: "broken"}

// status requires an exit code of status, and the state that goes with it.
func (w *world) status(code int, flags ...string) status {
	w.Helper()
	s := decode[status](w.T, w.exits(code, append([]string{"status", "--json"}, flags...)...).stdout)
	require.Equal(w, stateOfExitCode[code], s.State)
	return s
}

func (w *world) receipts(args ...string) (receipts []receipt) {
	w.Helper()
	for line := range strings.Lines(w.ok(append([]string{"log", "--json"}, args...)...)) {
		receipts = append(receipts, decode[receipt](w.T, line))
	}
	return receipts
}

func (r receipt) isAboutFile() bool { return r.Payload.Ref.Kind == "note" }

// changes returns the files' receipts as "created shop/a.md" and the like.
func changes(receipts []receipt) (lines []string) {
	for _, r := range receipts {
		if r.isAboutFile() {
			lines = append(lines, strings.TrimPrefix(r.Type, "data.")+" "+r.Payload.Ref.ID)
		}
	}
	return lines
}

// fold returns the hash of each regular file that the receipts leave in the root.
func fold(receipts []receipt) map[string]string {
	hashes := map[string]string{}
	for _, r := range receipts {
		if rel, inRoot := strings.CutPrefix(r.Payload.Ref.ID, "shop/"); r.isAboutFile() && inRoot {
			hashes[rel] = r.Payload.Ref.Hash
			if r.Type == "data.deleted" || r.Payload.Link != "" {
				delete(hashes, rel)
			}
		}
	}
	return hashes
}

func digest(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

func digests(files map[string]string) map[string]string {
	hashes := map[string]string{}
	for name, content := range files {
		hashes[name] = digest(content)
	}
	return hashes
}

// withAndWithoutDaemon runs a test both ways. It is given the way to start recording.
func withAndWithoutDaemon(t *testing.T, test func(w *world, begin func(flags ...string))) {
	t.Parallel()
	t.Run("running", func(t *testing.T) {
		w := newWorld(t)
		test(w, func(flags ...string) { w.start(append([]string{w.root, "--no-mount"}, flags...)...) })
	})
	t.Run("stopped", func(t *testing.T) {
		w := newWorld(t)
		test(w, w.record)
	})
}
