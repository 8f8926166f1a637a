package loss

import (
	"slices"

	"sidecar/chain/history"
	"sidecar/memory/database"
	"sidecar/watch/alarm"
)

func (j judge) latest(name string) history.File {
	file, _ := j.Latest(name)
	return file
}

// isAsApproved reports whether a version is a whole pin as it should be.
func (j judge) isAsApproved(file history.File) bool {
	record, ok := j.Pin(j.RealPath(file.Name()))
	return ok && !record.Lapsed && !file.Deleted && record.Latest().Whole && record.Latest().SameContent(file)
}

// suspects returns the files of an incident that may not be back, or else
// reports that it is plain, without reading any, that one is not.
func (j judge) suspects(incident history.Incident) (files []history.LostFile, plain bool) {
	changed := incident.UnmendedAt == 0
	for _, lost := range incident.Loss.Files {
		now := j.latest(string(lost.Name))
		changed = changed || now.Seq > incident.UnmendedAt
		// Format 1 could list a database's journal, which comes back as a part of the database.
		if incident.Settled[lost.Name] || j.isAsApproved(now) || database.HasJournalName(now.Name()) {
			continue
		}
		if now.Deleted || now.Seq == lost.After {
			return nil, true
		}
		files = append(files, lost)
	}
	return files, !changed
}

func (j judge) allMended(files []history.LostFile) bool {
	for _, lost := range files {
		name := string(lost.Name)
		after, _ := j.Version(name, lost.After)
		for _, seq := range lost.Sources() {
			before, _ := j.Version(name, seq)
			if !alarm.Mended(before, after, j.latest(name), j.Read, j.Texts) {
				return false
			}
		}
	}
	return true
}

// isMended reports whether each file of an incident is back, or has been dealt with by the owner.
func (j judge) isMended(incident history.Incident) bool {
	suspects, plain := j.suspects(incident)
	return !plain && j.allMended(suspects)
}

// stillAwaited returns an incident's loss. That of an adopted record lists only the files that have yet to come.
func (j judge) stillAwaited(incident history.Incident) history.Loss {
	loss := incident.Loss
	if loss.Adopted {
		loss.Files = slices.DeleteFunc(slices.Clone(loss.Files), func(lost history.LostFile) bool {
			return j.isMended(history.Incident{Loss: history.Loss{Files: []history.LostFile{lost}}, Settled: incident.Settled})
		})
		loss.Count = len(loss.Files)
	}
	return loss
}
