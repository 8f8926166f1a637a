package notify

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/config"
	"sidecar/watch/finding"
)

func TestTheCommandIsRunOnceForEachCause(t *testing.T) {
	deleted := func(name string) history.Record {
		return history.Change{File: history.File{Ref: history.FileRef(name, event.Digest{}, false), Deleted: true}}
	}
	lost := func(names ...event.Text) history.Record {
		loss := history.Loss{Incident: 1, Count: len(names)}
		for _, name := range names {
			loss.Files = append(loss.Files, history.LostFile{Name: name})
		}
		return loss
	}
	removed := history.PinAlarm{Name: "shop/pin.md", Standing: history.Removed}
	pin, loss := finding.Pin, finding.Loss
	for name, tt := range map[string]struct {
		first, later []history.Record
		atOnce, all  []finding.Kind
	}{
		"pins together":        {[]history.Record{changed("shop/a.md"), removed}, nil, []finding.Kind{pin}, []finding.Kind{pin}},
		"a loss of a told pin": {[]history.Record{deleted("shop/pin.md"), removed}, []history.Record{lost("shop/pin.md")}, []finding.Kind{pin}, []finding.Kind{pin}},
		"a loss of more":       {[]history.Record{removed}, []history.Record{lost("shop/pin.md", "shop/b.md")}, []finding.Kind{pin}, []finding.Kind{pin, loss}},
		"a pin in a loss":      {[]history.Record{deleted("shop/b.md"), removed}, []history.Record{lost("shop/pin.md", "shop/b.md")}, nil, []finding.Kind{loss}},
		"no loss follows":      {[]history.Record{deleted("shop/b.md"), removed}, nil, nil, []finding.Kind{pin}},
	} {
		synctest.Test(t, func(t *testing.T) {
			n := New(config.Config{Notify: []string{"unused"}}, invocation, nil)
			c := n.way.(*command)
			c.running = mostAtOnce // so every alarm stays in the queue
			queuedAfter := func(records []history.Record, wait time.Duration) (kinds []finding.Kind) {
				receipts := make([]history.Receipt, len(records))
				for i, record := range records {
					receipts[i].Record, receipts[i].At = record, time.Now()
				}
				n.Tell(receipts)
				time.Sleep(wait)
				n.mu.Lock()
				defer n.mu.Unlock()
				for _, a := range c.waiting {
					kinds = append(kinds, a.Kind)
				}
				return kinds
			}
			require.Equal(t, tt.atOnce, queuedAfter(tt.first, 10*time.Second), name)
			require.Equal(t, tt.all, queuedAfter(tt.later, time.Minute), name)
		})
	}
}
