package report

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/plain"
	"sidecar/watch/finding"
)

const screenLines = 23

// Status returns a report that, on a terminal, fits one screen: what needs attention
// first, each thing with the command that deals with it.
func (s Style) Status(r query.Status) string {
	s.Label = r.Labels.Apply // which it has before any run too
	return s.fit(usualRows, screenLines, func(p *page) { p.status(r) })
}

// StatusOutline is [Style.Status] for a web page, with lists of some length at most.
func StatusOutline(in ui.Invocation, r query.Status, most int) Outline {
	in.Label = r.Labels.Apply
	p := &page{Style: Style{Invocation: in}, maxRows: most}
	p.status(r)
	return p.outline
}

func (p *page) status(r query.Status) {
	switch {
	case r.Findings.Worst() > finding.Notice || r.Running:
		p.headline(r.State, r.ExitCode(), summarise(r))
	case r.PID != 0:
		p.headline("starting", exit.Degraded, "the first scan is under way; "+summarise(r))
	default:
		p.headline("stopped", exit.Degraded, "nothing is watching; "+summarise(r))
	}
	if r.Chain.Verdict == query.NoChain {
		p.preview(r)
		return
	}
	for _, group := range r.Findings.ByKind() {
		if group.Worst() > finding.Notice {
			p.findings(withoutRepeats(group, r))
		}
	}
	if p.terse {
		return
	}
	p.loading(r)
	for _, group := range r.Findings.ByKind() {
		if group.Worst() == finding.Notice {
			p.findings(withoutRepeats(group, r))
		}
	}
	if len(r.Roots) > 0 {
		p.summary(r)
	}
}

// withoutRepeats leaves out what has no words, and what a graver finding says already.
func withoutRepeats(group finding.List, r query.Status) finding.List {
	unchecked := map[query.Obstacle]bool{}
	for _, o := range r.Unchecked {
		unchecked[o] = true
	}
	awaited := map[event.Text]bool{}
	for _, f := range r.Findings.Of(finding.Loss) {
		for _, name := range append(slices.Clone(f.Names), f.Loss.Root) {
			awaited[name] = awaited[name] || f.Loss.Adopted
		}
	}
	return slices.DeleteFunc(group, func(f finding.Finding) bool {
		if (f.Kind == finding.Gone || f.Standing == history.Removed || f.Reason == history.RootMissing) && awaited[f.Names[0]] {
			return true
		}
		isUnchecked := f.Kind == finding.Refused && unchecked[query.Obstacle{Name: f.Names[0], Reason: event.Text(f.Reason), Path: f.Path}]
		return f.Text == "" || isUnchecked || f.Reason == history.RootElsewhere
	})
}

func summarise(r query.Status) string {
	losses := r.Findings.Of(finding.Loss)
	switch n := r.DifferingPins(); {
	case areAwaited(losses):
		return losses[0].Headline
	case len(r.Incidents) > 0 && n > 0:
		return "memory was lost, and " + ui.Count(n, "pin") + " changed"
	case n == 1:
		return "1 pin differs from what you approved"
	case n > 1:
		return ui.Count(n, "pin") + " differ from what you approved"
	case r.Chain.Verdict == query.NoChain:
		return chain.ErrNoRecord.Error()
	case len(r.Unchecked) > 0 && r.Findings.Worst() == finding.Degraded:
		return ui.Count(len(r.Unchecked), "name") + " could not be checked"
	}
	for _, group := range r.Findings.ByKind() {
		if headline := group[0].Headline; headline != "" {
			return headline
		}
	}
	if r.Pins.Count == 0 {
		return "the record is intact"
	}
	return "every pin is as you approved it, and the record is intact"
}

func (p *page) summary(r query.Status) {
	fact := func(label, text string) { p.row(ui.Faint, row{label, text}) }
	p.add("")
	switch {
	case r.Running && r.Mount != "":
		fact("watching", fmt.Sprintf("yes (pid %d), mounted at %s", r.PID, ui.Escape(r.Mount)))
	case r.Running:
		fact("watching", fmt.Sprintf("yes (pid %d), with no mount", r.PID))
	case r.Unanswered:
		fact("watching", "not known")
	case r.PID != 0:
		fact("watching", fmt.Sprintf("starting (pid %d)", r.PID))
	case r.Unrecorded > 0:
		p.line(ui.Faint, "watching", fmt.Sprintf("no, and %s not recorded: %s", ui.Count(r.Unrecorded, "change"), p.Paint(ui.Action, p.Command("run"))))
	default:
		p.line(ui.Faint, "watching", "no; to start: "+p.Paint(ui.Action, p.Command("run")))
	}
	var roots []string
	for _, root := range r.Roots {
		roots = append(roots, ui.Escape(root.Name))
	}
	fact("files", humanize.Comma(int64(r.Files))+" in "+plain.FirstFew(roots, p.few(4)))
	if pins := fmt.Sprint(r.Pins.Count); r.Pins.Count > 0 && r.Pins.Fingerprint != "" {
		fact("pins", pins+", fingerprint "+r.Pins.Fingerprint[:12])
	} else {
		fact("pins", pins)
	}
	if len(r.Reflection) > 0 {
		fact("reflection", summariseSessions(r.Reflection, p.few(4)))
	}
	fact("record", fmt.Sprintf("%s, %s", ui.Count(r.Chain.Receipts, "receipt"), r.Chain.Verdict))
	if copied := r.Backup; copied != nil && copied.Behind == 0 {
		fact("copy", "in "+ui.Escape(copied.Destination)+", up to date")
	} else if copied != nil {
		fact("copy", fmt.Sprintf("in %s, %s behind", ui.Escape(copied.Destination), ui.Count(copied.Behind, "receipt")))
	}
}
