//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/stretchr/testify/require"
)

// busConfig names no folder of services, so the bus can start none of the machine's.
const busConfig = `<busconfig><type>session</type><listen>unix:path=%s</listen><auth>EXTERNAL</auth>
<policy context="default"><allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`

// startBus runs a real session bus on a socket.
func (w *world) startBus(socket string) *process {
	w.Helper()
	_, missing := exec.LookPath("dbus-daemon")
	need(w.T, missing == nil, "dbus-daemon")
	w.write(socket+".conf", fmt.Sprintf(busConfig, socket))
	bus := w.spawn(w.program("dbus-daemon", "--config-file", socket+".conf", "--nofork", "--print-address"))
	bus.awaitText(bus.stdout, "guid=")
	return bus
}

type notice struct {
	title, body   string
	id, replaces  uint32
	senderAccount uint32
}

// desktop is a notification server.
type desktop struct {
	w            *world
	bus          *dbus.Conn
	capabilities []string
	notices      chan notice
	hung         sync.Mutex // a notice is answered only while this is free
	lastID       uint32
}

// startDesktop puts one where the world's XDG_RUNTIME_DIR leads.
func (w *world) startDesktop(capabilities ...string) *desktop {
	return w.startDesktopAt(w.dir+"/run/bus", capabilities...)
}

func (w *world) startDesktopAt(socket string, capabilities ...string) *desktop {
	w.Helper()
	w.startBus(socket)
	bus, err := dbus.Connect("unix:path=" + socket)
	require.NoError(w, err)
	w.Cleanup(func() { _ = bus.Close() })
	d := &desktop{w: w, bus: bus, capabilities: append(capabilities, "body"), notices: make(chan notice, 100)}
	require.NoError(w, bus.Export(d, "/org/freedesktop/Notifications", "org.freedesktop.Notifications"))
	_, err = bus.RequestName("org.freedesktop.Notifications", 0)
	require.NoError(w, err)
	return d
}

//nolint:unparam // the bus wants this signature
func (d *desktop) GetCapabilities() ([]string, *dbus.Error) { return d.capabilities, nil }

func (d *desktop) Notify(sender dbus.Sender, _ string, replaces uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	d.hung.Lock()
	defer d.hung.Unlock()
	n := notice{title: title, body: body, id: replaces, replaces: replaces}
	if replaces == 0 {
		d.lastID++
		n.id = d.lastID
	}
	_ = d.bus.BusObject().Call("org.freedesktop.DBus.GetConnectionUnixUser", 0, sender).Store(&n.senderAccount)
	d.notices <- n
	return n.id, nil
}

func (d *desktop) next() notice {
	d.w.Helper()
	select {
	case n := <-d.notices:
		return n
	case <-time.After(patience):
		require.FailNow(d.w, "no notice came")
		return notice{}
	}
}

// only returns the one notice of a sidecar that has exited.
func (d *desktop) only() notice {
	d.w.Helper()
	require.Len(d.w, d.notices, 1)
	return d.next()
}

// follow types the command that a notice offers for a purpose.
func (w *world) follow(n notice, purpose, flags string) string {
	w.Helper()
	_, rest, offered := strings.Cut(n.body, "\n"+purpose+": ")
	require.True(w, offered, n.body)
	command, _, _ := strings.Cut(rest, "\n")
	r := w.shell(command + " " + flags)
	require.Zero(w, r.code, "%s\n%s", command, r.stderr)
	return r.stdout
}

func TestNoticeOfALoss(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.writeNotes(30)
		begin()
		desktop := w.startDesktop() // younger than the daemon
		before := w.files(w.root)
		w.removeNotes(0, 7)
		w.ok("sync")
		n := desktop.next()
		require.Equal(w, "sidecar: memory was lost", n.title)
		require.Contains(w, n.body, "files deleted in shop")
		require.NotContains(w, n.body, "line 1")
		require.Contains(w, w.follow(n, "to look", ""), "line 1")
		w.follow(n, "to undo", "--yes")
		require.Equal(w, before, w.files(w.root))
		require.Empty(w, desktop.notices)
	})
}

func TestNoticesOfferRemediesThatWork(t *testing.T) {
	w := newWorld(t)
	desktop := w.startDesktopAt(w.dir + "/elsewhere")
	w.env = append(w.env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+w.dir+"/elsewhere")
	w.write("CLAUDE.md", instructions)
	w.record()
	require.Empty(t, desktop.notices)

	w.write("CLAUDE.md", tampered)
	w.record()
	changed := desktop.only()
	require.Contains(t, changed.body, "shop/CLAUDE.md: pin changed without approval")
	w.follow(changed, "to undo", "--yes")
	w.status(0)

	w.write("SOUL.md", tampered)
	w.ok("sync")
	added := desktop.only()
	require.NotContains(t, added.body, "restore")
	require.Contains(t, w.follow(added, "to look", ""), "Deploy")
	w.follow(added, "to accept", "--yes")
	w.status(0)

	w.rename(w.root, w.dir+"/moved")
	w.link(w.root, w.dir+"/moved")
	w.ok("sync")
	w.follow(desktop.only(), "to accept", "--yes")
	w.status(0)
	require.Empty(t, desktop.notices)
}

func TestManyAlarmsAreOneNotice(t *testing.T) {
	w := newWorld(t)
	desktop := w.startDesktop()
	w.writeNotes(10)
	for i := range 20 {
		w.write(fmt.Sprintf("pinned/%02d.md", i), instructions)
	}
	w.write("memory/AGENTS.md", instructions)
	w.record()
	before := w.files(w.root)
	for i := range 20 {
		w.write(fmt.Sprintf("pinned/%02d.md", i), instructions+"More.\n")
	}
	w.remove("memory")
	w.ok("sync")
	n := desktop.only()
	require.Equal(t, "sidecar: memory was lost", n.title)
	require.Contains(t, n.body, "\n20 pins changed without approval: shop/pinned/00.md, shop/pinned/01.md, shop/pinned/02.md, and 17 more\n1 pin removed")
	w.follow(n, "to undo", "--yes")
	require.Equal(t, before, w.files(w.root))
}

func TestALossJoinsTheNoticeOfItsPins(t *testing.T) {
	w := newWorld(t)
	desktop := w.startDesktop()
	w.writeNotes(10)
	w.write("memory/AGENTS.md", instructions)
	daemon := w.start(w.root, "--no-mount")
	w.rename("memory", w.dir+"/away")
	first := desktop.next()
	w.ok("sync")
	daemon.stop()
	last := first
	for len(desktop.notices) > 0 {
		last = desktop.next()
		require.Equal(t, first.id, last.replaces)
	}
	require.Contains(t, last.body, "11 files deleted")
	require.Contains(t, last.body, "shop/memory/AGENTS.md: pin removed")
}

func TestNoticeOfAPinThatWasPutBack(t *testing.T) {
	w := newWorld(t)
	desktop := w.startDesktop()
	w.write("CLAUDE.md", instructions)
	w.write(w.config, fmt.Sprintf("[[root]]\npath = %q\non_pin_change = \"restore\"\n", w.root))
	w.ok("sync")
	w.write("CLAUDE.md", tampered)
	w.ok("sync")
	n := desktop.only()
	require.Contains(t, n.body, "it is back as you approved it")
	require.NotContains(t, n.body, "to undo")
	require.Contains(t, w.follow(n, "to look", ""), "Deploy")
}

func TestNoNoticeOfWhatTheOwnerDealsWith(t *testing.T) {
	w := newWorld(t)
	desktop := w.startDesktop()
	w.writeNotes(30)
	w.write("CLAUDE.md", instructions)
	w.record()
	w.removeNotes(0, 7)
	w.write("CLAUDE.md", tampered)
	w.ok("restore", "--yes")
	require.Empty(t, desktop.notices)

	w.write("CLAUDE.md", tampered)
	w.write("SOUL.md", tampered)
	w.ok("approve", "--yes", "shop/CLAUDE.md")
	left := desktop.only().body
	require.Contains(t, left, "SOUL.md")
	require.NotContains(t, left, "CLAUDE.md")

	w.write("AGENTS.md", tampered)
	approve, _ := w.onTerminal("approve", "--yes", "shop/SOUL.md")
	approve.awaitText(approve.stdout, "shop/AGENTS.md: pin added")
	require.Empty(t, desktop.notices)
}

func TestMarkupInANameStaysText(t *testing.T) {
	for capability, shown := range map[string]string{"body-markup": `&lt;b&gt;a&amp;b\n\xff.md`, "sound": `<b>a&b\n\xff.md`} {
		t.Run(capability, func(t *testing.T) {
			w := newWorld(t)
			desktop := w.startDesktop(capability)
			w.record()
			w.write("pinned/<b>a&b\n\xff.md", instructions)
			w.ok("sync")
			body := desktop.only().body
			require.Contains(t, body, "shop/pinned/"+shown+": pin added")
			require.Equal(t, capability != "body-markup", strings.Contains(body, "<"))
		})
	}
}

func TestWithNoDesktop(t *testing.T) {
	w := newWorld(t)
	w.write(w.dir+"/bin/dbus-launch", "#!/bin/sh\necho > "+w.dir+"/launched\n")
	w.chmod(w.dir+"/bin/dbus-launch", 0o755)
	w.env = append(w.env, "DBUS_SESSION_BUS_ADDRESS=autolaunch:", "PATH="+w.dir+"/bin:"+strings.TrimSuffix(sidecar, "/sidecar"))
	w.write("CLAUDE.md", instructions)
	w.record()
	w.write("CLAUDE.md", tampered)
	require.Empty(t, w.exits(0, "sync").stderr)
	require.Contains(t, w.exits(1, "notify", "test").stdout, "no session bus could be reached")
	untold := w.doctor(0, "notify", "warning")
	require.Contains(t, untold.Detail, "nobody would be told")
	require.NotContains(t, untold.Remedy, "hooks", "there is no agent to install them for")
	require.NoFileExists(t, w.dir+"/launched")

	w.write(w.claudeSettings(), "{}\n")
	w.ok("hooks", "install", "claude")
	for _, host := range []string{"claude", "codex", "gemini"} {
		require.Contains(t, w.agent(host, "a").call("SessionStart", nil).message, "The pin shop/CLAUDE.md has changed", host)
	}
	require.Contains(t, w.doctor(0, "notify", "ok").Detail, "the next session of Claude Code")
}

func TestAnAgentsStartShowsDamageToTheOwner(t *testing.T) {
	w := newWorld(t)
	w.write("note.md", "first\n")
	w.record()
	w.write("note.md", "second\n")
	w.write(w.state+packFile, "")
	w.ok("sync")
	require.Contains(t, w.agent("claude", "a").call("SessionStart", nil).message, "cannot be read back")
}

func TestTheLogHasTheRemedyUntilADesktopComesUp(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", instructions)
	daemon := w.spawn(w.program(sidecar, "run", "--no-mount", w.root))
	daemon.awaitText(daemon.stderr, "Guarding 1 pin")
	w.write("CLAUDE.md", tampered)
	daemon.awaitText(daemon.stderr, "to undo: sidecar restore shop/CLAUDE.md\n")
	require.Contains(t, w.startDesktop().next().body, "shop/CLAUDE.md")
}

func TestAHungDesktopHoldsNothingUp(t *testing.T) {
	w := newWorld(t)
	desktop := w.startDesktop()
	desktop.hung.Lock()
	defer desktop.hung.Unlock()
	w.record()
	w.write("CLAUDE.md", tampered)
	require.Contains(t, w.exits(0, "sync").stderr, "the desktop notice failed: it did not answer")

	daemon := w.start(w.root, "--no-mount")
	w.write("SOUL.md", tampered)
	daemon.awaitText(daemon.stderr, "it did not answer")
	w.write("AGENTS.md", "recorded all the same")
	daemon.awaitVersion("shop/AGENTS.md", "recorded all the same")
	daemon.stop()
}

func TestABusThatIsHungOrBare(t *testing.T) {
	w := newWorld(t)
	bus := w.startBus(w.dir + "/run/bus")
	require.Contains(t, w.exits(1, "notify", "test").stdout, "nothing on the session bus shows notices")
	bus.freeze()
	require.Contains(t, w.exits(1, "notify", "test").stdout, "did not answer")
}

func TestNotifyTest(t *testing.T) {
	w := newWorld(t)
	desktop := w.startDesktop()
	require.Equal(t, "alarms are shown on the desktop", w.doctor(0, "notify", "ok").Detail)
	require.JSONEq(t, `{"ways":[{"way":"desktop","worked":true}]}`, w.ok("notify", "test", "--json"))
	require.Equal(t, "sidecar: this is a test", desktop.only().title)
	require.NoDirExists(t, w.state)

	w.write(w.config, `notify = ["sh", "-c", "cat > told"]`)
	require.Equal(t, "The command took the sample alarm.\n", w.ok("notify", "test"))
	sample := decode[alarm](t, w.read(w.dir+"/told"))
	require.Equal(t, "test", sample.Kind)
	require.Empty(t, sample.Undo)

	w.write(w.config, `notify = ["sh", "-c", "echo no route >&2; exit 7"]`)
	require.Equal(t, result{1, "The command failed: exit status 7\n", "no route\n"}, w.exits(1, "notify", "test"))

	w.write(w.config, `notify = ["./missing"]`)
	w.exits(1, "notify", "test")
	w.doctor(1, "notify", "fault")

	w.write(w.config, `notify = []`)
	require.JSONEq(t, `{"ways":[]}`, w.exits(1, "notify", "test", "--json").stdout)
	w.doctor(0, "notify", "warning")
	w.record()
	w.write("CLAUDE.md", tampered)
	w.ok("sync")
	require.Empty(t, desktop.notices)
}

func TestASystemServiceTellsAsItsUser(t *testing.T) {
	m := newShared(t)
	const nobody = 65534 // a bus admits only accounts that the machine lists
	user := m.as(nobody)
	m.start(m.root, "--no-mount", "--allow", fmt.Sprint(nobody), "--home", m.homeOf(nobody))
	require.Contains(t, m.exits(1, "notify", "test").stdout, "no session bus could be reached")
	runtime := fmt.Sprint(m.dir, "/system/run/user/", nobody)
	require.NoError(t, os.MkdirAll(runtime, 0o755))
	desktop, roots := m.startDesktopAt(runtime+"/bus"), m.startDesktop()
	m.ok("notify", "test")
	desktop.only()

	m.write("CLAUDE.md", tampered)
	n := desktop.next()
	require.EqualValues(t, nobody, n.senderAccount)
	require.Contains(t, n.body, "to undo: sudo sidecar restore shop/CLAUDE.md")

	require.Contains(t, user.exits(1, "notify", "test").stderr, "sudo sidecar notify test")
	require.Empty(t, roots.notices)
}

func TestASweepOffersNoUndoOfAnAddedPin(t *testing.T) {
	w := newWorld(t)
	next := w.notifyThrough("cat > alarms")
	w.record()
	w.ok("sweep", "begin")
	w.write("SOUL.md", tampered)
	w.ok("sweep", "end")
	for range 2 { // the pin's, and the sweep's
		told, _ := next()
		require.Empty(t, told.Undo, told.Kind)
	}
}
