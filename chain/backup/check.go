package backup

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"filippo.io/age"
	"github.com/dustin/go-humanize/english"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// Checked is a copy that is as it was written.
type Checked struct {
	Setup
	Receipts, Behind int64
	Versions         int // that were read back; 0 with no identity
}

// Check reads every point of a state's copy. With no identity it checks each against its name. With one, it unpacks
// them all, as adopting would. The error is a [*DamageError] if the copy is unsound, and the next round then replaces it.
func (c *Copier) Check(ctx context.Context, identities []age.Identity) (Checked, error) {
	unlock, err := lock(ctx, c.State, true)
	if err != nil {
		return Checked{}, err
	}
	defer unlock()
	setup, err := ReadSetup(c.State)
	if err != nil {
		return Checked{}, err
	}
	checked, err := c.check(ctx, setup, identities)
	if errors.As(err, new(*DamageError)) {
		setup.Copy.Damaged, setup.Problem = true, err.Error()
		_ = setup.save(c.State) // the damage is the news
	}
	return checked, err
}

func (c *Copier) check(ctx context.Context, setup Setup, identities []age.Identity) (Checked, error) {
	own := setup.Copy
	source, err := Open(ctx, setup.Destination, identities)
	if err != nil {
		return Checked{}, err
	}
	report, err := chain.VerifyHead(c.State)
	if err == nil {
		err = report.Err()
	}
	if err == nil {
		err = c.advance(ctx, report.Head.Checkpoint)
	}
	if err != nil {
		return Checked{}, err
	}
	found, err := own.look(ctx, source.store)
	if err != nil {
		return Checked{}, err
	}
	isPrefix, err := own.isPrefixOf(c.log)
	switch {
	case err != nil:
		return Checked{}, err
	case own.Points == 0:
		return Checked{}, ErrNothingCopied
	case !isPrefix || found.hasStrangers:
		return Checked{}, ErrAhead
	case !found.isWhole:
		return Checked{}, damaged("some of the %d points of %s are missing, or cut short", own.Points, own.ID)
	}
	checked := Checked{Setup: setup, Receipts: own.End.Seq, Behind: report.Head.Size - own.End.Seq}
	if len(identities) > 0 {
		c.Total.Store(own.End.Seq)
		checked.Versions, err = c.readBack(ctx, source, Copy{own.ID, Header{Key: c.log.Key()}, found.run})
		return checked, err
	}
	c.Total.Store(int64(own.Points))
	for _, p := range found.run {
		if _, err := source.fetch(ctx, p); err != nil {
			return checked, err
		}
		c.Done.Add(1)
	}
	return checked, nil
}

// The reasons for which a sound destination cannot be checked against the record.
var (
	ErrNothingCopied = errors.New("nothing has been copied yet")
	ErrAhead         = errors.New("the copy has receipts that this record lacks, so the record was emptied or rolled back; " +
		"adopt brings them back, and backup leaves that copy alone and starts another")
)

func (c *Copier) readBack(ctx context.Context, source *Source, own Copy) (versions int, err error) {
	defer discardScratch(c.State)
	discardScratch(c.State)
	u, err := source.Unpack(ctx, own, inState(c.State, scratchFolder), &c.Done)
	switch {
	case u.Damage != nil:
		return 0, u.Damage
	case err == nil && u.Lacking > 0:
		return 0, damaged("it lacks %s", english.Plural(u.Lacking, "version", ""))
	}
	return u.Versions, err
}

const scratchFolder = "checking"

// discardScratch zeroes the keys first, since a later purge would not reach them.
func discardScratch(state string) {
	dir := inState(state, scratchFolder)
	if _, err := os.Stat(dir); err != nil {
		return
	}
	if w, err := blob.OpenWriter(filepath.Join(dir, "blobs")); err == nil {
		_ = w.Shred(func(event.Digest) bool { return true })
		_ = w.Close()
	}
	_ = os.RemoveAll(dir)
}
