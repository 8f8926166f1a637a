package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sidecar/chain/event"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/purge"
	"sidecar/watch/restore"
)

// RestoreStep is a step as restore --json prints it.
type RestoreStep struct {
	Name   event.Text `json:"name"`
	Action string     `json:"action"`           // recreate, replace, merge, remove or skip
	From   *int64     `json:"from,omitempty"`   // the receipt of the version that is put back
	Reason event.Text `json:"reason,omitempty"` // for a skip
}

// NewRestoreStep sums a step up.
func NewRestoreStep(step restore.Step) RestoreStep {
	r := RestoreStep{Name: event.Text(step.Name), Action: "replace"}
	switch {
	case step.Refusal != "":
		r.Action, r.Reason = "skip", event.Text(step.Refusal)
		return r
	case step.To.Deleted:
		r.Action = "remove"
		return r
	case step.Merged:
		r.Action = "merge"
		return r
	case step.Now == nil:
		r.Action = "recreate"
	}
	if step.To.Seq != 0 {
		r.From = &step.To.Seq
	}
	return r
}

// RestoreSteps returns a line for each step.
func (s Style) RestoreSteps(steps []restore.Step) string {
	var text strings.Builder
	const widest = 40 // a longer name pushes only its own line
	width := 0
	for _, step := range steps {
		width = max(width, min(utf8.RuneCountInString(s.Show(step.Name)), widest))
	}
	for _, step := range steps {
		r, tone, detail := NewRestoreStep(step), ui.Good, "as approved"
		switch {
		case r.Reason != "":
			tone, detail = ui.Bad, string(r.Reason)
		case r.From != nil:
			detail = "as of " + step.To.At.Format(time.DateTime)
		case step.Unapproved:
			detail = "keeping the lines of both machines; then look at it with diff, and approve it"
		case step.Merged:
			detail = "keeping newer text"
		case step.Needs != "":
			detail = "once it is in its new place"
		case step.To.Deleted:
			tone, detail = ui.Warning, "which that change made"
		}
		if step.Drops > 0 && r.Reason == "" {
			detail += "; takes out " + ui.Count(step.Drops, "line") + ", which history keeps"
		}
		if step.DropsRows > 0 && r.Reason == "" {
			detail += "; takes out " + ui.Count(step.DropsRows, "row") + ", which history keeps"
		}
		text.WriteString(s.item(tone, fmt.Sprintf("%-8s", r.Action), fmt.Sprintf("%-*s", width, s.Show(step.Name)), detail))
		text.WriteString(s.quoted(ui.Bad, "-", step.Goes))
		text.WriteString(s.quoted(ui.Good, "+", step.Comes))
	}
	return text.String()
}

// quoted returns lines of a file, each after a sign. A terminal gets only the first few.
func (s Style) quoted(tone ui.Tone, sign string, lines []string) string {
	const few, indent = 8, "    "
	p, shown := s.page(), lines
	if s.Rows() > 0 {
		shown = lines[:min(len(lines), few)]
	}
	var text strings.Builder
	for _, line := range shown {
		text.WriteString(indent + s.Paint(tone, sign) + " " + p.clip(len(indent+"- "), ui.Escape(Unlisted(event.Text(line)))) + "\n")
	}
	if more := len(lines) - len(shown); more > 0 {
		text.WriteString(indent + s.Paint(ui.Faint, "and "+ui.Count(more, "more line")) + "\n")
	}
	return text.String()
}

// Kept returns a line for each file that a restore leaves as it is, though it changed together with a loss.
func (s Style) Kept(names []string) string {
	var text strings.Builder
	for _, name := range names {
		text.WriteString(s.item(ui.Plain, fmt.Sprintf("%-8s", "keep"), s.Show(name), "edited at the same time, and no part of the loss"))
	}
	return text.String()
}

// item returns the line of a plan for one file.
func (s Style) item(tone ui.Tone, action, name, detail string) string {
	return "  " + s.Paint(tone, action) + " " + s.aside(len("  "+action+" "), name, s.Show(detail)) + "\n"
}

// NothingToRestore explains a plan that has no steps.
func (s Style) NothingToRestore(plan query.RestorePlan) string {
	p, why := s.page(), "To go back to an earlier state, add --at POINT."
	switch {
	case plan.Request.AtGiven:
		why = "Each file is as it was then, or was first recorded since."
	case plan.Request.Revert != 0:
		why = "The file has nothing left of that change. If its text was moved elsewhere, grep finds it."
	case !plan.IsDefault():
		why = "That has been undone already."
	case len(plan.Deleted) > 0:
		why = "The latest deletions are in no open incident, so they come back only by name."
	}
	summary := "Nothing needs restoring. " + why
	if plan.Request.Revert != 0 {
		summary = "Nothing needs reverting. " + why
	}
	if len(plan.Unseen) > 0 {
		summary = "Nothing was restored, and not everything could be checked."
	}
	p.add("%s", p.Hang(0, summary))
	var rows []row
	var names []string
	for _, file := range plan.Deleted {
		rows, names = append(rows, row{"deleted", s.Show(file.Name()) + " at " + file.At.Format(time.DateTime)}), append(names, s.Labelled(file.Name()))
	}
	p.section(ui.Warning, rows, step{"to undo:", p.OnAll(names, "restore")})
	rows = nil
	for _, o := range plan.Unseen {
		rows = append(rows, row{"unchecked", s.Show(fmt.Sprintf("%s: %s", o.Name, o.Reason))})
	}
	p.section(ui.Warning, rows, step{"to look:", p.Command("status")})
	return p.String()
}

// Purge returns what a purge touches besides the versions that it shreds.
func (s Style) Purge(target purge.Target, plan purge.Plan) string {
	var text strings.Builder
	line := func(tone ui.Tone, label, name, detail string) {
		text.WriteString(s.item(tone, fmt.Sprintf("%-6s", label), s.Show(name), detail))
	}
	counts := map[string]int{}
	for _, file := range plan.Doomed {
		counts[file.Name()]++
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		detail := ui.Count(counts[name], "stored version")
		if slices.Contains(plan.Renamed, name) {
			detail += ", under another name that it has had"
		}
		line(ui.Bad, "shred", name, detail)
	}
	for _, name := range plan.Shared {
		line(ui.Warning, "also", name, "shares some of that content and loses it too; its other versions stay, so purge it too if it held the secret")
	}
	for _, name := range plan.Needed {
		line(ui.Warning, "loss", name, "is in an open incident, and what it lost goes too; to keep that, restore it first")
	}
	if plan.Unread > 0 {
		line(ui.Warning, "skip", ui.Count(plan.Unread, "version"), "damaged, and so not searched; verify names them")
	}
	for _, spared := range plan.Spared {
		remedy := map[purge.Use]string{purge.Approved: "approve a clean one", purge.OnDisk: "clean the file"}[spared.Why]
		advice := "if the secret is still in it, " + remedy + " and purge again"
		if target.Text != nil {
			advice = "it holds the text, so " + remedy + " and purge again"
		}
		if spared.Database {
			advice = "a deleted row can stay in a database's free space, so delete the secret, VACUUM it and purge again"
		}
		line(ui.Warning, "spare", string(spared.Name), fmt.Sprintf("the version that is %s; %s", spared.Why, advice))
	}
	return text.String()
}
