package fleet

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"sidecar/chain"
)

// News is something that a collector's operator should hear of.
type News struct {
	At     time.Time `json:"at"`
	Kind   string    `json:"kind"`
	Host   string    `json:"host,omitempty"`
	Detail string    `json:"detail"`
}

// The kinds of news.
const (
	NewsCollecting = "collecting" // the broker has been reached
	NewsWaiting    = "waiting"    // it cannot be
	NewsHost       = "host"       // a host's first contact
	NewsRecovered  = "recovered"  // a host's new chain cites the copy
	NewsAlarm      = "alarm"
	NewsRefused    = "refused" // a message or its host is at fault
	NewsFailed     = "failed"  // the collector is
)

// challenge is what a host's next message must repeat in order to be fresh. It is kept in
// memory only, so nothing that waited in the broker through a restart is fresh.
type challenge struct {
	text string
	set  time.Time
}

// intake takes in the messages of some of the hosts, one at a time.
type intake struct {
	*Collector
	challenges map[string]challenge
	complained map[string]time.Time // by host
}

// take judges a message that the broker stored at some time. It has no answer for one that no host signed.
func (in *intake) take(name string, raw []byte, stored time.Time) (a answer, ok bool) {
	m, err := unseal(name, raw)
	if err != nil {
		in.complain(NewsRefused, name, "a message was dropped: "+err.Error())
		return a, false
	}
	a.To = m.ID
	if _, listed := in.Allowed[name]; in.Allowed != nil && !listed {
		a.Refusal = "the host is not on its allowlist"
		in.complain(NewsRefused, name, "it is not on the allowlist; its key is "+m.key)
		in.noteStranger(name, m.key)
		return a, true
	}
	d, err := in.Store.open(name, true)
	if err == nil {
		defer d.close()
		err = in.admit(d, m, stored, &a)
	}
	switch {
	case isRefusal(err), errors.Is(err, chain.ErrBadExcerpt):
		a.Refusal = err.Error()
		in.complain(NewsRefused, name, err.Error())
	case err != nil:
		a.Refusal = "it cannot store this host's receipts"
		in.complain(NewsFailed, name, err.Error())
		heard := in.Store.readContact(name)
		heard.Failure = err.Error()
		_ = saveUnsyncedJSON(in.Store.notesPath(name, "contact"), heard) // it may fail for the same reason
	}
	return a, true
}

// noteStranger has a survey show a host that the allowlist refuses. Hosts that make up names cannot fill the disk.
func (in *intake) noteStranger(name, key string) {
	const most = 256
	_, err := os.Stat(in.Store.notesPath(name, ""))
	if err != nil && in.strangers.Add(1) > most {
		return
	}
	heard := in.Store.readContact(name)
	heard.Refused = key
	_ = os.MkdirAll(in.Store.notesPath(name, ""), 0o700)
	_ = saveUnsyncedJSON(in.Store.notesPath(name, "contact"), heard) // the news has been told anyway
}

// admit does what a well-signed message calls for, and fills in the answer.
func (in *intake) admit(d *hostFiles, m *message, stored time.Time, a *answer) error {
	if d.Key == "" {
		d.Key = m.key
		if err := d.save(); err != nil {
			return err
		}
		in.tell(NewsHost, d.name, "first heard from, with the key "+m.key)
	}
	asked, known := in.challenges[d.name]
	a.Fresh = known && m.Challenge == asked.text && m.Epoch == d.Epoch
	if a.Fresh || !known {
		in.challenges[d.name] = challenge{rand.Text(), time.Now()}
	}
	a.Challenge, a.Epoch = in.challenges[d.name].text, d.Epoch

	ours, err := in.apply(d, m, a.Fresh)
	a.Epoch, a.Chain, a.Size, a.Root = d.Epoch, ours.Host, ours.Size, ours.Root
	var c *conflict
	if errors.As(err, &c) {
		a.Refusal = c.Error()
		if !a.Fresh {
			return nil
		}
		raised, err := d.raise(c, ours, m)
		if raised && err == nil {
			in.tell(NewsAlarm, d.name, c.Error())
		}
		return err
	}
	if err != nil || !a.Fresh || ours.Host != m.head.Host {
		return err
	}
	if d.Forgotten {
		d.Forgotten = false
		if err := d.save(); err != nil {
			return err
		}
	}
	// The message was written after its challenge was set and before now, whatever the broker's clock says.
	at := max(asked.set.UnixNano(), min(stored.UnixNano(), time.Now().UnixNano()))
	return saveUnsyncedJSON(d.path("contact"), contact{At: time.Unix(0, at).UTC(), Size: m.head.Size, Summary: m.Summary})
}

// apply brings the copy up to a message, and returns the copy's head.
func (in *intake) apply(d *hostFiles, m *message, fresh bool) (chain.Head, error) {
	mirror, err := chain.OpenMirror(d.copyDir(d.name), d.Key)
	if err != nil {
		return chain.Head{}, err
	}
	defer mirror.Close()
	switch ours := mirror.Head(); {
	case m.key != d.Key:
		return ours, conflictf(NewKey, "the key %s signs under this name, in place of %s", m.key, d.Key)
	case in.Allowed != nil && in.Allowed[d.name] != m.key:
		return ours, refusal("the allowlist has another key for the host")
	case m.Epoch != d.Epoch:
		return ours, nil
	case ours.Size == 0 || ours.Host == m.head.Host:
		err := extend(mirror, m)
		return mirror.Head(), err
	case !fresh || m.excerpt.From > 0 || len(m.excerpt.Lines) == 0:
		return ours, nil // the answer has the host send its first receipt
	default:
		cited, err := explainRestart(ours, m)
		if err != nil {
			return ours, err
		}
		earlier, err := d.retire()
		if err != nil {
			return ours, err
		}
		in.tell(NewsRecovered, d.name, fmt.Sprintf("its new chain cites the old one at %d receipts; the %d that were verified are in %s", cited.Size, ours.Size, earlier))
		m.Epoch = d.Epoch
		return in.apply(d, m, fresh)
	}
}

// complain is [Collector.tell] at most once a minute for a host, so that none can flood the output.
func (in *intake) complain(kind, name, detail string) {
	name = fmt.Sprintf("%.*s", maxName, name)
	if time.Since(in.complained[name]) < time.Minute {
		return
	}
	if len(in.complained) >= 1<<12 {
		clear(in.complained)
	}
	in.complained[name] = time.Now()
	in.tell(kind, name, detail)
}
