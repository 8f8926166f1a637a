package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
)

// Kind is what a finding is about. The notify command is given the values, so they never change.
type Kind string

// The kinds.
const (
	Record     Kind = "record"
	Loss       Kind = "loss"
	Pin        Kind = "pin"
	Upstream   Kind = "upstream"
	Moved      Kind = "moved"
	Gone       Kind = "gone"
	Departed   Kind = "departed"
	Reflection Kind = "reflection"
	Sweep      Kind = "sweep"
	Restore    Kind = "restore"
	Retention  Kind = "retention"
	Damage     Kind = "damage"
	Stopped    Kind = "stopped"
	Backup     Kind = "backup"
	Shipping   Kind = "shipping"
	Unchecked  Kind = "unchecked"
	Refused    Kind = "refused"
	Problem    Kind = "problem"
	Note       Kind = "note"
	Hint       Kind = "hint"
	Test       Kind = "test"
)

// RaisedBy returns the alarm that a record raises, if it raises one. One cause is one alarm.
func RaisedBy(record history.Record) (Finding, bool) {
	switch r := record.(type) {
	case history.Loss:
		return OfLoss(r), !r.Update || r.Worse && !r.Continues
	case history.PinAlarm:
		return OfPin(r.Name, r.Standing, r.Writer), r.Standing != ""
	case history.RootMoved:
		return OfMove(r), true
	case history.Reflected:
		return OfHold(r.Session, r.Run.Reason), r.Run.State == history.Held
	case history.SweepClosed:
		return ofSweptPins(r), r.Verdict == history.SweepModified
	case history.RestoreAbandoned:
		return ofAbandoned(r), true
	case history.Crowding:
		return OfCrowding(r), r.Limit != 0
	case history.VersionsMissing:
		return OfMissing(r), true
	}
	return Finding{}, false
}

func about(name event.Text, kind Kind, severity Severity) Finding {
	return Finding{Kind: kind, Severity: severity, Names: []event.Text{name}}
}

func (f *Finding) blame(writer *history.Writer) {
	if writer != nil && !slices.Contains(f.Writers, *writer) {
		f.Writers = append(f.Writers, *writer)
	}
}

// OfProblem is any other reason for which the state is not ok.
func OfProblem(text string) Finding {
	return Finding{Kind: Problem, Severity: Degraded, Words: Words{Headline: "not everything could be checked", Label: "problem", Text: text}}
}

// OfArrival is a project of an adopted record that has been cloned, and that no writer has seen yet.
func OfArrival(path event.Text) Finding {
	f := OfProblem(string(path) + " is here now, and may lack files that the other machine had")
	f.Remedies = []Remedy{{Purpose: ToBring, Args: []string{"restore"}}}
	return f
}

// OfBackup is a copy that is held up, has what was purged, or is overdue.
func OfBackup(text string, isOverdue bool) Finding {
	f := Finding{Kind: Backup, Words: Words{Label: "backup", Text: text}, Remedies: []Remedy{{Purpose: ToMend, Args: []string{"backup"}}}}
	if isOverdue {
		f.Severity, f.Headline = Degraded, "the copy is more than a day behind"
	}
	return f
}

// OfShipping is shipping that is held up. If it is stuck, somebody has to act before any receipt is safe.
func OfShipping(text string, isStuck bool) Finding {
	f := Finding{Kind: Shipping, Words: Words{Label: "shipping", Text: text}}
	if isStuck {
		f.Severity, f.Headline = Degraded, "the collector is not keeping this record"
	}
	return f
}

// OfCopyToAdopt is the way back from a record that is damaged or gone.
func OfCopyToAdopt(destination string) Finding {
	text := "a copy was kept in " + destination + "; adopting it brings back more than recover does"
	adopt := Remedy{Purpose: ToBring, Args: []string{"adopt", destination, "--identity", "FILE"}}
	return Finding{Kind: Backup, Words: Words{Label: "backup", Text: text}, Remedies: []Remedy{adopt}}
}

// OfNote is something that the owner may want to know.
func OfNote(text string) Finding {
	return Finding{Kind: Note, Words: Words{Label: "note", Text: text}}
}

// OfRecord is a log that is not intact.
func OfRecord(verdict chain.Verdict, detail string) Finding {
	f := Finding{Kind: Record, Words: Words{Label: "record", Text: fmt.Sprintf("%s: %s", verdict, detail)}}
	if !verdict.ForbidsWriting() {
		f.Severity = Degraded
		f.Headline = "the last run was cut off in the middle of a write"
		f.Remedies = []Remedy{{Purpose: ToMend, Args: []string{"sync"}}}
		return f
	}
	f.Severity = Broken
	f.Headline = "the record fails verification"
	f.Detail = "Recovering keeps the evidence and every sound version."
	f.Fact = fmt.Sprintf("sidecar's record fails verification (%s), so nothing is being recorded.", verdict)
	f.Remedies = []Remedy{{Purpose: ToGoOn, Args: []string{"recover"}}}
	return f
}

// OfPin is one way in which a pin differs from what is approved. The writer may be nil.
func OfPin(name event.Text, standing history.Standing, writer *history.Writer) Finding {
	f := about(name, Pin, Attention)
	f.Standing = standing
	f.blame(writer)
	f.Headline = "pinned instructions differ from what you approved"
	f.Label, f.Text = string(standing), string(name)
	f.Message = fmt.Sprintf("pin %s without approval, by %s", standing, writer)
	f.Fact = "The pin " + string(name) + map[history.Standing]string{
		history.Changed: " has changed, and differs from the version that the owner approved.",
		history.Removed: " was removed without the owner's approval.",
		history.Added:   " is new, and the owner has not approved it.",
	}[standing]
	f.Remedies = []Remedy{{ToLook, []string{"diff"}, name, true}}
	if standing != history.Added { // a restore deletes nothing
		f.Remedies = append(f.Remedies, Remedy{ToUndo, []string{"restore"}, name, true})
	}
	f.Remedies = append(f.Remedies, Remedy{ToAccept, []string{"approve"}, name, true})
	return f
}

// OfUpstream is a pin that has followed its upstream, and that the owner has not read.
func OfUpstream(a history.Approval) Finding {
	f := about(a.Name, Upstream, Notice)
	f.Origin = a.Origin
	f.Label, f.Text = "upstream", fmt.Sprintf("%s, by %s in %.12s", a.Name, a.Author, a.Commit)
	if a.To == nil {
		f.Text = fmt.Sprintf("%s, removed by %s in %.12s", a.Name, a.Author, a.Commit)
	}
	f.Remedies = []Remedy{{ToRead, []string{"diff"}, a.Name, true}}
	return f
}

// OfPutBack is a pin's alarm once on_pin_change has undone the change.
func OfPutBack(pin Finding) Finding {
	f := about(pin.Names[0], Note, Notice)
	f.Headline = "a change to pinned instructions was undone"
	f.Message = pin.Message + "; it is back as you approved it"
	f.Remedies = []Remedy{{Purpose: ToLook, Args: []string{"log", "--patch"}, Name: pin.Names[0]}}
	return f
}

// OfTest is the sample that notify test sends.
func OfTest() Finding {
	return Finding{Kind: Test, Words: Words{Headline: "this is a test", Message: "This is only a test, and nothing is wrong. A real alarm would reach you this way."}}
}

// OfMove is a root whose path has come to lead elsewhere.
func OfMove(m history.RootMoved) Finding {
	f := about(m.Name, Moved, Attention)
	f.Path, f.Now = m.From, m.To
	f.Words = Words{
		Headline: "a root is not where it was",
		Label:    "moved",
		Text:     fmt.Sprintf("%s led to %s and now leads to %s, which is not read", m.Name, m.From, m.To),
		Message:  fmt.Sprintf("led to %s, now leads to %s", m.From, m.To),
		Fact:     fmt.Sprintf("The folder %s now leads to %s, which the owner has not approved.", m.Name, m.To),
	}
	f.Remedies = []Remedy{{Purpose: ToAccept, Args: []string{"approve"}, Name: m.Name}}
	return f
}

// OfGone is a discovered root that has an alarm, and no folder any more.
func OfGone(root event.Text) Finding {
	f := about(root, Gone, Attention)
	f.Label, f.Text = "gone", string(root)+": its whole folder was moved or deleted"
	f.Remedies = []Remedy{{Purpose: ToDrop, Args: []string{"forget"}, Name: root}}
	return f
}

// OfDeparture is a project that nobody named, and that has gone whole.
func OfDeparture(root event.Text) Finding {
	f := OfNote(string(root) + ": its whole folder was moved or deleted")
	f.Kind, f.Label = Departed, "gone"
	f.Remedies = []Remedy{{Purpose: ToUndo, Args: []string{"restore"}, Name: root}, {Purpose: ToDrop, Args: []string{"forget"}, Name: root}}
	return f
}

// OfHold is a response-rime session that has failed closed.
func OfHold(session, reason event.Text) Finding {
	f := about(session, Reflection, Attention)
	f.Words = Words{
		Headline: "reflection is held for review",
		Label:    "held",
		Text:     fmt.Sprintf("%s: %s", session, reason),
		Message:  "reflection is held: " + string(reason),
		Fact:     fmt.Sprintf("The reflection of %s is held for review.", session),
	}
	return f
}

// OfRecoverableHold is [OfHold] with the way on, which may begin with putting a center back.
func OfRecoverableHold(session, reason, center event.Text) Finding {
	f := OfHold(session, reason)
	reset := []string{"recover", "--session", string(session)}
	f.Remedies = []Remedy{{Purpose: ToGoOn, Args: reset}}
	if center != "" {
		f.Remedies = []Remedy{{Purpose: ToMend, Args: []string{"restore"}, Name: center}, {Purpose: AndThen, Args: reset}}
	}
	return f
}

// OfSweep is the harm that was done within a window: to memory, and to pins.
func OfSweep(verdict history.SweepClosed) (list List) {
	for _, id := range verdict.Incidents {
		list = append(list, Finding{
			Kind: Loss, Severity: Attention, Words: Words{Label: "loss", Text: fmt.Sprint("incident ", id)}, Remedies: lossRemedies(id)[:2],
		})
	}
	if swept, raised := RaisedBy(verdict); raised {
		list = append(list, swept)
	}
	return list
}

func ofSweptPins(verdict history.SweepClosed) Finding {
	f := Finding{Kind: Sweep, Severity: Attention, Omitted: verdict.Omitted}
	f.Headline = "pinned instructions were modified during a sweep"
	restorable := func(pin history.SweptPin) bool { return !pin.Undone && pin.Change != history.Added }
	if verdict.Omitted > 0 || slices.ContainsFunc(verdict.Pins, restorable) {
		f.Remedies = []Remedy{{Purpose: ToUndo, Args: []string{"restore"}}}
	}
	var changes []string
	for _, pin := range verdict.Pins {
		f.Names = append(f.Names, pin.Name)
		f.blame(pin.Writer)
		changes = append(changes, fmt.Sprint(pin.Change, " ", pin.Name))
	}
	f.Message = fmt.Sprintf("pins modified during the sweep of %s: %s (closed by %s)", verdict.Date, strings.Join(changes, ", "), verdict.ClosedBy)
	return f
}

func ofAbandoned(r history.RestoreAbandoned) Finding {
	f := about(r.Name, Restore, Attention)
	f.blame(r.Writer)
	f.Headline = "pinned instructions could not be put back"
	f.Message = "no longer restored automatically: " + string(r.Reason)
	f.Remedies = []Remedy{{Purpose: ToUndo, Args: []string{"restore"}, Name: r.Name}}
	return f
}

// OfCrowding says what retention must soon destroy, and how to prevent that.
func OfCrowding(c history.Crowding) Finding {
	f := OfProblem(fmt.Sprintf("history.max_size (%s) is nearly used up, so the only copies of older text must go, first from %s; "+
		"raise it, or purge a file whose past you do not need", humanize.IBytes(uint64(c.Limit)), strings.Join(history.Strings(c.Names), ", ")))
	f.Kind, f.Names, f.Message = Retention, c.Names, f.Text
	f.Headline = "the history is nearly full"
	f.Fact = "sidecar's history is nearly full, so the only copies of some older text must soon go."
	return f
}

// OfMissing is some stored versions that cannot be read back.
func OfMissing(m history.VersionsMissing) Finding {
	count := english.Plural(m.Count, "stored version", "") + " cannot be read back"
	reason := count
	if len(m.Names) > 0 {
		reason += ", the first of " + string(m.Names[0])
	}
	f := OfProblem(reason + "; sync --deep stores again what is still on disk, and recover gives up the rest")
	f.Kind, f.Names, f.Omitted = Damage, m.Names, m.Count-len(m.Names)
	f.Reason = history.Reason(reason)
	f.Headline = "part of the history is damaged"
	f.Message = count + "; what is still on disk is stored again"
	f.Fact = "In sidecar's history, " + count + "."
	return f
}

// OfStop is a recorder that cannot record.
func OfStop(cause error) Finding {
	f := OfProblem("recording has stopped, and resumes by itself once it can: " + cause.Error())
	f.Kind, f.Reason = Stopped, history.Reason(cause.Error())
	f.Headline = "recording has stopped"
	f.Message = "sidecar has stopped recording: " + cause.Error()
	f.Fact = f.Message + "."
	f.Remedies = []Remedy{{Purpose: ToLook, Args: []string{"doctor"}}} // which knows the remedy for each cause
	return f
}

// OfUnchecked is a name of which nothing can be said now, or whose next version would not be stored.
func OfUnchecked(name event.Text, reason history.Reason, path event.Text) Finding {
	f := OfRefusal(name, reason, path)
	f.Kind, f.Severity, f.Label = Unchecked, Degraded, "unchecked"
	return f
}

// OfRefusal is a name that sidecar will not open, store or follow.
func OfRefusal(name event.Text, reason history.Reason, path event.Text) Finding {
	f := about(name, Refused, Notice)
	f.Reason, f.Path = reason, path
	f.Label, f.Text = "refused", fmt.Sprintf("%s: %s", name, reason)
	switch reason {
	case history.OtherFilesystem:
		f.Text = fmt.Sprintf("%s: a mount point, which is not entered until you approve it", name)
	case history.VolumeAway:
		f.Text += "; mount it again"
	case history.RootMissing:
		f.Text += " at " + string(path)
	case history.ImportOutside, history.ImportSecret, history.MemoryOutside, history.RootNewAgent:
		f.Text += ", " + string(path)
	}
	switch reason {
	case history.Symlink, history.HardLink, history.ImportOutside, history.MemoryOutside:
		f.Remedies = []Remedy{{ToAllow, []string{"approve", "--link"}, name, true}}
	case history.RootMissing:
		f.Remedies = []Remedy{{Purpose: ToDrop, Args: []string{"forget"}, Name: name}}
	case history.OtherFilesystem:
		f.Remedies = []Remedy{{ToAllow, []string{"approve"}, name, true}}
	case history.VolumeAway:
		f.Remedies = []Remedy{{Purpose: IfMeant, Args: []string{"approve"}, Name: name}}
	case history.RootOtherDisk:
		f.Remedies = []Remedy{{Purpose: IfMoved, Args: []string{"approve"}, Name: name}}
	case history.RootUnscanned:
		f.Remedies = []Remedy{{Purpose: ToRecord, Args: []string{"sync"}}}
	case history.RootNewAgent:
		f.Remedies = []Remedy{{Purpose: ToRecord, Args: []string{"run"}}}
	}
	return f
}
