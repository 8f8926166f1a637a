package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/host"
	"sidecar/memory/plain"
	"sidecar/watch/finding"
)

// Receipt says what happened, in one line unless a terminal is too narrow for that.
func (s Style) Receipt(r history.Receipt) string {
	w := describe(r)
	name, _ := r.Name()
	when, verb := fmt.Sprintf("%s %5d", r.At.Format(time.DateTime), r.Seq), fmt.Sprintf("%-9s", w.verb)
	head, column := s.Paint(ui.Faint, when)+"  "+s.Paint(w.tone, verb)+" ", len(when+"  "+verb+" ")
	name, detail := s.Show(name), s.Show(w.detail)
	if name+detail != "" && !s.fits(column, name+"  "+detail) {
		const indent = "    "
		head, column = head+"\n"+indent, len(indent)
	}
	return head + s.aside(column, name, detail)
}

type words struct {
	tone         ui.Tone
	verb, detail string
}

func describe(r history.Receipt) words {
	if alarm, raised := finding.RaisedBy(r.Record); raised {
		return words{ui.Bad, "ALARM", alarm.Message}
	}
	switch record := r.Record.(type) {
	case history.Change:
		return describeChange(record)
	case history.RootChange:
		return describeRoot(record)
	case history.Approval:
		return describeApproval(record)
	case history.PinSetting:
		if record.To {
			return words{ui.Good, "pinned", ""}
		}
		return words{ui.Plain, "unpinned", ""}
	case history.LinkApproval:
		if record.To == "" {
			return words{ui.Good, "approved", "its hard links"}
		}
		return words{ui.Good, "approved", "its link to " + string(record.To)}
	case history.Obstacle:
		if record.Refused {
			return words{ui.Warning, "refused", string(record.Reason)}
		}
		return words{ui.Warning, "unchecked", string(record.Reason)}
	case history.Cleared:
		return words{ui.Plain, "cleared", "no longer unchecked or refused"}
	case history.LinkRefused:
		if record.Reason == history.ImportExcess {
			return words{ui.Warning, "refused", "it " + string(record.Reason)}
		} else if record.Import != "" {
			return words{ui.Warning, "refused", "its import of " + string(record.Import) + " is not followed"}
		}
		return words{ui.Warning, "refused", "a link to nothing that is watched; it is not followed"}
	case history.Gap:
		if !record.Since.IsZero() {
			return words{ui.Plain, "gap", fmt.Sprintf("%s (since %s)", record.Reason, record.Since.Local().Format(time.DateTime))}
		}
		return words{ui.Plain, "gap", string(record.Reason)}
	case history.PinAlarm:
		return words{ui.Good, "settled", "no longer differs from what is approved"}
	case history.Loss:
		return describeLossUpdate(record)
	case history.Glance:
		return words{ui.Plain, "tidied", describeGlance(record)}
	case history.IncidentClosed:
		return words{ui.Good, "closed", fmt.Sprintf("incident %d was %s", record.Incident, record.To)}
	case history.Shred:
		return words{ui.Warning, "shredded", fmt.Sprintf("a version, by %s (%.19s)", record.Cause, record.Ref.Hash)}
	case history.Crowding:
		return words{ui.Good, "settled", "history.max_size has room for all text again"}
	case history.RestoreStarted:
		return words{ui.Plain, "restore", "of " + ui.Count(record.Files, "file") + ", asked for by " + record.Actor.ID}
	case history.RestoreEnded:
		return words{ui.Plain, "restore", "done"}
	case history.Reflected:
		return describeReflection(record)
	case history.SessionReset:
		if record.To == "" {
			return words{ui.Plain, "recovered", "its reflection starts again, since " + string(record.From)}
		}
		return words{ui.Warning, "recovered", "its reflection starts again; the old one is in " + string(record.To)}
	case history.SweepOpened:
		return words{ui.Plain, "sweep", "a window is open until " + record.Deadline.Local().Format(time.DateTime)}
	case history.SweepClosed:
		return describeSweep(record)
	case history.Context:
		return words{ui.Plain, "context", fmt.Sprintf("%s handed to %s", ui.Count(record.Used, "token"), caller(record.Caller, r.At))}
	case history.Observation:
		seen := fmt.Sprintf("%s(%s) by %s", record.Kind, record.Value, caller(record.Caller, r.At))
		if record.Commit != "" {
			seen += fmt.Sprintf(", at commit %.12s", record.Commit)
		}
		return words{ui.Good, "observed", seen}
	case history.Consent:
		return words{ui.Good, "allowed", fmt.Sprintf("an edit of %s by %s", record.Path, caller(record.Caller, r.At))}
	case history.Meant:
		return words{ui.Warning, "meant", fmt.Sprintf("%s repeated a call that drops %s", caller(record.Caller, r.At), ui.Count(record.Lines, "line"))}
	case history.Dismissal:
		return words{ui.Plain, "seen", "its hints"}
	case history.Extensions:
		return words{ui.Plain, "known", fmt.Sprintf("%s or MCP servers in %s", ui.Count(len(record.To), "hook"), record.Path)}
	case history.Clone:
		return words{ui.Plain, "checkout", string(record.Path)}
	case history.Denial:
		return words{ui.Warning, record.Verdict, fmt.Sprintf("%s: %s", caller(record.Caller, r.At), record.Reason)}
	case history.Adopted:
		return words{ui.Good, "adopted", fmt.Sprintf("the %s of %s", ui.Count(record.Receipts, "receipt"), record.Machine)}
	case history.RunStarted:
		return words{ui.Plain, "started", "sidecar " + record.Version}
	case history.RunStopped:
		return words{ui.Plain, "stopped", strings.TrimSuffix(record.Cause, " signal received")}
	case history.Repaired:
		return describeRepair(record.Repair)
	}
	return words{ui.Plain, "receipt", string(r.Type)}
}

// caller names an agent, and says when it called if its note waited for a writer.
func caller(c history.Caller, committed time.Time) string {
	if committed.Sub(c.Called) > time.Minute {
		return host.Title(c.Host) + " on " + c.Called.Local().Format(time.DateTime)
	}
	return host.Title(c.Host)
}

func describeChange(c history.Change) words {
	w := words{ui.Plain, "updated", humanize.Bytes(uint64(c.Size))}
	switch {
	case c.Left:
		return words{ui.Plain, "left", "on the other machine"}
	case c.Excluded:
		return words{ui.Plain, "left out", "no longer selected"}
	case c.Deleted && c.Restore != 0:
		return words{ui.Plain, "removed", fmt.Sprint("by restore ", c.Restore)}
	case c.Deleted:
		return words{ui.Warning, "deleted", strings.TrimPrefix(circumstances(c), ", ")}
	case c.Restore != 0:
		w.tone, w.verb = ui.Good, "restored"
	case c.Initial:
		w.verb = "found"
	case c.Created:
		w.verb = "created"
	}
	if c.IsLink() {
		w.detail = "link to " + string(c.Link)
	} else if !c.Ref.Stored && c.Withheld != history.RimeIndex {
		w.detail += ", not stored: " + string(c.Withheld)
	}
	w.detail += circumstances(c)
	return w
}

// circumstances says what is known of who made a change, and when.
func circumstances(c history.Change) string {
	switch {
	case c.Writer != nil:
		return ", by " + c.Writer.String()
	case !c.Since.IsZero():
		return ", unwatched since " + c.Since.Local().Format(time.DateTime)
	}
	return ""
}

func describeRoot(c history.RootChange) words {
	to, detail := c.To, string(c.To.Path)
	for _, patterns := range []*history.Patterns{&to.Given, to.Configured} {
		if patterns != nil && to.Name != history.OwnRoot {
			detail += globs(", pinning", patterns.Pin) + globs(", excluding", patterns.Exclude)
		}
	}
	if c.From != nil {
		dropped := func(was, now []event.Text) []event.Text {
			return slices.DeleteFunc(slices.Clone(was), func(glob event.Text) bool { return slices.Contains(now, glob) })
		}
		detail += globs(", no longer pinning", dropped(c.From.Given.Pin, to.Given.Pin)) +
			globs(", no longer excluding", dropped(c.From.Given.Exclude, to.Given.Exclude)) +
			globs(", pinning the imported", dropped(to.Imported, c.From.Imported)) +
			globs(", no longer importing", dropped(c.From.Imported, to.Imported)) +
			globs(", entering the mount", dropped(to.Volumes, c.From.Volumes)) +
			globs(", without the mount", dropped(c.From.Volumes, to.Volumes))
		if !slices.Equal(c.From.Unfollowed, to.Unfollowed) {
			detail += ", with " + ui.Count(len(to.Unfollowed), "import") + " not watched"
		}
	}
	switch {
	case to.Suspended:
		return words{ui.Plain, "set aside", "its history stays"}
	case to.Forgotten:
		return words{ui.Plain, "forgot", "its history stays"}
	case c.From != nil && !c.From.Scanned && to.Scanned:
		return words{ui.Plain, "scanned", "its first scan is complete"}
	}
	return words{ui.Plain, "watching", detail}
}

func globs(heading string, list []event.Text) string {
	var text strings.Builder
	for _, glob := range list {
		text.WriteString(heading + " " + string(glob))
		heading = ""
	}
	return text.String()
}

func describeApproval(a history.Approval) words {
	switch {
	case a.Basis == history.Lapsed:
		return words{ui.Warning, "lapsed", "an approval from before the recovery"}
	case a.Basis == history.ByFirstRecord:
		return words{ui.Good, "approved", "as first found"}
	case a.Basis == history.ByUpstream:
		return words{ui.Good, "upstream", fmt.Sprintf("accepted, from commit %.12s by %s", a.Commit, a.Author)}
	case a.Basis == history.ByReading:
		return words{ui.Plain, "read", "as it came from upstream"}
	case a.Basis == history.ByGit:
		return words{ui.Plain, "approved", "as git has made it"}
	case a.Basis == history.ByConsent:
		return words{ui.Good, "approved", "by your Yes in the agent's window"}
	case a.Basis == history.ByNoPin:
		return words{ui.Plain, "unpinned", "it belongs to a skill"}
	case a.Absent && a.To == nil:
		return words{ui.Good, "approved", "its absence, beside its earlier version"}
	case a.Basis == history.ByDeparture:
		return words{ui.Plain, "unpinned", "its whole project is gone"}
	case a.Basis == history.ByMove:
		return words{ui.Good, "approved", "as it was before, or in the place that it comes from"}
	case a.Basis == history.BySameBlocks:
		return words{ui.Good, "approved", "the same pinned blocks, in the file as it is now"}
	case a.Basis == history.ByNoImport:
		return words{ui.Plain, "unpinned", "no approved pin imports it any more"}
	case a.To == nil:
		return words{ui.Good, "approved", "its removal"}
	case a.Also:
		return words{ui.Good, "approved", "beside its earlier version"}
	}
	return words{ui.Good, "approved", ""}
}

func describeRepair(r chain.Repair) words {
	switch {
	case r.OldHead != nil:
		return words{ui.Warning, "recovered", r.Detail + "; the old record is in " + r.Evidence}
	case r.Verdict == chain.HeadTorn:
		return words{ui.Warning, "mended", "a torn slot of the head; a copy is in " + r.Evidence}
	}
	return words{ui.Warning, "mended", "an unsigned tail was cut off the log; a copy is in " + r.Evidence}
}

func describeGlance(g history.Glance) string {
	return fmt.Sprintf("%s rewritten or pruned, %s gone: %s", ui.Count(g.Count, "file"), ui.Count(g.Lines, "line"), plain.FirstFew(g.Names(), 3))
}

// describeLossUpdate is for a receipt that adds to an incident.
func describeLossUpdate(loss history.Loss) words {
	if loss.Continues {
		return words{ui.Plain, "loss", fmt.Sprintf("more names of incident %d", loss.Incident)}
	}
	return words{ui.Warning, "loss", fmt.Sprintf("incident %d is now: %s", loss.Incident, finding.OfLoss(loss).Text)}
}
