package fleet

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"sidecar/chain"
	"sidecar/chain/event"
)

// desk is a collector that is handed messages, with no broker between.
type desk struct {
	*testing.T
	*intake
	news []News
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	d := &desk{T: t}
	d.intake = (&Collector{Store: StoreIn(t.TempDir()), Tell: func(n News) { d.news = append(d.news, n) }}).newIntakes()[0]
	return d
}

func (d *desk) restart() { d.intake = d.newIntakes()[0] }

func (d *desk) survey() Survey {
	d.Helper()
	survey, err := d.Store.Survey(SurveyOptions{Silence: time.Hour, Deep: true})
	require.NoError(d, err)
	return survey
}

func (d *desk) row() Host { return d.survey().Hosts[0] }

func (d *desk) files() map[string]string {
	d.Helper()
	files := map[string]string{}
	require.NoError(d, filepath.WalkDir(filepath.Dir(d.Store.dir), func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		if err == nil && !entry.IsDir() {
			content, err = os.ReadFile(path)
		}
		files[path] = string(content)
		return err
	}))
	return files
}

// machine is a host's state, and what it has last heard from a desk.
type machine struct {
	*desk
	name, dir string
	summary   Summary
	heard     answer
}

func (d *desk) machine(name string, receipts int) *machine {
	m := &machine{desk: d, name: name, dir: d.TempDir()}
	m.record(receipts)
	return m
}

func (m *machine) clone() *machine {
	twin := *m
	twin.dir = m.TempDir()
	require.NoError(m, os.CopyFS(twin.dir, os.DirFS(m.dir)))
	return &twin
}

func (m *machine) record(receipts int) {
	lock, err := chain.TryLock(m.dir)
	require.NoError(m, err)
	defer lock.Close()
	log, err := chain.Open(lock)
	require.NoError(m, err)
	defer log.Close()
	for range receipts {
		_, err := log.Append(chain.Entry{Type: event.AutomationFired, Payload: []byte(`{"ruleId":"test","classUsed":"R"}`)})
		require.NoError(m, err)
	}
}

func (m *machine) head() chain.Head {
	report, err := chain.Verify(m.dir)
	require.NoError(m, err)
	return report.Head
}

// recoverCiting starts a new chain with the same key.
func (m *machine) recoverCiting(head chain.Head) {
	lock, err := chain.TryLock(m.dir)
	require.NoError(m, err)
	defer lock.Close()
	_, err = chain.Restart(lock, chain.Report{Verdict: chain.Altered, Head: head}, func(*chain.Log) error { return nil })
	require.NoError(m, err)
}

func (m *machine) outbox() *chain.Outbox {
	outbox, err := chain.OpenOutbox(m.dir)
	require.NoError(m, err)
	require.NoError(m, outbox.Advance(m.Context(), m.head().Checkpoint))
	return outbox
}

// message returns what the host would send next.
func (m *machine) message() []byte {
	outbox, size := m.outbox(), m.heard.Size
	if m.heard.Chain != outbox.Head().Host {
		size = 0
	}
	from, _, err := outbox.Prefix(size)
	require.NoError(m, err)
	var excerpt chain.Excerpt
	if from.Seq < outbox.Head().Size {
		excerpt, _, err = outbox.Excerpt(from)
		require.NoError(m, err)
	}
	raw, err := seal(outbox, statement{Name: m.name, Challenge: m.heard.Challenge, Epoch: m.heard.Epoch, Summary: m.summary}, excerpt)
	require.NoError(m, err)
	return raw
}

func (m *machine) send(raw []byte) answer {
	a, ok := m.take(m.name, raw, time.Now())
	require.True(m, ok, m.news)
	m.heard = a
	return a
}

// ship sends messages until one is fresh, and returns that one.
func (m *machine) ship() []byte {
	for range 3 {
		if raw := m.message(); m.send(raw).Fresh {
			return raw
		}
	}
	require.FailNow(m, "no message was fresh")
	return nil
}
