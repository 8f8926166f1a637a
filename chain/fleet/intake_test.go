package fleet

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"sidecar/chain"
)

func TestOldMessagesAreNeitherContactNorAlarms(t *testing.T) {
	d := newDesk(t)
	m := d.machine("a", 2)
	first := m.message()
	require.False(t, m.send(first).Fresh)
	require.EqualValues(t, 2, d.row().Verified, "receipts that waited in the broker count")
	require.Nil(t, d.row().LastContact)

	heartbeat := m.ship()
	m.record(2)
	latest := m.ship()
	require.NotNil(t, d.row().LastContact)
	before := d.files()
	for range 2 {
		for _, old := range [][]byte{latest, heartbeat, first} {
			require.False(t, m.send(old).Fresh)
		}
		d.restart()
	}
	require.Equal(t, before, d.files())
}

func TestAHeartbeatThatWasHeldUpCountsFromWhenItWasSent(t *testing.T) {
	d := newDesk(t)
	m := d.machine("a", 1)
	start := time.Now()
	m.ship()
	sent := time.Now()
	a, _ := d.take("a", m.message(), sent)
	require.True(t, d.row().LastContact.Equal(sent))

	m.heard = a
	d.take("a", m.message(), start.Add(-time.Hour))
	require.WithinRange(t, *d.row().LastContact, sent, time.Now(), "the broker's clock is slow")
}

func TestNoBitOfAMessageCanBeFlipped(t *testing.T) {
	d := newDesk(t)
	m := d.machine("a", 1)
	m.ship()
	m.record(1)
	raw, before := m.message(), d.files()
	for i := range raw {
		raw[i] ^= 0x40 // a lower bit can be padding in base64
		_, ok := d.take("a", raw, time.Now())
		require.False(t, ok, "byte %d", i)
		raw[i] ^= 0x40
	}
	for name, raw := range map[string][]byte{
		"b": raw, "../a": raw, "A": raw, "": raw, "c": nil, "d": []byte("\n\n\n\n\n\n"), "a": append(raw, make([]byte, maxMessage)...),
	} {
		_, ok := d.take(name, raw, time.Now())
		require.False(t, ok, name)
	}
	require.Equal(t, before, d.files())
	require.Less(t, len(d.news), 10, "complaints are rationed")
	require.True(t, m.send(raw).Fresh)
	require.EqualValues(t, 2, d.row().Verified)
}

func TestAHostsOwnWordsAreChecked(t *testing.T) {
	d := newDesk(t)
	m := d.machine("a", 1)
	for _, m.summary = range []Summary{{State: "\x1b[2J"}, {Fingerprint: strings.Repeat("\x1b", 64)}, {Incidents: -1}} {
		_, ok := d.take("a", m.message(), time.Now())
		require.False(t, ok)
	}
	require.Empty(t, d.survey().Hosts)
}

func TestEachContradictionIsAnAlarmThatCanBeAccepted(t *testing.T) {
	for name, c := range map[string]struct {
		kind   AlarmKind
		state  string
		become func(old, now *machine) *machine
	}{
		"shorter":   {Rollback, Broken, func(old, _ *machine) *machine { return old }},
		"as long":   {Fork, Broken, func(old, _ *machine) *machine { old.record(2); return old }},
		"longer":    {Fork, Broken, func(old, _ *machine) *machine { old.record(5); return old }},
		"wiped":     {NewKey, Attention, func(old, _ *machine) *machine { return old.machine("a", 1) }},
		"no reason": {NewChain, Attention, func(_, now *machine) *machine { now.recoverCiting(chain.Head{}); return now }},
		"another's head": {NewChain, Attention, func(_, now *machine) *machine {
			now.recoverCiting(now.machine("b", 9).head())
			return now
		}},
		"rolled back, then recovered": {Rollback, Broken, func(old, _ *machine) *machine { old.recoverCiting(old.head()); return old }},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			m := d.machine("a", 2)
			m.ship()
			old := m.clone()
			m.record(2)
			oldEpoch := m.clone()
			oldEpoch.heard.Size = 0
			replayed := oldEpoch.message()
			m.ship()
			verified, contact := m.head(), d.row().LastContact

			m = c.become(old, m)
			m.ship()
			m.ship()
			require.Contains(t, m.heard.Refusal, c.kind)
			d.restart()
			h := d.row()
			require.Len(t, h.Alarms, 1)
			require.Equal(t, []string{string(c.kind), c.state}, []string{string(h.Alarms[0].Kind), d.survey().State})
			require.Equal(t, contact, h.LastContact)
			require.Equal(t, verified.Size, h.Verified)

			decision, err := d.Store.Accept("a", 0)
			require.NoError(t, err)
			for file, head := range map[string]chain.Head{"verified": verified, "offered": m.head()} {
				require.Equal(t, string(head.Checkpoint), d.files()[filepath.Join(string(h.Alarms[0].Evidence), file)])
			}
			earlier, err := chain.Verify(string(decision.Earlier))
			require.NoError(t, err)
			require.Equal(t, chain.Report{Verdict: chain.Intact, Head: verified}, earlier)

			oldEpoch.send(replayed)
			require.Zero(t, d.row().Verified, "an old message cannot take the empty place")
			m.ship()
			require.Equal(t, m.head().Root, m.heard.Root)
			require.Equal(t, OK, d.survey().State)
		})
	}
}

func TestAnImpostorStopsNothingAndCanBeDismissed(t *testing.T) {
	d := newDesk(t)
	m := d.machine("a", 1)
	m.ship()
	before := d.files()
	m.machine("a", 1).send(m.machine("a", 1).message())
	require.Equal(t, before, d.files(), "it cannot hear the challenge")

	var last []byte
	for range maxOpenAlarms + 2 {
		last = m.machine("a", 1).ship()
	}
	m.record(1)
	m.ship()
	require.EqualValues(t, 2, d.row().Verified)
	require.Len(t, d.row().Alarms, maxOpenAlarms)

	_, err := d.Store.Accept("a", 0)
	require.ErrorContains(t, err, "give the number")
	_, err = d.Store.Forget("a")
	require.ErrorContains(t, err, "open alarm")
	for id := range maxOpenAlarms {
		_, err := d.Store.Dismiss("a", id+1)
		require.NoError(t, err)
	}
	m.send(last)
	require.Equal(t, OK, d.survey().State)
	require.Equal(t, m.outbox().Key(), d.row().Key)
}

func TestARecoveryThatCitesTheCopyIsNoAlarm(t *testing.T) {
	for _, unshipped := range []int{0, 3} {
		d := newDesk(t)
		m := d.machine("a", 2)
		old := m.ship()
		m.record(unshipped)
		m.recoverCiting(m.head())
		m.ship()
		m.send(old)
		h := d.row()
		require.Equal(t, []string{OK, m.head().Host}, []string{h.State, h.Chain})
		require.Len(t, h.Earlier, 1)
	}
}

func TestAnAllowlistDecidesWhoIsCollected(t *testing.T) {
	d := newDesk(t)
	listed, absent, stranger := d.machine("a", 1), d.machine("b", 1), d.machine("c", 1)
	var err error
	d.Allowed, err = ParseAllowlist("# hosts\n\na " + listed.outbox().Key() + "\n\tb\t" + absent.outbox().Key() + " # away\n")
	require.NoError(t, err)
	require.NoError(t, d.Store.enrol(d.Allowed))
	require.Contains(t, stranger.send(stranger.message()).Refusal, "allowlist")
	require.True(t, d.survey().Hosts[2].Refused)
	require.Zero(t, d.survey().Hosts[2].Verified)

	listed.ship()
	d.machine("b", 1).ship()
	hosts := d.survey().Hosts
	require.Equal(t, OK, hosts[0].State)
	require.True(t, hosts[1].Silent)
	require.Equal(t, NewKey, hosts[1].Alarms[0].Kind, "being first is not enough")

	d.Allowed["a"] = stranger.outbox().Key()
	listed.record(1)
	listed.ship()
	require.EqualValues(t, 1, d.row().Verified, "its key was taken off the list")

	key := listed.outbox().Key()
	for text, says := range map[string]string{
		"a": "line 1: expected", "\na PRIVATE+KEY+" + key: "line 2: expected", "A/b " + key: "cannot name a host",
		"a " + key + "\na " + absent.outbox().Key(): "two keys",
	} {
		_, err := ParseAllowlist(text)
		require.ErrorContains(t, err, says)
		require.NotContains(t, err.Error(), key)
	}
}

func TestADamagedCopyIsBrokenUntilItIsMovedAway(t *testing.T) {
	d := newDesk(t)
	m := d.machine("a", 3)
	m.ship()
	require.NoError(t, os.Truncate(filepath.Join(d.Store.copyDir("a"), "log", "000000000000.jsonl"), 10))
	m.ship()
	require.NotEmpty(t, m.heard.Refusal)
	survey, err := d.Store.Survey(SurveyOptions{Silence: time.Hour})
	require.NoError(t, err)
	require.Equal(t, chain.Truncated, survey.Hosts[0].Verdict)
	require.Equal(t, Broken, survey.State)

	require.NoError(t, os.Rename(d.Store.copyDir("a"), filepath.Join(t.TempDir(), "damaged")))
	m.ship()
	require.Equal(t, OK, d.survey().State)
	require.EqualValues(t, 3, d.row().Verified)
}

func TestPinsAreOddOnlyAgainstAMajorityOrAnExpectation(t *testing.T) {
	for _, c := range []struct{ hosts, expected, odd string }{
		{"aab", "", "..!"}, {"ab", "", ".."}, {"aabc", "", "...."}, {"aa--b", "", "....!"}, {"aab", "bb", "!!."}, {"aab", AnyPins, "..."},
	} {
		d := newDesk(t)
		for i, digit := range c.hosts {
			m := d.machine(string(rune('a'+i)), 1)
			m.summary.Fingerprint = strings.Trim(strings.Repeat(string(digit), 64), "-")
			m.ship()
		}
		survey, err := d.Store.Survey(SurveyOptions{Silence: time.Hour, Pins: c.expected})
		require.NoError(t, err)
		var odd bytes.Buffer
		for _, h := range survey.Hosts {
			odd.WriteString(map[bool]string{false: ".", true: "!"}[h.OddPins])
		}
		require.Equal(t, c.odd, odd.String(), c)
		require.Equal(t, strings.Contains(c.odd, "!"), survey.State == Attention)
	}
}

func TestAURLNeverShowsItsSecret(t *testing.T) {
	for text, shown := range map[string]string{
		"nats://me:hunter2@a:1, tls://hunter2@b": "nats://a:1,tls://b", "a:1,b": "nats://a:1,nats://b", "wss://me:hunter2%2F@a/nats": "wss://a",
		"": "", ",": "", "http://hunter2@a": "", "me:hunter2@a": "", "nats://hunter2/x@a": "", "nats://hunter2#@a": "", "nats://hunter2?@a": "",
		"nats://hunter2,x@a": "", "nats://me:hunter2%@a": "", "nats://me:hunter2": "", "nats://me:hunter2@": "",
	} {
		broker, err := ParseBroker(text)
		require.Equal(t, shown, broker.String(), text)
		if shown == "" {
			require.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func FuzzUnseal(f *testing.F) {
	lock, err := chain.TryLock(f.TempDir())
	require.NoError(f, err)
	defer lock.Close()
	log, err := chain.Open(lock)
	require.NoError(f, err)
	defer log.Close()
	outbox, err := chain.OpenOutbox(lock.Dir())
	require.NoError(f, err)
	require.NoError(f, outbox.Advance(f.Context(), log.Checkpoint()))
	sealed, err := seal(outbox, statement{Name: "a", ID: "genuine"}, chain.Excerpt{})
	require.NoError(f, err)
	f.Add(sealed)
	f.Fuzz(func(t *testing.T, raw []byte) {
		if m, err := unseal("a", raw); err == nil {
			require.Equal(t, "genuine", m.ID)
			require.Empty(t, m.excerpt.Lines)
		}
	})
}
