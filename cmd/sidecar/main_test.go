//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// The tests in this package drive the real binary. As root they run in a mount
// namespace of their own, with an empty /mnt, so that nothing they mount
// outlives them and the machine's /mnt/agent-memory is left alone.

const binaryVariable = "SIDECAR_TEST_BINARY"

var (
	sidecar  = os.Getenv(binaryVariable)
	isolated bool // in a private mount namespace
)

func TestMain(m *testing.M) {
	if sidecar != "" {
		isolated = unix.Mount("tmpfs", "/mnt", "tmpfs", 0, "mode=755") == nil
		m.Run()
		return
	}
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "sidecar-test-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	sidecar = filepath.Join(dir, "sidecar")
	builds := []*exec.Cmd{exec.Command("go", "build", "-race=false", "-ldflags=-w", "-o", sidecar, ".")}
	builds[0].Env = append(os.Environ(), "CGO_ENABLED=0")
	if underRaceDetector() {
		builds = append(builds, exec.Command("go", "build", "-race", "-ldflags=-w", "-o", longRunning(), "."))
	}
	for _, build := range builds {
		if output, err := build.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%w: %s", err, output)
		}
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		return 0, err
	}
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), binaryVariable+"="+sidecar), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL}
	if again.Start() != nil {
		return m.Run(), nil // not permitted
	}
	var exited *exec.ExitError
	if err := again.Wait(); err != nil && !errors.As(err, &exited) {
		return 0, err
	}
	return again.ProcessState.ExitCode(), nil
}

// longRunning returns the binary for daemons, which has the race detector if the tests do.
// Short commands go without: there are thousands, and it makes each start many times slower.
func longRunning() string {
	if underRaceDetector() {
		return filepath.Join(filepath.Dir(sidecar), "race", "sidecar")
	}
	return sidecar
}

func underRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// need skips a test on a machine that cannot run it, except in CI.
func need(t *testing.T, available bool, what string) {
	t.Helper()
	if !available {
		require.NotEqual(t, "true", os.Getenv("CI"), "CI must have %s", what)
		t.Skip("needs " + what)
	}
}

func needFUSE(t *testing.T) {
	t.Helper()
	_, noHelper := exec.LookPath("fusermount3")
	need(t, unix.Access("/dev/fuse", unix.R_OK|unix.W_OK) == nil && (isolated || noHelper == nil), "FUSE")
}

// mountTmpfs mounts a small disk of the test's own.
func mountTmpfs(t *testing.T, dir, size string) {
	t.Helper()
	need(t, isolated, "the right to mount a tmpfs")
	require.NoError(t, os.MkdirAll(dir, 0o755))
	require.NoError(t, unix.Mount("tmpfs", dir, "tmpfs", 0, "size="+size))
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
}
