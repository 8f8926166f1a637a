package daemon

import (
	"context"
	"errors"
	"time"

	"sidecar/chain/backup"
	"sidecar/cmd/internal/ui"
)

const (
	copyEvery  = 15 * time.Second // if there is anything new
	retryEvery = 45 * time.Second
	lookEvery  = time.Hour // if there is not: is the copy still there

	// A run that is told to stop gives its last receipts this long. A destination that hangs is left behind.
	lastCopy = 2 * time.Second
)

// keepCopy keeps the copy level in the background, from whenever one is set up. Nothing that records
// ever waits for it. The function that it returns is for after the run's last receipt.
func (d *daemon) keepCopy(ctx context.Context) (finish func()) {
	copier := &backup.Copier{State: d.State}
	if d.Once {
		return func() { d.copyOnce(ctx, copier) }
	}
	copying, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ending, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		k := keeper{daemon: d, copier: copier}
		ticker := time.NewTicker(copyEvery)
		defer ticker.Stop()
		for ready := d.ready; ; ready = nil {
			select {
			case <-ending:
				k.catchUp(copying)
				return
			case <-ready:
			case <-ticker.C:
			}
			k.catchUp(copying)
		}
	}()
	return func() {
		defer cancel()
		close(ending)
		select {
		case <-ended:
		case <-time.After(lastCopy):
		}
	}
}

// keeper is what one round leaves for the next.
type keeper struct {
	*daemon
	copier  *backup.Copier
	copied  string // the checkpoint of the last round that succeeded
	last    time.Time
	problem string
}

func (k *keeper) catchUp(ctx context.Context) {
	setup, err := backup.ReadSetup(k.State)
	checkpoint, _ := k.checkpoint()
	switch since := time.Since(k.last); {
	case err != nil:
		return // status tells of a setup that cannot be read
	case setup.Problem != "" && since < retryEvery:
		return
	case setup.Problem == "" && k.copied == string(checkpoint) && since < lookEvery:
		return
	}
	k.last = time.Now()
	result, err := k.copier.CatchUp(ctx, k.checkpoint)
	if err == nil {
		k.copied = string(checkpoint)
	}
	switch {
	case ctx.Err() != nil || (result.Problem == "") == (k.problem == ""):
	case result.Problem == "":
		k.printer.say("The copy has caught up.")
	default:
		k.printer.say("The copy is held up, and goes on by itself once it can: " + ui.Escape(result.Problem))
	}
	k.problem = result.Problem
}

// copyOnce copies what a run that records once has written, and says how that went.
func (d *daemon) copyOnce(ctx context.Context, copier *backup.Copier) {
	if ctx.Err() != nil {
		return
	}
	copier.Impatient = true // a backup that is under way may be waiting for this run to end
	stop := ui.Counting("Copying", &copier.Total, &copier.Done)
	result, err := copier.CatchUp(ctx, d.checkpoint)
	stop()
	switch {
	case errors.Is(err, backup.ErrNotSetUp):
	case err != nil:
		d.printer.say("sidecar: the copy is not complete, and the next run carries on: " + ui.Escape(err.Error()))
	default:
		d.printer.say("Copied to " + ui.Escape(result.Destination.Address) + ".")
	}
}
