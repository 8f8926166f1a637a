//go:build linux

package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type (
	diagnosis struct {
		State  string    `json:"state"`
		Checks []checked `json:"checks"`
	}
	checked struct {
		Check, Host, State, Detail, Remedy string
		LastCalled                         time.Time `json:"last_called"`
	}
)

// diagnosed returns the checks in doctor's JSON, as "disk", "hooks codex" and the like.
func (w *world) diagnosed(r result) map[string]checked {
	w.Helper()
	d, checks := decode[diagnosis](w.T, r.stdout), map[string]checked{}
	for _, c := range d.Checks {
		checks[strings.TrimSpace(c.Check+" "+c.Host)] = c
		require.Equal(w, c.State != "ok", c.Remedy != "", "%+v", c)
	}
	require.Equal(w, d.State == "fault", r.code == 1, r.stdout)
	return checks
}

// doctor requires an exit code, and that one check has a state. It returns that check.
func (w *world) doctor(code int, check, state string, flags ...string) checked {
	w.Helper()
	c := w.diagnosed(w.exits(code, append([]string{"doctor", "--json"}, flags...)...))[check]
	require.Equal(w, state, c.State, "%s: %+v", check, c)
	return c
}

func TestDoctorOnANewMachineWritesNothingAndFindsNoFault(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "SIDECAR_NO_OPENAT2=1")
	checks := w.diagnosed(w.exits(0, "doctor", "--json"))
	require.Equal(t, "sidecar run", checks["record"].Remedy)
	require.Equal(t, "warning", checks["openat2"].State)
	words := w.ok("doctor")
	for _, check := range strings.Fields("config record disk fuse mount openat2 watches attribution hosts settings") {
		require.Regexp(t, `(?m)^(ok|warning) +`+check+` `, words)
	}
	require.Contains(t, words, "\n0 faults, ")
	for _, dir := range []string{"home", "run", "tmp"} {
		entries, err := os.ReadDir(w.dir + "/" + dir)
		require.NoError(t, err)
		require.Empty(t, entries)
	}
}

func TestDoctorTellsAnOrdinaryUserWhatTheyLack(t *testing.T) {
	w := newWorld(t)
	need(t, isolated, "a /mnt of its own")
	point := "/mnt/for-doctor/agent memory"
	w.write(w.config, `mount = "`+point+`"`)
	w.unprivileged()
	checks := w.diagnosed(w.exits(1, "doctor", "--json"))
	require.Equal(t, "warning", checks["attribution"].State)
	require.Equal(t, "fault", checks["mount"].State, "the configuration asks for it")
	command, isSudo := strings.CutPrefix(checks["mount"].Remedy, "sudo ")
	require.True(t, isSudo, command)

	asRoot := w.program("sh", "-c", command)
	asRoot.SysProcAttr = nil
	require.Equal(t, result{}, w.finish(asRoot))
	require.Equal(t, "ok", w.diagnosed(w.finish(w.program(sidecar, "doctor", "--json")))["mount"].State)

	w.remove(w.config)
	w.doctor(0, "mount", "warning")
	require.Contains(t, w.doctor(1, "disk", "fault", "--state", "/mnt/for-doctor/state").Detail, "permission denied")
}

func TestDoctorSeesTheRunAndItsFaults(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", instructions)
	daemon := w.startMounted()
	w.write("CLAUDE.md", tampered)
	w.doctor(0, "record", "ok")
	require.Equal(t, "mounted at "+w.mount, w.doctor(0, "mount", "ok").Detail)
	w.write(w.home(".codex/AGENTS.md"), instructions)
	require.Contains(t, w.doctor(0, "hosts codex", "warning").Detail, "is not watched")
	daemon.stop()
	w.ok("run", "--once")
	w.doctor(0, "hosts codex", "ok")
	require.Contains(t, w.doctor(0, "record", "warning").Detail, "nothing is watching")

	w.write(w.config, `mount = "`+w.root+`"`)
	require.Contains(t, w.doctor(1, "mount", "fault").Detail, "is not empty")
	w.write(w.config, "\nmuont = 1")
	require.Contains(t, w.doctor(1, "config", "fault").Detail, "line 2")
	w.remove(w.config)
	require.Contains(t, w.doctor(1, "record", "fault", "--state", w.root).Detail, "is not a state")
	w.write(w.state+"/head", "")
	require.Equal(t, "sidecar recover", w.doctor(1, "record", "fault").Remedy)
}

func TestDoctorFindsAFullDisk(t *testing.T) {
	w := newWorld(t)
	mountTmpfs(t, w.dir+"/small", "8m")
	state := "--state=" + w.dir + "/small/state"
	require.Contains(t, w.doctor(0, "disk", "warning", state).Detail, "a restart loses the record")
	w.write(w.dir+"/small/filler", strings.Repeat("x", 7<<20))
	require.Contains(t, w.doctor(1, "disk", "fault", state).Detail, "only 1.0 MiB free")
}

func TestDoctorFindsTheLimitsOnWatches(t *testing.T) {
	w := newWorld(t)
	need(t, w.finish(w.program("unshare", "-Ur", "true")).code == 0, "user namespaces")
	for _, limit := range []string{"watches", "instances"} {
		// A user namespace has limits of its own, so the machine's stay as they are.
		script := "echo 0 > /proc/sys/user/max_inotify_" + limit + " && exec sidecar doctor --json"
		watches := w.diagnosed(w.finish(w.program("unshare", "-Ur", "sh", "-c", script)))["watches"]
		require.Regexp(t, `^sudo sysctl fs.inotify.max_user_`+limit+`=\d+$`, watches.Remedy)
	}
}

func TestDoctorTellsInstalledHooksFromWorkingOnes(t *testing.T) {
	w := newWorld(t)
	const hooks = "hooks claude"
	settings := w.claudeSettings()
	w.write(settings, "{}\n")
	w.record()
	require.Equal(t, "sidecar hooks install claude", w.doctor(0, hooks, "warning").Remedy)
	w.ok("hooks", "install")
	require.Contains(t, w.doctor(0, hooks, "warning").Detail, "never called")

	call := w.program("sh", "-c", w.installedCommand(settings))
	call.Stdin = strings.NewReader(`{"hook_event_name": "SessionStart", "session_id": "s", "source": "startup", "cwd": "` + w.root + `"}`)
	w.finish(call)
	require.WithinDuration(t, time.Now(), w.doctor(0, hooks, "ok").LastCalled, time.Hour)
	require.Contains(t, w.doctor(0, hooks, "warning", "--state", w.dir+"/other").Detail, "another record, "+w.state)

	installed := w.read(settings)
	for detail, broken := range map[string]string{
		"switches them off": strings.Replace(installed, "{", `{"disableAllHooks": true,`, 1),
		"which is gone":     strings.ReplaceAll(installed, sidecar, w.dir+"/old/sidecar"),
		"some are missing":  strings.Replace(installed, "PreToolUse", "Notification", 1),
		"cannot be read":    installed + "}",
	} {
		w.write(settings, broken)
		require.Contains(t, w.doctor(1, hooks, "fault").Detail, detail)
	}

	odd := "--state=" + w.dir + "/it's $HOME"
	w.write(settings, "{}\n")
	w.ok("hooks", "install", odd)
	require.Contains(t, w.doctor(0, hooks, "warning", odd).Detail, "never called")
}
