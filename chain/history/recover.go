package history

import (
	"errors"
	"fmt"

	"sidecar/chain"
	"sidecar/chain/event"
)

// errSound means that [Recover] found nothing to set aside.
var errSound = errors.New("the record verifies, so there is nothing to recover from")

// Recovery is what [Recover] did.
type Recovery struct {
	Verdict  chain.Verdict `json:"verdict"`
	Detail   string        `json:"detail"`
	Evidence event.Text    `json:"evidence"`      // the folder that holds the old chain
	Carried  int           `json:"carried"`       // versions that still verify
	Lost     int           `json:"lost"`          // versions that do not
	Unnamed  int           `json:"unnamed"`       // of those carried, the ones that are now in [LostAndFound]
	Receipts int           `json:"receipts_lost"` // signed ones that were altered, unreadable or missing
}

// Recover sets a chain that fails verification aside and starts another, with
// the roots, versions and incidents that can still be read. No approval is carried
// over, since the record of it cannot be trusted. The checkpoint is as for
// [chain.VerifyAgainst]. If confirm declines, nothing is done and there is no evidence.
func Recover(lock *chain.Lock, checkpoint []byte, confirm func(damage string) bool) (Recovery, error) {
	dir := lock.Dir()
	why, err := chain.Examine(lock, checkpoint)
	if err != nil {
		return Recovery{}, err
	}
	if !why.Verdict.ForbidsWriting() {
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
	c := carrier{
		Recovery: Recovery{Verdict: why.Verdict, Detail: why.Detail},
		sound:    map[event.Digest]bool{}, shredded: map[event.Digest]bool{}, roots: map[event.Text]bool{}, names: map[event.Text][]carried{},
	}
	if c.contents, err = OpenContents(dir); err != nil {
		return Recovery{}, err
	}
	evidence, err := chain.Restart(lock, why, func(log *chain.Log) error {
		c.log = log
		return c.carryOver(dir, why)
	})
	c.Evidence = event.Text(evidence)
	return c.Recovery, err
}
