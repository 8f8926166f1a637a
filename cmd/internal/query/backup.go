package query

import (
	"errors"
	"fmt"
	"time"

	"sidecar/chain"
	"sidecar/chain/backup"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/finding"
)

// Backup is how far the copy has followed the record.
type Backup struct {
	Destination  event.Text `json:"destination"`
	Behind       int64      `json:"behind"`
	LastSuccess  *time.Time `json:"last_success"` // null if there has been none
	Problem      event.Text `json:"problem"`
	PurgePending bool       `json:"purge_pending"`
}

// AddBackup goes by what the last round noted, and asks nothing of the destination.
func (r *Status) AddBackup(state string, head chain.Head, isWriter bool) {
	s, err := backup.ReadStanding(state, head)
	if errors.Is(err, backup.ErrNotSetUp) {
		return
	} else if err != nil {
		r.Add(finding.OfProblem(err.Error()))
		return
	}
	r.Backup = &Backup{Destination: event.Text(s.Destination.Address), Behind: s.Behind, Problem: event.Text(s.Problem), PurgePending: s.PurgeIsAhead}
	if !s.LastSuccess.IsZero() {
		r.Backup.LastSuccess = &s.LastSuccess
	}
	if r.Findings.Worst() == finding.Broken {
		r.Add(finding.OfCopyToAdopt(s.Destination.Address))
		return
	}
	if starting := isWriter && !r.Running; starting && s.Problem == "" { // it is about to catch up, and says how that went
		return
	}
	text := fmt.Sprintf("the copy in %s is %s behind", s.Destination.Address, ui.Count(s.Behind, "receipt"))
	isOverdue := !s.BehindSince.IsZero() && time.Since(s.BehindSince) > history.Day
	switch {
	case s.PurgeIsAhead:
		text = fmt.Sprintf("the copy in %s still has what was purged", s.Destination.Address)
	case isOverdue:
		text += ", since " + s.BehindSince.Format(time.DateTime)
	case s.Problem == "":
		return
	case s.Behind == 0:
		text = fmt.Sprintf("the copy in %s is not being kept", s.Destination.Address)
	}
	if s.Problem != "" {
		text += ": " + s.Problem
	}
	r.Add(finding.OfBackup(text, isOverdue))
}
