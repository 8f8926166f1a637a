// Package daemon wires a run together: the lock, the recorder, the control
// socket and the mount.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/notify"
	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/service"
	"sidecar/cmd/internal/ui"
	"sidecar/watch"
	"sidecar/watch/finding"
	"sidecar/watch/roots"
	"sidecar/watch/scan"
)

const verifyEvery = time.Hour

// Options describe a run.
type Options struct {
	State   string
	Config  config.Config
	Wanted  roots.Wanted
	Version string
	System  *service.System // nil unless a user is allowed in

	Mounts       []string // to try, in order
	MountIsVital bool     // failing to mount ends the run
	Once         bool     // record, then return
	Disposable   bool     // the state is meant to be deleted
	Ship         Shipping

	Style report.Style
	JSON  bool // print receipts as they are in the log
	// Welcome, if set, is given the mount point, or "", and returns more to print once the run is up.
	Welcome func(mount string) string
}

type daemon struct {
	Options
	engine    *engine.Engine
	manager   service.Manager
	ready     chan struct{}
	mount     mount
	printer   *printer
	notifier  *notify.Notifier
	shipment  shipment
	notesLeft chan chan struct{}           // each is closed once the spool has been taken
	labels    atomic.Pointer[roots.Labels] // nil until the first commit
	found     atomic.Int64                 // files that first scans have recorded
}

var errNothingToWatch = &exit.Error{Code: exit.Usage, Message: "there is nothing to watch: no agent's files were found, so name a directory", Next: []string{"run", "DIR"}}

// Run records until ctx ends.
func Run(ctx context.Context, options Options) (err error) {
	d := &daemon{Options: options, manager: service.TakeManager(), ready: make(chan struct{}), notesLeft: make(chan chan struct{}, 64)}
	if err := d.checkRequest(); err != nil {
		return err
	}
	lock, err := client.AcquireAlone(ctx, d.State)
	if err != nil {
		return err
	}
	if err := d.publish(); err != nil {
		return errors.Join(err, lock.Close())
	}
	// Opening may mend the log, and what it writes is shown too.
	before, _ := chain.VerifyHead(d.State)
	d.Style.Label = d.label
	d.printer = newPrinter(d.Style, d.JSON)
	defer d.printer.close()
	d.notifier = notify.New(d.Config, func() ui.Invocation { return d.Style.Invocation }, d.printer.say)
	defer d.notifier.Close()
	if d.engine, err = engine.OpenWriter(lock, d.Config, watch.Options{RestorePins: true, Committed: d.committed, Reflected: d.mount.reflected, Failed: d.failed}); err != nil {
		if errors.As(err, new(*chain.HoldError)) && !d.Once { // nobody may see a service refuse to start
			d.notifier.Stopped(err)
		}
		return err
	}
	if !d.Disposable {
		lock.Witness()
	}
	defer func() { err = errors.Join(err, d.engine.Close()) }()
	if err := d.showRepairs(before.Head.Size); err != nil {
		return err
	}
	err = d.run(ctx)
	if ctx.Err() == nil || !errors.Is(err, ctx.Err()) {
		return err
	}
	const interrupted = "stopped before the scan was complete; the next run carries on from here"
	if d.Once {
		return errors.New(interrupted)
	}
	d.printer.say("sidecar: " + interrupted)
	return nil // being told to stop is no failure
}

// waits reports whether a run that finds nothing should stay, since an agent may yet appear.
func (d *daemon) waits() bool { return d.Wanted.Discover && !d.Once }

// checkRequest refuses what it can before anything is written.
func (d *daemon) checkRequest() error {
	sources := slices.Concat(d.Wanted.Given, d.Wanted.Projects)
	if len(d.Wanted.Given) == 0 {
		sources = append(sources, d.Wanted.Configured...)
	}
	if _, err := chain.VerifyHead(d.State); errors.Is(err, chain.ErrNoRecord) {
		found, err := roots.Preview(d.Wanted, d.Config.Settings().RuleDirs, []string{d.State})
		if err != nil {
			return err
		} else if len(sources) == 0 && len(found) < 2 && !d.waits() { // one is sidecar's own
			return errNothingToWatch
		}
	}
	if err := d.mount.choose(d.Mounts, d.State, d.MountIsVital); err != nil {
		return err
	}
	for _, source := range sources {
		if err := roots.CheckRoot(source.Path, append([]string{d.State}, d.mount.points...)); err != nil {
			return err
		}
	}
	return nil
}

func (d *daemon) run(ctx context.Context) (err error) {
	recorder := d.engine.Recorder
	if err := d.prepareMount(); err != nil {
		return err
	}
	if !d.Once {
		d.engine.Store.KeepSpares()
		defer recorder.Listen(d.engine.Lock.Path())()
	}
	defer d.keepCopy(ctx)()
	defer d.ship(ctx)()
	started := history.RunStarted{Version: d.Version}
	for _, point := range d.mount.points {
		started.Mounts = append(started.Mounts, event.Text(point))
	}
	if err := recorder.Begin(ctx, started); err != nil {
		return err
	}
	defer func() {
		cause := "done"
		if stop := cmp.Or(context.Cause(ctx), err); stop != nil {
			cause = stop.Error()
		}
		endErr := recorder.End(context.WithoutCancel(ctx), cause)
		err = cmp.Or(err, endErr)
	}()
	if err := watch.Define(ctx, recorder, d.Wanted, engine.Owner()); err != nil {
		return err
	}
	if !d.Once {
		stop, err := d.serve()
		if err != nil {
			return err
		}
		defer stop()
	}
	if err := d.firstScan(ctx); err != nil {
		return err
	}
	if d.Once {
		if err := watch.Pack(ctx, recorder); err != nil {
			return err
		}
		return d.announce(ctx)
	}
	if err := d.mount.start(&d.engine.Store.Reader, d.rendered(ctx), d.MountIsVital); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.mount.stop()) }()
	close(d.ready)
	if err := d.announce(ctx); err != nil {
		return err
	}
	if err := d.manager.Ready(); err != nil {
		d.printer.say("sidecar: cannot tell the service manager that the run is up: " + ui.Escape(err.Error()))
	}
	d.record(ctx)
	return nil
}

// record returns when ctx ends, or the recorder cannot go on.
func (d *daemon) record(ctx context.Context) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go d.verifyNowAndThen(ctx)
	helpers.Go(func() { d.takeNotes(ctx) })
	d.engine.Recorder.Run(ctx)
}

func (d *daemon) firstScan(ctx context.Context) error {
	type tally struct{ roots, unscanned, files int }
	known, err := history.Ask(&d.engine.Store.Reader, func(s *history.Snapshot) (t tally) {
		for _, root := range s.Watched() {
			t.files += s.Count(string(root.Name))
			if root.Name != history.OwnRoot {
				t.roots++
			}
			if !root.Scanned {
				t.unscanned++
			}
		}
		return t
	})
	switch {
	case err != nil:
		return err
	case known.roots == 0 && !d.waits():
		return errNothingToWatch
	case known.unscanned > 0:
		done := func() int { return known.files + int(d.found.Load()) }
		defer d.printer.hold()()
		total := func(ctx context.Context) int { return scan.CountFiles(ctx, d.engine.Recorder.Scope().Layout) }
		defer ui.Progress("Recording", total, done)()
	}
	return d.engine.Recorder.Sync(ctx)
}

func (d *daemon) verifyNowAndThen(ctx context.Context) {
	ticker := time.NewTicker(verifyEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_, _ = d.engine.VerifyChain(false) // damage stops the recorder, which says so
		}
	}
}

func (d *daemon) committed(receipts []history.Receipt) {
	d.followLabels(receipts)
	d.mount.changed(receipts)
	if d.Welcome == nil || d.printer.summedUp.Load() { // a welcome comes first
		d.printer.receipts(receipts)
	}
	d.notifier.Tell(receipts)
	d.shipment.changed()
	for _, r := range receipts {
		if change, ok := r.Record.(history.Change); ok && change.Initial {
			d.found.Add(1)
		}
	}
}

func (d *daemon) failed(err error) {
	select {
	case <-d.ready:
	default:
		return // the run ends, and says why
	}
	if err == nil {
		d.notifier.Resumed()
		d.printer.say("Recording has resumed.")
		return
	}
	d.notifier.Stopped(err)
	if !watch.IsWiped(err) { // the run ends, and says why
		d.printer.say("Recording has stopped, and resumes by itself once it can: " + ui.Escape(err.Error()))
		d.printer.remedies(finding.List{finding.OfStop(err)})
	}
}

// Ready implements [engine.Daemon].
func (d *daemon) Ready() <-chan struct{} { return d.ready }

// Mount implements [engine.Daemon].
func (d *daemon) Mount() (dir, whyNot string) { return d.mount.state() }
