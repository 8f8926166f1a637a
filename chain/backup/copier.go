package backup

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"sidecar/chain"
)

// Copier keeps a state's copy level with its record. It is for one goroutine, and waits for any other process's.
type Copier struct {
	State     string
	Impatient bool // it fails rather than wait

	// Done and Total count the receipts of the present round. Any goroutine may read them.
	Done, Total atomic.Int64

	log *chain.Outbox // kept, so that each round checks only the new lines
}

// Result is what a round did.
type Result struct {
	Setup
	Sent int64 // bytes
}

// round is one call of [Copier.CatchUp].
type round struct {
	*Copier
	Result
	store  objects
	shreds shreds // since the copy's end
}

// CatchUp returns once the record is durable in the destination, and what it has purged is gone from there. The outcome is noted for
// [ReadStanding]. It asks for the writer's latest checkpoint only in its own turn, since an older one would look like a rollback.
func (c *Copier) CatchUp(ctx context.Context, acknowledged func() (checkpoint []byte, err error)) (Result, error) {
	unlock, err := lock(ctx, c.State, !c.Impatient)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	r := &round{Copier: c}
	r.Setup, err = ReadSetup(c.State)
	if err != nil {
		return Result{}, err
	}
	discardScratch(c.State)
	checkpoint, err := acknowledged()
	if err != nil {
		return r.Result, err
	}
	err = r.run(ctx, checkpoint)
	switch {
	case err == nil:
		r.Problem, r.LastSuccess = "", time.Now().UTC()
	case ctx.Err() == nil:
		r.Problem = err.Error()
	}
	saveErr := r.save(c.State)
	if err == nil {
		err = saveErr
	}
	return r.Result, err
}

func (r *round) run(ctx context.Context, checkpoint []byte) (err error) {
	r.store, err = r.Destination.open(ctx)
	if err != nil {
		return err
	}
	if err := r.advance(ctx, checkpoint); err != nil {
		return err
	}
	if err := r.chooseCopy(ctx); err != nil {
		return err
	}
	if err := r.send(ctx); err != nil {
		return err
	}
	if err := r.removePending(ctx); err != nil {
		return err
	}
	if lacking := len(r.Copy.Lacking); lacking > 0 { // an earlier copy may have them, so it stays
		return fmt.Errorf("the copy lacks %s that cannot be read here; see sidecar verify", english.Plural(lacking, "version", ""))
	}
	if err := r.removeReplaced(ctx); err != nil {
		return err
	}
	r.Purged = r.Copy.End
	return nil
}

// advance checks the log up to a checkpoint.
func (c *Copier) advance(ctx context.Context, checkpoint []byte) (err error) {
	if c.log == nil {
		c.log, err = chain.OpenOutbox(c.State)
	}
	if err == nil {
		err = c.log.Advance(ctx, checkpoint)
	}
	if err != nil {
		c.log = nil
	}
	return err
}

// chooseCopy goes on with the present copy if it can, and otherwise begins another.
func (r *round) chooseCopy(ctx context.Context) error {
	own, head := &r.Copy, r.log.Head()
	if own.ID != "" {
		state, err := r.examine(ctx)
		if err != nil {
			return err
		}
		switch state {
		case notOurs:
			r.abandon()
		case spent:
			r.renew()
		case sound:
			return nil
		}
	}
	*own = ownCopy{ID: newCopyID(), Last: noSum, Chain: head.Host, Began: head.Size}
	var err error
	r.shreds, err = readShreds(r.State, chain.Position{}, head.Size)
	return err
}

// A copy may grow to twice its first size, and this much more.
const slack = 64 << 20

type fitness int

const (
	sound   fitness = iota
	spent           // it is damaged, holds what was purged, or has grown far past the record
	notOurs         // it has receipts that this record lacks, as after the record was emptied or rolled back
)

func (r *round) examine(ctx context.Context) (fitness, error) {
	own := r.Copy
	isPrefix, err := own.isPrefixOf(r.log)
	if err != nil || !isPrefix {
		return notOurs, err
	}
	found, err := own.look(ctx, r.store)
	if err != nil || found.hasStrangers {
		return notOurs, err
	}
	r.shreds, err = readShreds(r.State, own.End, r.log.Head().Size)
	isBloated := own.FirstCost != 0 && own.Cost > 2*own.FirstCost+slack && len(own.Lacking) == 0
	holdsPurged := r.shreds.lastPurge >= own.Began && own.Points+len(own.Pending) > 0
	if !found.isWhole || own.Damaged || isBloated || holdsPurged {
		return spent, err
	}
	return sound, err
}

func (c ownCopy) isPrefixOf(log *chain.Outbox) (bool, error) {
	end, root, err := log.Prefix(c.End.Seq)
	return c.Chain == log.Head().Host && end == c.End && (c.Points == 0 || root == c.Root), err
}

// contents is what a destination has of a copy.
type contents struct {
	objects      []object
	run          []point
	isWhole      bool
	hasStrangers bool // points that this record does not know of
}

func (c ownCopy) look(ctx context.Context, store objects) (found contents, err error) {
	found.objects, err = store.list(ctx, c.ID)
	points := slices.DeleteFunc(pointsIn(found.objects), func(p point) bool { return slices.Contains(c.Pending, p.name()) })
	found.run = runTo(points, c.Last)
	cost := int64(0)
	for _, p := range found.run {
		cost += p.size + objectCost
	}
	found.isWhole = len(found.run) == c.Points && cost == c.Cost
	for i, p := range points {
		isLast := p.number == c.Points-1
		found.hasStrangers = found.hasStrangers || p.number >= c.Points || isLast && p.sum != c.Last || i > 0 && points[i-1].number == p.number
	}
	return found, err
}

// removePending clears away what was cut off, now that its receipts have been sent again.
func (r *round) removePending(ctx context.Context) error {
	own := &r.Copy
	for _, name := range own.Pending {
		if err := r.store.remove(ctx, name); err != nil {
			return err
		}
	}
	own.Pending = nil
	return nil
}

// removeReplaced takes each copy's last point first, so that what is left of it still opens.
func (r *round) removeReplaced(ctx context.Context) error {
	for ; len(r.Replaces) > 0; r.Replaces = r.Replaces[1:] {
		old := r.Replaces[0]
		found, err := old.look(ctx, r.store)
		if err != nil {
			return err
		}
		if found.hasStrangers {
			r.Abandoned = append(r.Abandoned, r.Destination.Address+"/"+old.ID)
			continue
		}
		for _, o := range slices.Backward(found.objects) {
			if err := r.store.remove(ctx, o.name); err != nil {
				return err
			}
		}
		if err := r.store.settle(ctx, old.ID); err != nil {
			return err
		}
	}
	return nil
}
