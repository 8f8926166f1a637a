package adopt

import (
	"slices"
	"time"

	"sidecar/chain/history"
)

// Deleting a whole project is no alarm, and ends its approvals. In a machine's last day it may be the first sign of rm -rf ~.

// lastDeleted returns the files that an empty root had just before, if that was within a day of some time.
func lastDeleted(s *history.Snapshot, root string, end time.Time) (files []history.LostFile) {
	const longestRemoval = 10 * time.Minute
	deletions := slices.Collect(s.Ever().Below(root))
	var last time.Time
	for _, deletion := range deletions {
		if deletion.At.After(last) {
			last = deletion.At
		}
	}
	for _, deletion := range deletions {
		before, _ := s.Previous(deletion)
		if end.Sub(last) < history.Day && last.Sub(deletion.At) < longestRemoval && (before.IsLink() || s.Available(before)) {
			files = append(files, history.LostFile{Name: deletion.Ref.ID, Before: before.Seq, After: deletion.Seq, Deleted: true})
		}
	}
	return files
}

// approvalsBeforeDeparture gives some files the approvals that only their project's departure took away.
func approvalsBeforeDeparture(s *history.Snapshot, state string, files []history.LostFile, actor history.Actor) (records []history.Record) {
	for _, file := range files {
		var last, before history.Approval
		for line, err := range s.Lines(state, history.Selection{Names: []string{string(file.Name)}, Until: s.End().Seq}) {
			receipt, _ := history.Decode(line) // it has just been folded
			if approval, isApproval := receipt.Record.(history.Approval); isApproval && err == nil {
				last, before = approval, last
			}
		}
		if last.Basis == history.ByDeparture && before.To != nil && before.Basis != history.Lapsed {
			records = append(records, history.Approval{Actor: actor, Basis: history.ByMove, Name: before.Name, Path: before.Path, To: before.To})
		}
	}
	return records
}
