package backup

import (
	"time"

	"github.com/tidwall/gjson"

	"sidecar/chain"
	"sidecar/chain/event"
)

// Standing is how a copy compares with the record, by what the last round noted.
type Standing struct {
	Setup
	Behind       int64     // receipts
	BehindSince  time.Time // of the oldest of them that is more than a run's start or stop; zero if there is none
	PurgeIsAhead bool      // the destination still has something that was purged here
}

// ReadStanding asks nothing of the destination. It fails with [ErrNotSetUp] if no copy is kept.
func ReadStanding(state string, head chain.Head) (Standing, error) {
	setup, err := ReadSetup(state)
	if err != nil {
		return Standing{}, err
	}
	s := Standing{Setup: setup}
	var end chain.Position // of the fullest copy
	isStarted := false
	for _, c := range append(setup.Replaces, setup.Copy) {
		isOurs := c.Chain == head.Host && c.End.Seq <= head.Size
		isStarted = isStarted || isOurs && c.Points+len(c.Pending) > 0
		if isOurs && !c.Damaged && c.End.Seq > end.Seq {
			end = c.End
		}
	}
	s.Behind = head.Size - end.Seq
	for line, err := range chain.Lines(state, end, head.Size) {
		if err != nil || !isRoutine(line.Bytes) {
			s.BehindSince = time.UnixMilli(max(gjson.GetBytes(line.Bytes, "at").Int(), setup.Since.UnixMilli()))
			break
		}
	}
	if isStarted {
		since, _ := readShreds(state, setup.Purged, head.Size) // a log that cannot be read is reported as that
		s.PurgeIsAhead = since.lastPurge >= 0 && (len(setup.Replaces) > 0 || since.lastPurge >= setup.Copy.Began)
	}
	return s, nil
}

func isRoutine(line []byte) bool {
	kind := typeOf(line)
	return kind == event.CapabilityActivated || kind == event.CapabilityRevoked || kind == event.AutomationSuppressed
}
