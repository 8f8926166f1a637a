//go:build linux

package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// cycledSession returns a session that has had three cycles.
func (w *world) cycledSession(begin func()) *rimeSession {
	s := w.session("session-a1", 2)
	begin()
	for range 2 {
		s.add(1)
		w.ok("sync")
	}
	return s
}

func TestAnOlderCycleIsVerifiedAndTheMountShowsTheReceipts(t *testing.T) {
	needFUSE(t)
	t.Parallel()
	for reason, spoil := range map[string]func(w *world, cycle string){
		"a missing file":   (*world).remove,
		"an altered cycle": func(w *world, cycle string) { w.edit(cycle, func(t string) string { return flip(t, 100) }) },
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t)
			s := w.cycledSession(func() { w.start("--mount", w.mount) })
			shown, sound := w.mount+"/reflection/session-a1", w.files(s.own())
			require.Len(t, sound, 5)
			spoil(w, s.own()+"/cycles/00000001-CYCLE.hbp")
			require.Equal(t, sound, w.files(shown))
			w.status(0, "--quick")
			require.Equal(t, reason+": cycles/00000001-CYCLE.hbp", w.sessions(1)[0].Reason)

			w.ok("sync")
			s.add(1)
			w.ok("sync")
			w.status(1, "--quick")
			require.Equal(t, 3, w.sessions(1)[0].Cycles)
			require.Contains(t, w.read(shown+"/STATUS.hbp"), "|state=HELD|reason="+reason)
			require.Contains(t, w.reflect(1, "status", "--monitor-dir", shown).Reason, reason)

			require.Contains(t, w.ok("recover", "--session", "session-a1", "--yes"), "A new chain has started")
			require.Equal(t, w.files(s.own()), w.files(shown))
			require.NoFileExists(t, shown+"/cycles/00000002-CYCLE.hbp")
		})
	}
}

func TestARemovedFolderOfOneCycleIsHeld(t *testing.T) {
	w := newWorld(t)
	s := w.session("session-a1", 2)
	w.ok("run", "--once")
	w.remove(s.own())
	require.Contains(t, w.reflect(1, "status", "--monitor-dir", s.own()).Reason, "a missing file")
	w.ok("sync")
	require.NoDirExists(t, s.own())

	w.remove(s.index())
	require.Contains(t, w.ok("recover", "--session", "session-a1", "--yes"), "No new chain has started: the session's INDEX.hbi is gone")
}

func TestACopyThatContradictsItselfIsHeld(t *testing.T) {
	w := newWorld(t)
	s := w.session("session-a1", 2)
	w.reflect(0, "start", "--max-cycles", "1")
	for name, content := range w.files(s.own()) {
		w.write("copy/"+name, content)
	}
	sound := w.read("copy/STATUS.hbp")
	before, _, _ := strings.Cut(sound, "|state=")
	_, after, _ := strings.Cut(sound, "CYCLE_LIMIT|runtime")
	for run, code := range map[string]int{
		"COMPLETE_24H 86400 86400 MONOTONIC DURATION_REACHED":       0,
		"COMPLETE_TEST_CLOCK 86400 0 INJECTED CYCLE_LIMIT":          0,
		"STOPPED 60 3 MONOTONIC INTERRUPTED":                        0,
		"COMPLETE_24H 86400 0 MONOTONIC NONE":                       1,
		"COMPLETE_24H 86400 86399 MONOTONIC DURATION_REACHED":       1,
		"COMPLETE_24H 86400 86400 INJECTED DURATION_REACHED":        1,
		"COMPLETE_24H 60 86400 MONOTONIC DURATION_REACHED":          1,
		"COMPLETE_SHORT_RUN 90000 90000 MONOTONIC DURATION_REACHED": 1,
		"RUNNING 60 3 MONOTONIC DURATION_REACHED":                   1,
		"RUNNING 60 3 SUNDIAL NONE":                                 1,
		"FINE 60 3 MONOTONIC NONE":                                  1,
	} {
		f := strings.Fields(run)
		w.write("copy/STATUS.hbp", before+"|state="+f[0]+"|reason=|requested_duration_seconds="+f[1]+
			"|elapsed_monotonic_seconds="+f[2]+"|clock_basis="+f[3]+"|completion_reason="+f[4]+"|runtime"+after)
		out := w.exits(code, "reflect", "status", "--monitor-dir", "shop/copy").stdout
		require.Equal(t, code == 1, strings.Contains(out, "contradicts itself"), out)
	}
	w.write("copy/STATUS.hbp", strings.Replace(sound, "levels=2|window=2", "levels=3|window=3", 1))
	out := w.exits(1, "reflect", "status", "--monitor-dir", "shop/copy").stdout
	require.NotRegexp(t, "recover|receipt", out, "a copy has neither")
	require.Contains(t, w.exits(2, "reflect", "status", "--monitor-dir", s.dir).stderr, "is no reflection folder")
}

func TestTheHintsMendASpoiltCenter(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(w *world, center string){
		"missing":   (*world).remove,
		"rewritten": func(_ *world, center string) { appendTo(center, "X|y=z\n") },
	} {
		t.Run(name, func(t *testing.T) {
			const center = "response-rime/session-a1/00000002-CENTER.hbp"
			w := newWorld(t)
			s := w.cycledSession(func() { w.ok("run", "--once") })
			spoil(w, s.center(2))
			out := w.exits(1, "status").stdout
			require.Regexp(t, "sidecar restore "+center+"\n.*sidecar recover --session session-a1\n", out)
			require.Contains(t, out, "at the last good cycle, 4 levels")
			require.Contains(t, w.exits(1, "reflect", "status").stdout, "from the last good cycle")
			require.Contains(t, w.exits(1, "recover", "--session", "session-a1", "--yes").stderr, "Try: sidecar restore "+center)

			w.ok("restore", center, "--yes")
			require.Empty(t, w.sessions(1)[0].Restore)
			w.ok("recover", "--session", "session-a1", "--yes")
			require.Equal(t, 4, w.sessions(0)[0].Levels)
		})
	}
}

func TestReflectionRefusesBadUsage(t *testing.T) {
	w := newWorld(t)
	w.session("session-a1", 1)
	for want, args := range map[string][]string{
		`"--source-dir" flag: it is empty`:  {"reflect", "append", "--source-dir", ""},
		`"--session-id" flag: it is empty`:  {"reflect", "start", "--session-id", ""},
		`"--monitor-dir" flag: it is empty`: {"reflect", "status", "--monitor-dir", ""},
		`"--session" flag: it is empty`:     {"recover", "--yes", "--session", ""},
		"a whole number of seconds":         {"reflect", "start", "--duration-seconds", "1h"},
		"a number of seconds above 0":       {"reflect", "start", "--poll-seconds", "NaN"},
		"--source-dir, not both":            {"reflect", "start", "--session-id", "a", "--source-dir", "b"},
		"use --session-id session-a1":       {"reflect", "start", "session-a1"},
		"use --session session-a1":          {"recover", "session-a1"},
		"nowhere is not a session":          {"reflect", "status", "--source-dir", "nowhere"},
		"shop is not a session":             {"reflect", "start", "--source-dir", "shop"},
	} {
		require.Contains(t, w.exits(2, args...).stderr, want)
	}
	require.NoFileExists(t, w.dir+"/INDEX.hbi")
	require.NoDirExists(t, w.state)
}

func TestSessionsOfOneName(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "SIDECAR_TEST_CLOCK=0")
	w.ok("reflect", "append", "--source-dir", "shop/session-a")
	first := w.exits(0, "reflect", "start", "--source-dir", "shop/session-a", "--max-cycles", "1")
	require.Contains(t, first.stderr, "Reflecting on session-a in ")
	require.Contains(t, first.stdout, "COMPLETE_CYCLE_LIMIT")
	w.session("session-a", 2)
	second := w.reflect(0, "start", "--max-cycles", "1").Session

	require.Equal(t, 1, w.reflect(0, "status", "--monitor-dir", w.state+"/reflection/session-a").Levels)
	require.Equal(t, "response-rime-session-a", second)
	require.Contains(t, w.ok("status"), second+" (COMPLETE_CYCLE_LIMIT), session-a (COMPLETE_CYCLE_LIMIT)")
	require.Contains(t, w.exits(1, "recover", "--session", "b", "--yes").stderr, "there are: "+second+", session-a")
}
