//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// standInSystemctl keeps a world from the machine's systemd. It returns the file in which the calls are noted.
func (w *world) standInSystemctl() (calls string) {
	calls = w.dir + "/systemctl.calls"
	w.write(calls, "")
	// A child that another test forks meanwhile would hold a script that we wrote open, and so keep it from running.
	script := fmt.Sprintf("#!/bin/sh\necho \"$*\" >> %s\n! grep . %s/systemctl.fault 2>/dev/null\n", calls, w.dir)
	w.write(w.dir+"/bin/script", script)
	require.Equal(w, result{}, w.shell("install bin/script bin/systemctl"))
	w.env = append(w.env, "PATH="+w.dir+"/bin:"+strings.TrimSuffix(sidecar, "/sidecar")+":"+os.Getenv("PATH"))
	return calls
}

// checkUnit has systemd read a unit, which it does without a running manager.
func (w *world) checkUnit(path, manager string) {
	w.Helper()
	_, missing := exec.LookPath("systemd-analyze")
	need(w.T, missing == nil, "systemd-analyze")
	require.Equal(w, result{}, w.finish(w.program("systemd-analyze", manager, "verify", "--recursive-errors=no", path)))
}

// unitCommand returns a command of a unit in which nothing is quoted.
func (w *world) unitCommand(unit, key string) *exec.Cmd {
	_, rest, _ := strings.Cut(w.read(unit), "\n"+key+"=")
	line, _, _ := strings.Cut(rest, "\n")
	words := strings.Fields(strings.TrimPrefix(line, "-"))
	return w.program(words[0], words[1:]...)
}

// startUnit starts a unit's program as systemd would, and returns once it says that it is ready.
func (w *world) startUnit(unit string) *process {
	w.Helper()
	address := fmt.Sprintf("@sidecar-test-%d-%s", os.Getpid(), w.Name())
	manager, err := net.ListenPacket("unixgram", address)
	require.NoError(w, err)
	defer manager.Close()
	cmd := w.unitCommand(unit, "ExecStart")
	cmd.Env = append(slices.Clone(cmd.Env), "NOTIFY_SOCKET="+address)
	p := w.spawn(cmd)
	message := make([]byte, 64)
	require.NoError(w, manager.SetDeadline(time.Now().Add(patience)))
	n, _, err := manager.ReadFrom(message)
	require.NoError(w, err, p.stderr)
	require.Equal(w, "READY=1", string(message[:n]))
	return p
}

// crashUnit kills a unit's program, and requires the unit to clear its mount.
func (w *world) crashUnit(unit string, p *process) {
	w.Helper()
	require.Equal(w, result{}, w.finish(w.unitCommand(unit, "ExecStopPost")))
	require.True(w, w.isMounted(w.mount), "a live mount stays")
	p.signal(syscall.SIGKILL)
	require.True(w, w.isMounted(w.mount))
	require.Equal(w, result{}, w.finish(w.unitCommand(unit, "ExecStopPost")))
	require.False(w, w.isMounted(w.mount))
}

func TestAUsersServiceIsInstalledRunAndRemoved(t *testing.T) {
	w := newWorld(t)
	needFUSE(t)
	calls, unit := w.standInSystemctl(), w.dir+"/home/.config/systemd/user/sidecar.service"
	w.write("CLAUDE.md", instructions)
	w.write(w.config, fmt.Sprintf("mount = %q\n[[root]]\npath = %q\n", w.mount, w.root))

	preview := w.ok("service", "install", "--dry-run")
	require.NoFileExists(t, unit)
	require.Empty(t, w.read(calls))
	w.ok("service", "install")
	require.Contains(t, preview, w.read(unit))
	require.Equal(t, "--user daemon-reload\n--user enable sidecar.service\n--user restart sidecar.service\n", w.read(calls))
	require.Contains(t, w.read(unit), "\nType=notify\n")
	require.Contains(t, w.read(unit), "\nRestart=always\n", "a stray SIGTERM exits 0, and must restart")
	require.Contains(t, w.read(unit), "\nRestartPreventExitStatus=4 EXEC\n", "a panic exits 2, and must restart")
	w.checkUnit(unit, "--user")

	p := w.startUnit(unit)
	require.Equal(t, instructions, w.read(w.mount+"/current/shop/CLAUDE.md"), "ready means recorded and mounted")
	w.ok("service", "install") // again, as after an upgrade
	w.crashUnit(unit, p)

	w.write(calls, "")
	w.ok("service", "uninstall", "--dry-run")
	require.FileExists(t, unit)
	w.ok("service", "uninstall")
	require.NoFileExists(t, unit)
	require.Contains(t, w.ok("service", "uninstall"), "no service to remove")
	require.Equal(t, "--user disable --now sidecar.service\n--user daemon-reload\n", w.read(calls))
	require.Equal(t, instructions, w.ok("show", "shop/CLAUDE.md"))
}

func TestTheSystemsServiceIsInstalledRunAndRemoved(t *testing.T) {
	m := newShared(t)
	needFUSE(t)
	calls, unit := m.standInSystemctl(), m.dir+"/system/etc/systemd/system/sidecar.service"
	m.guest.env = append(slices.Clone(m.env), "HOME="+m.home)
	install := append([]string{"service", "install", "--system"}, m.allow()...)
	m.write(m.config, fmt.Sprintf("mount = %q\n", m.mount))

	require.Contains(t, m.exits(2, install[:3]...).stderr, "name them with --allow USER")
	require.Contains(t, m.guest.exits(2, install...).stderr, "Try: sudo sidecar service install --system")
	require.Contains(t, m.guest.ok(append(install, "--dry-run")...), "WantedBy=multi-user.target")
	require.Equal(t, result{}, m.shell("cp "+sidecar+" "+m.home))
	require.Contains(t, m.finish(m.program(m.home+"/sidecar", install...)).stderr, "could replace the program")
	require.NoFileExists(t, unit)

	m.env = append(m.env, fmt.Sprint("SUDO_USER=", guestID))
	m.ok("service", "install", "--system", "--home", m.home)
	require.Equal(t, "daemon-reload\nenable sidecar.service\nrestart sidecar.service\n", m.read(calls))
	m.checkUnit(unit, "--system")
	p := m.startUnit(unit)
	require.Equal(t, result{stdout: "The guest's own.\n"}, m.guest.shell("cat "+m.mount+"/current/claude/CLAUDE.md"))
	m.crashUnit(unit, p)
	m.startUnit(unit).stop()
	require.Contains(t, m.ok("status"), "no; to start: sudo systemctl start sidecar")
	require.Contains(t, m.ok("service", "uninstall"), "sudo sidecar service uninstall --system")

	m.ok("service", "uninstall", "--system")
	require.NoFileExists(t, unit)
	require.Equal(t, "none", m.guest.status(3).Chain.Verdict, "the guest no longer looks for it")
	m.ok("verify")
}

func TestAUnitCarriesOddPathsAndTheAgentsVariables(t *testing.T) {
	w := newWorld(t)
	w.standInSystemctl()
	odd, unit := w.dir+"/100% $odd; dir", w.dir+"/home/.config/systemd/user/sidecar.service"
	require.Equal(t, result{}, w.finish(w.program("install", "-D", sidecar, odd+"/sidecar")))
	w.env = append(w.env, "CODEX_HOME="+odd+`/"codex"`)
	r := w.finish(w.program(odd+"/sidecar", "service", "install", "--state", odd+`/a\b`))
	require.Equal(t, 0, r.code, r.stderr)
	require.Contains(t, w.read(unit), fmt.Sprintf(`ExecStart="%s/100%%%% $odd; dir/sidecar" run --state "%[1]s/100%%%% $$odd; dir/a\\b"`, w.dir))
	require.Contains(t, w.read(unit), fmt.Sprintf(`Environment="CODEX_HOME=%s/100%%%% $odd; dir/\"codex\""`, w.dir))
	w.checkUnit(unit, "--user") // which finds the program only if it reads the path as we meant it
	condition := regexp.MustCompile(`(?m)^Condition.*`).FindString(w.read(unit))
	require.Zero(t, w.finish(w.program("systemd-analyze", "condition", condition)).code)
	w.remove(odd + "/sidecar")
	require.Equal(t, 1, w.finish(w.program("systemd-analyze", "condition", condition)).code, "a program that is gone is not started")
	require.Contains(t, w.exits(2, "service", "install", "--state", "two\nlines").stderr, "not plain text")
	require.Regexp(t, `replaces these settings of the earlier unit:\n  ExecStart=.* --state .*\n$`, w.ok("service", "install"))
}

func TestInstallingAServiceSaysWhatIsInTheWay(t *testing.T) {
	w := newWorld(t)
	w.standInSystemctl()
	unit := w.dir + "/home/.config/systemd/user/sidecar.service"
	run := w.start(w.root, "--no-mount")
	require.Contains(t, w.exits(2, "service", "install").stderr, "already running")
	run.stop()

	w.write(unit, "[Service]\nExecStart=/bin/true\n")
	for _, verb := range []string{"install", "uninstall"} {
		require.Contains(t, w.exits(1, "service", verb).stderr, "was not written by sidecar")
	}
	w.remove(unit)
	w.write(w.dir+"/systemctl.fault", "Failed to connect to bus\n")
	require.Contains(t, w.exits(1, "service", "install").stderr, "is written, but systemctl --user daemon-reload failed (exit status 1): Failed to connect to bus")
	require.Contains(t, w.exits(1, "service", "uninstall").stderr, "is left in place")
	w.env = append(w.env, "PATH="+w.root)
	require.Contains(t, w.exits(1, "service", "install").stderr, "there is no systemctl here")
}
