package daemon

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"sidecar/chain/fleet"
	"sidecar/chain/history"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/ui"
)

const (
	// A run that is told to stop gives its last receipts this long, if shipping was working.
	farewell = 250 * time.Millisecond

	summaryGap = 250 * time.Millisecond
)

// Shipping says whether and how a run ships its receipts.
type Shipping struct {
	To   *fleet.Destination // nil for no shipping
	Wait time.Duration      // for the collector, at the end of a run that records once
}

// shipment is the shipping of one run. Nothing that records ever waits for it.
type shipment struct {
	shipper  *fleet.Shipper // nil for no shipping
	stale    chan struct{}  // the summary is
	summary  atomic.Pointer[fleet.Summary]
	progress fleet.Progress
}

func (s *shipment) changed() {
	if s.shipper == nil {
		return
	}
	s.shipper.Wake()
	select {
	case s.stale <- struct{}{}:
	default:
	}
}

// ship ships in the background once the run is up. The function that it returns
// is for after the run's last receipt.
func (d *daemon) ship(ctx context.Context) (finish func()) {
	if d.Ship.To == nil {
		if d.Config.Ship.URL == "" {
			fleet.DropProgress(d.State)
		}
		return func() {}
	}
	s := &d.shipment
	s.summary.Store(&fleet.Summary{})
	shipper, err := fleet.NewShipper(*d.Ship.To, fleet.Source{
		Dir: d.State, Checkpoint: d.checkpoint, Summary: func() fleet.Summary { return *s.summary.Load() },
		Noted: func(p fleet.Progress) { d.noteProgress(p, ctx.Err() != nil || d.Once) },
	})
	if err != nil {
		d.printer.say("sidecar: nothing can be shipped: " + ui.Escape(err.Error()))
		return func() {}
	}
	s.shipper, s.stale = shipper, make(chan struct{}, 1)
	if d.Once {
		return func() { d.deliver(ctx) }
	}
	running, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	working.Go(func() {
		select {
		case <-running.Done():
			return
		case <-d.ready:
		}
		d.summarise(running, true)
		working.Go(func() { d.keepSummary(running) })
		shipper.Run(running)
	})
	return func() {
		stop()
		working.Wait()
		if s.progress.Problem == "" && s.summary.Load().State != "" {
			brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
			defer cancel()
			last := *s.summary.Load()
			last.Running = false
			s.summary.Store(&last)
			d.summarise(brief, false)
			_ = shipper.Deliver(brief) // the next run ships what is left
		}
	}
}

func (d *daemon) checkpoint() ([]byte, error) {
	checkpoint, err := history.Ask(&d.engine.Store.Reader, (*history.Snapshot).Checkpoint)
	return []byte(checkpoint), err
}

// deliver ships what a run that records once has written, and says how far it got.
func (d *daemon) deliver(ctx context.Context) {
	if ctx.Err() != nil {
		return
	}
	d.summarise(ctx, false)
	limited, cancel := context.WithTimeout(ctx, d.Ship.Wait)
	defer cancel()
	err, p := d.shipment.shipper.Deliver(limited), &d.shipment.progress
	switch {
	case err == nil:
		d.printer.say(fmt.Sprintf("Shipped to %s as %s: the collector has verified %s.", ui.Escape(p.URL), p.Name, ui.Count(p.Verified, "receipt")))
	case p.Refused():
		d.printer.say(ui.Escape(fmt.Sprintf("sidecar: %s; nothing is shipped until that is settled with sidecar fleet on the collector", p.Problem)))
	default:
		d.printer.say(ui.Escape(fmt.Sprintf("sidecar: shipping to %s is not complete, and the next run carries on: %s", p.URL, p.Problem)))
	}
}

// noteProgress says when shipping begins, is held up, or resumes.
func (d *daemon) noteProgress(p fleet.Progress, quiet bool) {
	before := d.shipment.progress
	d.shipment.progress = p
	switch {
	case quiet:
	case before.URL == "":
		d.printer.say(fmt.Sprintf("Shipping receipts to %s as %s", ui.Escape(p.URL), p.Name))
	case p.Problem == before.Problem:
	case p.Problem == "":
		d.printer.say("Shipping has resumed.")
	case p.Unvouched():
		d.printer.say("Shipping cannot be relied on, since " + ui.Escape(p.Problem))
	default:
		d.printer.say("Shipping is held up, and resumes by itself once it can: " + ui.Escape(p.Problem))
	}
}

// keepSummary looks again after each commit and before each heartbeat, for at most a twentieth of the time.
func (d *daemon) keepSummary(ctx context.Context) {
	for rest := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		select {
		case <-ctx.Done():
			return
		case <-d.shipment.stale:
		case <-time.After(cmp.Or(d.Ship.To.Heartbeat, fleet.DefaultHeartbeat)):
		}
		start := time.Now()
		d.summarise(ctx, true)
		rest = max(summaryGap, 19*time.Since(start))
	}
}

func (d *daemon) summarise(ctx context.Context, running bool) {
	r, err := engine.Status.Run(ctx, d.engine, engine.StatusRequest{Quick: true})
	r.Running = running
	if err != nil || ctx.Err() != nil {
		return
	}
	if now := r.Summary(); *d.shipment.summary.Swap(&now) != now {
		d.shipment.shipper.Wake()
	}
}
