//go:build linux

package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
)

type (
	fleetReport struct {
		State      string      `json:"state"`
		Collecting bool        `json:"collecting"`
		Hosts      []fleetHost `json:"hosts"`
	}
	fleetHost struct {
		Name        string    `json:"name"`
		State       string    `json:"state"`
		LastContact time.Time `json:"last_contact"`
		Silent      bool      `json:"silent"`
		Verified    int       `json:"verified"`
		Fingerprint string    `json:"fingerprint"`
		OddPins     bool      `json:"odd_pins"`
		Copy        string    `json:"copy"`
		Earlier     []string  `json:"earlier"`
		Alarms      []struct {
			Kind     string `json:"kind"`
			Evidence string `json:"evidence"`
		} `json:"alarms"`
	}
	shipping struct {
		URL      string `json:"url"`
		Verified int    `json:"verified"`
		Behind   int    `json:"behind"`
		Problem  string `json:"problem"`
	}
)

// site is a collector's world, and its broker.
type site struct {
	*world
	broker    *broker
	collector *process
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{world: newWorld(t), broker: newBroker(t, openBroker).start()}
	s.collect(s.broker.url)
	return s
}

func (s *site) collect(args ...string) {
	s.Helper()
	s.collector = s.spawn(s.program(sidecar, append([]string{"collect"}, args...)...))
	s.collector.awaitText(s.collector.stdout, "collecting")
}

// machine is a host's world.
type machine struct {
	*world
	ship []string // flags of run
}

func (s *site) machine(name string) machine {
	m := machine{newSerialWorld(s.T), []string{"--ship", s.broker.url, "--ship-name", name, "--ship-wait", patience.String()}}
	m.write("CLAUDE.md", "Be careful.\n")
	return m
}

// once records and ships, and returns what run said.
func (m machine) once(flags ...string) string {
	m.Helper()
	return m.exits(0, append(append([]string{"run", "--once", m.root}, m.ship...), flags...)...).stderr
}

func (m machine) daemon() *process {
	return m.start(append([]string{m.root, "--no-mount"}, m.ship...)...)
}

func (m machine) shipping() shipping {
	return decode[struct {
		Shipping shipping `json:"shipping"`
	}](m.T, m.finish(m.program(sidecar, "status", "--json")).stdout).Shipping
}

func (s *site) fleet(code int, flags ...string) fleetReport {
	s.Helper()
	r := decode[fleetReport](s.T, s.exits(code, append([]string{"fleet", "--json"}, flags...)...).stdout)
	require.Equal(s, map[int]string{0: "ok", 1: "attention", 3: "degraded", 4: "broken"}[code], r.State)
	return r
}

// awaitHost asks until the first host is as wanted, since a collector prints nothing of routine.
func (s *site) awaitHost(wanted func(fleetHost) bool) fleetHost {
	s.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		out := s.finish(s.program(sidecar, "fleet", "--json")).stdout
		if hosts := decode[fleetReport](s.T, out).Hosts; len(hosts) > 0 && wanted(hosts[0]) {
			return hosts[0]
		}
		require.True(s, time.Now().Before(deadline), "%s%s", out, s.collector.stdout)
	}
}

func (s *site) copyOf(name string) string { return s.state + "/fleet/hosts/" + name }

func (s *site) requireCopy(name string, m machine) {
	s.Helper()
	require.Equal(s, m.ok("log", "--json"), s.ok("log", "--json", "--state", s.copyOf(name)))
}

func (s *site) connect(url string, options ...nats.Option) *nats.Conn {
	s.Helper()
	conn, err := nats.Connect(url, append(options, nats.NoReconnect(), nats.Timeout(patience))...)
	require.NoError(s, err)
	s.Cleanup(conn.Close)
	return conn
}

// overhear returns a function that lists what has been published on a subject since.
func (s *site) overhear(subject string) func() []*nats.Msg {
	conn := s.connect(s.broker.url)
	heard, err := conn.SubscribeSync(subject)
	require.NoError(s, err)
	require.NoError(s, conn.Flush())
	return func() (messages []*nats.Msg) {
		require.NoError(s, conn.Flush())
		for m, err := heard.NextMsg(0); err == nil; m, err = heard.NextMsg(0) {
			messages = append(messages, m)
		}
		require.NotEmpty(s, messages)
		return messages
	}
}

func TestTheCopyIsAStateThatCanOnlyBeRead(t *testing.T) {
	s := newSite(t)
	require.Contains(t, s.exits(3, "fleet").stdout, "no host has been collected")
	heard := s.overhear("sidecar.log.>")
	m := s.machine("web-1")
	m.write("odd\x1b[2J.md", "the launch code")
	require.Contains(t, m.once(), "the collector has verified")
	s.requireCopy("web-1", m)
	own := m.status(0)
	require.Equal(t, shipping{URL: s.broker.url, Verified: own.Chain.Receipts}, m.shipping())
	require.Empty(t, own.Notices)
	for _, message := range heard() {
		require.NotContains(t, string(message.Data), "launch code")
		require.NotContains(t, string(message.Data), strings.TrimSpace(m.read(m.state + "/key"))[30:])
	}

	r := s.fleet(0)
	require.True(t, r.Collecting)
	require.Equal(t, fleetHost{
		Name: "web-1", State: "ok", LastContact: r.Hosts[0].LastContact, Verified: own.Chain.Receipts,
		Fingerprint: own.Pins.Fingerprint, Copy: s.copyOf("web-1"), Earlier: []string{}, Alarms: r.Hosts[0].Alarms[:0],
	}, r.Hosts[0])
	require.Regexp(t, fmt.Sprintf(`web-1 +\d+s ago, stopped +%d +%.12s +none`, own.Chain.Receipts, own.Pins.Fingerprint), s.ok("fleet"))
	require.Contains(t, s.exits(1, "collect", s.broker.url).stderr, "another sidecar is collecting")

	s.env = append(s.env, "SIDECAR_STATE="+s.copyOf("web-1"))
	before := s.files(s.copyOf("web-1"))
	s.ok("verify")
	require.Contains(t, s.ok("replay"), fmt.Sprint(own.Chain.Receipts, " events from 1 host"))
	require.Equal(t, m.ok("checkpoint"), s.ok("checkpoint"))
	require.Contains(t, s.ok("log"), `odd\x1b[2J.md`)
	require.Zero(t, s.status(3).Files, "the host's paths mean nothing here")
	for _, args := range [][]string{{"run", "--once", s.root}, {"sync"}, {"recover", "--yes"}, {"diff"}, {"show", "shop/CLAUDE.md"}} {
		require.Contains(t, s.exits(2, args...).stderr, "a collector's copy")
	}
	require.Equal(t, before, s.files(s.copyOf("web-1")))
	s.edit(s.copyOf("web-1")+logFile, func(log string) string { return strings.Replace(log, "CLAUDE", "CLAUSE", 1) })
	s.exits(4, "verify")
	s.fleet(4, "--deep", "--state", s.state)
}

func TestARunningHostShipsChangesAlarmsAndHeartbeats(t *testing.T) {
	s := newSite(t)
	m := s.machine("web-1")
	m.write(m.config, "[ship]\nurl = '"+s.broker.url+"'\nname = 'web-1'\nheartbeat = '50ms'\n")
	m.ship = nil
	daemon := m.daemon()
	size := m.status(0).Chain.Receipts
	first := s.awaitHost(func(h fleetHost) bool { return h.Verified == size && h.State == "ok" })
	s.awaitHost(func(h fleetHost) bool { return h.Verified == size && h.LastContact.After(first.LastContact) })

	m.write("CLAUDE.md", tampered)
	s.awaitHost(func(h fleetHost) bool { return h.Verified > size && h.Fingerprint != first.Fingerprint })
	require.Contains(t, s.exits(1, "fleet").stdout, "1 unapproved pin")
	m.ok("restore", "--yes")
	s.awaitHost(func(h fleetHost) bool { return h.State == "ok" })
	daemon.stop()
	require.NotContains(t, daemon.stderr.String(), "behind")

	require.True(t, s.fleet(3, "--silent", "1ns").Hosts[0].Silent)
	require.Contains(t, s.exits(3, "fleet", "--silent", "1ns").stdout, "SILENT")
	s.ok("fleet", "forget", "web-1")
	require.Empty(t, s.fleet(3).Hosts)
	m.once("--ship-wait", "1m")
	require.Len(t, s.fleet(0).Hosts, 1)
	s.requireCopy("web-1", m)
}

func TestPinsThatAHostApprovedItselfStandOut(t *testing.T) {
	s := newSite(t)
	s.machine("a").once()
	m := s.machine("c")
	m.once()
	require.NotContains(t, s.ok("fleet"), "pins differ")
	m.write("CLAUDE.md", tampered)
	m.ok("approve", "--all", "--yes")
	m.once()
	require.Contains(t, s.ok("fleet"), "pins differ, and no fingerprint is that of most hosts")
	s.machine("b").once()
	require.True(t, s.fleet(1).Hosts[2].OddPins)
	require.Regexp(t, `1 with odd pins\n\n.*\n  c .* ODD: `, s.exits(1, "fleet").stdout)
	s.fleet(0, "--pins", "any")
}

func TestAHostRestoredFromAnOlderCopyIsCaught(t *testing.T) {
	s := newSite(t)
	m := s.machine("web-1")
	m.once()
	require.NoError(t, os.CopyFS(m.dir+"/backup", os.DirFS(m.state)))
	for i := range 10 {
		m.write(fmt.Sprint(i, ".md"), "soon to be denied")
	}
	m.once()
	verified := m.ok("log", "--json")

	for i := range 10 {
		m.remove(fmt.Sprint(i, ".md"))
	}
	m.remove(m.state)
	m.rename(m.dir+"/backup", m.state)
	require.Contains(t, m.once(), "the collector refuses: rollback")
	require.Contains(t, m.status(3).Problems[0], "rollback")
	s.collector.signal(syscall.SIGKILL)
	alarm := s.fleet(4).Hosts[0].Alarms[0]
	require.Equal(t, "rollback", alarm.Kind)
	require.Equal(t, verified, s.ok("log", "--json", "--state", s.copyOf("web-1")))
	require.Contains(t, m.exits(4, "verify", "--checkpoint", alarm.Evidence+"/verified").stdout, "rolled-back")
	m.ok("verify", "--checkpoint", alarm.Evidence+"/offered")

	s.collect(s.broker.url)
	require.Contains(t, s.exits(4, "fleet").stdout, "sidecar fleet accept web-1 1")
	require.Contains(t, s.exits(1, "fleet", "accept", "web-1", "2").stderr, "no open alarm 2")
	require.Contains(t, s.exits(1, "fleet", "accept", "web-2").stderr, "no host named")
	require.Contains(t, s.exits(2, "fleet", "accept", "../web-1").stderr, "cannot name a host")
	s.ok("fleet", "accept", "web-1", "1")
	m.once()
	s.requireCopy("web-1", m)
	require.Equal(t, verified, s.ok("log", "--json", "--state", s.fleet(0).Hosts[0].Earlier[0]))
}

func TestRecoveryIsExplainedAndAWipedStateIsNot(t *testing.T) {
	s := newSite(t)
	m := s.machine("web-1")
	m.once()
	m.edit(m.state+logFile, func(log string) string { return strings.Replace(log, "CLAUDE", "CLAUSE", 1) })
	m.ok("recover", "--yes")
	m.ok("approve", "--all", "--yes")
	m.once()
	s.collector.awaitText(s.collector.stdout, "recovered")
	require.Len(t, s.fleet(0).Hosts[0].Earlier, 1)
	s.requireCopy("web-1", m)

	m.startOver()
	require.Contains(t, m.once(), "new-key")
	require.Equal(t, "new-key", s.fleet(1).Hosts[0].Alarms[0].Kind)
	s.ok("fleet", "dismiss", "web-1")
	s.fleet(0)
}

func TestForgedReplayedAndOversizedMessagesChangeNothing(t *testing.T) {
	s := newSite(t)
	heard := s.overhear("sidecar.log.web-1")
	m := s.machine("web-1")
	m.once()
	m.once()
	before, conn := s.files(s.state), s.connect(s.broker.url)
	publish := func(name, data string) string {
		reply, err := conn.Request("sidecar.log."+name, []byte(data), patience)
		require.NoError(t, err)
		return string(reply.Data)
	}
	require.Contains(t, publish("web-1", strings.Repeat("x", 3<<19)), "exceeds maximum")
	messages := heard()
	for _, old := range messages[:len(messages)-1] {
		publish("web-1", strings.Replace(string(old.Data), `"running":false`, `"running":true`, 1))
		publish("web-1", string(old.Data)+"{}\n")
		publish("stolen", string(old.Data))
		publish("\x1b[2J/etc", string(old.Data))
	}
	answers, err := conn.SubscribeSync("sidecar.host.web-1.verified")
	require.NoError(t, err)
	for _, old := range messages[:len(messages)-1] {
		publish("web-1", string(old.Data))
		_, err := answers.NextMsg(patience)
		require.NoError(t, err)
	}
	s.collector.awaitText(s.collector.stdout, "stolen  a message was dropped")
	s.collector.awaitText(s.collector.stdout, `\x1b[2J/etc`)
	require.NotContains(t, s.collector.stdout.String(), "\x1b")
	require.Equal(t, before, s.files(s.state))

	// One name's flood fills only its own share of the stream.
	s.collector.stop()
	for range 32 {
		require.NotContains(t, publish("flood", "x"), "error")
	}
	require.Contains(t, publish("flood", "x"), "maximum messages per subject")
	require.NotContains(t, publish("web-1", "x"), "error")
	s.collect(s.broker.url)
	other := s.machine("web-2")
	other.once()
	m.once()
	s.requireCopy("web-2", other)
	s.requireCopy("web-1", m)
	require.Len(t, s.fleet(0).Hosts, 2)
}

func TestAnAllowlistAsPeopleSaveIt(t *testing.T) {
	s := &site{world: newWorld(t), broker: newBroker(t, openBroker).start()}
	listed, stranger := s.machine("web-1"), s.machine("web-2")
	listed.record()
	s.write("hosts.txt", "\ufeff# ours\r\n\r\nweb-1  "+strings.TrimSpace(listed.read(listed.state+"/key.pub"))+" \r\n")
	s.env = append(s.env, "NATS_URL="+s.broker.url)
	s.collect("--allowlist", s.path("hosts.txt"), "--json")
	require.Contains(t, s.exits(3, "fleet").stdout, "SILENT: never")
	require.Contains(t, stranger.once(), "not on its allowlist")
	require.Contains(t, stranger.exits(3, "status").stdout, "not on its allowlist")
	listed.once()
	require.Regexp(t, `web-2 .*REFUSED`, s.exits(3, "fleet").stdout)
	require.NoDirExists(t, s.copyOf("web-2"))

	s.collector.stop()
	s.write("hosts.txt", s.read("hosts.txt")+"web-2 "+stranger.ok("proof", "key"))
	s.collect("--allowlist", s.path("hosts.txt"))
	stranger.once()
	stranger.status(0)
	require.Len(t, s.fleet(0).Hosts, 2)

	s.write("hosts.txt", "\nweb-1\n")
	require.Contains(t, s.exits(2, "collect", "--allowlist", s.path("hosts.txt")).stderr, "line 2")
	s.record() // the collector's machine can keep a record of its own
}
