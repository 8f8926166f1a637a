package history

import (
	"errors"
	"fmt"
	"path/filepath"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// errSound means that [Recover] found nothing to set aside.
var errSound = errors.New("the record verifies, so there is nothing to recover from")

// Recovery is what [Recover] did.
type Recovery struct {
	Verdict  chain.Verdict `json:"verdict"`
	Detail   string        `json:"detail"`
	Evidence event.Text    `json:"evidence"` // the folder that holds the old chain
	Carried  int           `json:"carried"`  // versions that still verify
	Lost     int           `json:"lost"`     // versions that do not
}

// Recover sets a chain that fails verification aside and starts another, with
// the roots and versions that can still be read. No approval is carried over,
// since the record of it cannot be trusted. The checkpoint is as for
// [chain.VerifyAgainst]. If confirm declines, nothing is done and there is no evidence.
func Recover(lock *chain.Lock, checkpoint []byte, confirm func(damage string) bool) (Recovery, error) {
	dir := lock.Dir()
	why, err := chain.Examine(lock, checkpoint)
	if err != nil {
		return Recovery{}, err
	}
	if !why.Verdict.Holds() {
		versions, err := VerifyVersions(dir, why.Head)
		if err != nil {
			return Recovery{}, err
		}
		if len(versions.Damaged) == 0 {
			return Recovery{}, errSound
		}
		why.Detail = fmt.Sprintf("%d of the stored versions cannot be read back", len(versions.Damaged))
	}
	if !confirm(why.Detail) {
		return Recovery{}, nil
	}
	c := carrier{Recovery: Recovery{Verdict: why.Verdict, Detail: why.Detail}, sound: map[event.Digest]bool{}}
	if c.keys, err = readKeyring(dir); err != nil {
		return Recovery{}, err
	}
	evidence, err := chain.Restart(lock, why, func(log *chain.Log) error { return c.carryOver(dir, why, log) })
	c.Evidence = event.Text(evidence)
	return c.Recovery, err
}

// carrier copies what is worth keeping from a damaged log to a new one.
type carrier struct {
	Recovery
	keys  keyring
	sound map[event.Digest]bool
}

func (c *carrier) carryOver(dir string, why chain.Report, log *chain.Log) error {
	head := why.Head
	var batch []Record
	flush := func() error {
		entries, err := encodeAll(batch)
		if batch = batch[:0]; err == nil {
			_, err = log.Append(entries...)
		}
		return err
	}
	var lines, lastSeq int64
	err := chain.Salvage(dir, func(line []byte) error {
		r, undecodable := Decode(chain.Line{Bytes: line})
		// Damage can change the number of lines, and a tail can claim any seq.
		unsigned := head.Checkpoint != nil && (r.Seq >= head.Size || lines >= head.Size && r.Seq <= lastSeq)
		if lines++; undecodable != nil || unsigned || why.Verdict == chain.Altered && r.Seq == why.Bad && lines-1 == why.Bad {
			return nil //nolint:nilerr // what cannot be read stays behind, among the evidence
		}
		lastSeq = r.Seq
		record, err := c.carry(r.Record)
		if record != nil {
			batch = append(batch, record)
		}
		if err == nil && len(batch) == 4096 {
			return flush()
		}
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

// carry returns the record that stands for an old one in the new chain, or nil.
func (c *carrier) carry(old Record) (Record, error) {
	recovery := Actor{Kind: "rule", ID: "recover"}
	switch record := old.(type) {
	case Change:
		record.Carried, record.Burst, record.Restore = true, 0, 0 // those name receipts of the old chain
		err := c.checkStored(&record.File)
		return record, err
	case Reflected, SessionReset:
		return record, nil // the session's own files are the check on these
	case Shred:
		if sound, checked := c.sound[record.Ref.Hash]; checked && !sound {
			c.Lost-- // it was meant to be
			delete(c.sound, record.Ref.Hash)
		}
		return record, nil
	case RootChange:
		if record.Actor, record.To.Scanned = recovery, true; filepath.IsAbs(string(record.To.Path)) {
			return record, nil
		}
	case Approval:
		if record.Actor, record.Basis = recovery, Lapsed; record.Path != "" {
			return record, nil
		}
	case PinSetting:
		// An unpinning would silence a pin, so it is no more trusted than an approval.
		if record.Actor = recovery; record.To && record.Path != "" {
			return record, nil
		}
	}
	return nil, nil
}

func (c *carrier) checkStored(file *File) error {
	if !file.Ref.Stored {
		return nil
	}
	sound, checked := c.sound[file.Ref.Hash]
	if !checked {
		switch err := c.keys.check(file.Ref.Hash); {
		case errors.Is(err, blob.ErrDamaged):
			c.Lost++
		case err != nil:
			return err
		default:
			sound = true
			c.Carried++
		}
		c.sound[file.Ref.Hash] = sound
	}
	if !sound {
		file.Ref.Stored, file.Withheld = false, "no longer in the store"
	}
	return nil
}
