//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/control"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
	"sidecar/memory/host/wire"
)

// These tests send the guest's socket what no command would. To it, root is a guest like any other.

func (m *shared) socketDir() string { return fmt.Sprintf("%s/system/run/sidecar/%d", m.dir, guestID) }

func (m *shared) guestSession() *client.Session {
	s := &client.Session{Service: m.socketDir(), Patience: patience}
	m.Cleanup(func() { _ = s.Close() })
	return s
}

// stillRecords requires that a run goes on by itself, and that its log can be folded anew.
func (m *shared) stillRecords(run *process) {
	m.Helper()
	m.write("after.md", "Still here.\n")
	run.awaitVersion("shop/after.md", "Still here.\n")
	require.NotContains(m, run.stderr.String(), "Recording has stopped")
	run.stop()
	m.remove(m.state + "/cache")
	m.ok("verify")
	m.status(0)
}

func TestBadRequestsFromTheAllowedUserDoNoHarm(t *testing.T) {
	m := newShared(t)
	run := m.serve(m.root)
	s, ctx, caller := m.guestSession(), t.Context(), history.Caller{Host: "claude", Session: "s1"}

	_, err := client.Ask(ctx, s, engine.Consult, engine.Consultation{Caller: history.Caller{Host: "../escaped"}})
	require.ErrorContains(t, err, "no such agent")
	require.NoFileExists(t, m.state+"/escaped")
	advice, err := client.Ask(ctx, s, engine.Consult, engine.Consultation{
		Caller: caller, Event: wire.BeforeTool, Project: "relative",
		Writes: []string{"", m.root + "/../CLAUDE.md", "/" + strings.Repeat("x", 5000), m.root + "/CLAUDE.md"},
	})
	require.NoError(t, err)
	require.Len(t, advice.Protected, 1, "odd paths do not shake the guard off")

	for _, name := range []string{"", "a\x00b", strings.Repeat("n", 40<<10)} {
		context := &history.Context{Caller: caller, Resident: []event.Ref{{Kind: "note", ID: event.Text(name)}}}
		_, err = client.Ask(ctx, s, engine.Leave, []history.Note{{Context: context}, {}, {Project: "/\x00"}, {Observation: &history.Observation{}}})
		require.NoError(t, err)
	}
	_, err = client.Ask(ctx, s, engine.Leave, []history.Note{{Denial: &history.Denial{Reason: event.Text(strings.Repeat("\x01", 300<<10))}}})
	require.NoError(t, err, "as JSON it is too long for a receipt, and is dropped")
	_, err = client.Ask(ctx, s, engine.Leave, []history.Note{{Block: make([]byte, 2<<20)}})
	require.ErrorIs(t, err, control.ErrHungUp)
	_, err = client.Ask(ctx, s, engine.Observed, make([]history.Scope, 10_000))
	require.ErrorContains(t, err, "at most 512")
	_, err = client.Ask(ctx, s, engine.Context, query.ContextRequest{Budget: -1})
	require.ErrorContains(t, err, "budget")
	for _, n := range []int64{-1 << 63, -7, 3, 1<<63 - 1} { // whatever the answers are
		when := query.When{Given: true, Point: history.Point{Seq: n}}
		_, _ = client.Ask(ctx, s, engine.Log, query.LogRequest{From: n, Limited: true, Last: int(n), Since: when, Patch: true})
		_, _ = client.Ask(ctx, s, engine.Diff, query.DiffRequest{From: when, To: when})
		_, _ = client.Ask(ctx, s, engine.Show, query.ShowRequest{Name: query.Arg{Text: "shop/CLAUDE.md"}, At: when})
		_, _ = client.Ask(ctx, s, engine.Prove, n)
	}
	m.stillRecords(run)
}

func TestWhatTheAllowedUserCanHoldIsBounded(t *testing.T) {
	m := newShared(t)
	run := m.serve(m.root)
	s, ctx := m.guestSession(), t.Context()

	for i := range 498 {
		m.write(fmt.Sprintf("%s/agents/codex-%d.json", m.state, i), "")
	}
	for i := range 5 {
		_, err := client.Ask(ctx, s, engine.Consult, engine.Consultation{Caller: history.Caller{Host: "claude", Session: event.Text(fmt.Sprint(i))}})
		require.NoError(t, err)
	}
	require.Len(t, m.files(m.state+"/agents"), 500+1, "the sessions, and the host's own heartbeat")

	// Each takes 540 KiB in the spool, so the allowance needs ten minutes to refill for a sixteenth.
	denial := []history.Note{{Denial: &history.Denial{Verdict: history.Denied, Reason: "a rule"}, Block: make([]byte, 405<<10)}}
	for range 17 {
		_, err := client.Ask(ctx, s, engine.Leave, denial)
		require.NoError(t, err)
	}
	require.Contains(t, m.guest.status(3).Problems[0], "more notes than the system service takes")
	m.ok("sync")
	require.Equal(t, 15, strings.Count(m.ok("log", "--json"), "policy.guard_denied"))
	require.NoError(t, s.Close())

	var held []net.Conn
	for range 64 {
		dir, err := os.Open(m.socketDir()) // its path may be too long for an address
		require.NoError(t, err)
		conn, err := net.Dial("unix", fmt.Sprintf("/proc/self/fd/%d/control.sock", dir.Fd()))
		require.NoError(t, err)
		require.NoError(t, dir.Close())
		held = append(held, conn)
	}
	_, err := control.Dial(m.socketDir(), 200*time.Millisecond)
	require.ErrorIs(t, err, control.ErrNoAnswer)
	m.ok("sync") // root's own socket is none the worse
	for _, conn := range held {
		require.NoError(t, conn.Close())
	}
	m.guest.ok("show", "shop/CLAUDE.md")
	m.stillRecords(run)
}

func TestTheAllowedUsersProjectsAreBounded(t *testing.T) {
	m := newShared(t)
	var notes []history.Note
	for i := range 255 {
		project := fmt.Sprintf("%s/src/%d", m.home, i)
		m.write(project+"/.git", "")
		notes = append(notes, history.Note{Project: event.Text(project)})
	}
	m.give(m.home)
	m.serve()
	_, err := client.Ask(t.Context(), m.guestSession(), engine.Leave, notes)
	require.NoError(t, err)
	m.ok("sync")
	status, err := client.Ask(t.Context(), m.guestSession(), engine.Status, engine.StatusRequest{Quick: true})
	require.NoError(t, err)
	require.Len(t, status.Watched, 250)
}
