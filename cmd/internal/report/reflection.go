package report

import (
	"fmt"
	"strings"

	"sidecar/chain/history"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/plain"
	"sidecar/watch/finding"
)

// Reflection returns all that is known of one session.
func (s Style) Reflection(r query.Reflection) string {
	p, code := s.page(), exit.OK
	if r.IsHeld() {
		code = exit.Attention
	}
	p.headline(r.State, code, ui.Escape(r.Session))
	switch {
	case r.IsHeld() && r.Source == "": // there is nothing to recover in a copy
		p.findings(finding.List{finding.OfHold(r.Session, r.Reason)})
	case r.IsHeld():
		p.findings(finding.List{finding.OfRecoverableHold(r.Session, r.Reason, r.Restore)})
	}
	if r.Cycles > 0 {
		var rows []row
		switch {
		case r.IsHeld() && r.Source == "":
			rows = []row{{"", "The copy claims these figures. Nothing vouches for them now."}}
		case r.IsHeld():
			rows = []row{{"", "These figures are from the last good cycle, before the hold."}}
		}
		p.section(ui.Faint, append(rows, []row{
			{"levels", fmt.Sprintf("%d, the newest %d in the window; commitments %s", r.Levels, r.Window, ui.Escape(r.Commitments))},
			{"forward", ui.Escape(r.Forward)},
			{"backward", ui.Escape(r.Backward)},
			{"reduction", ui.Escape(r.SelfReduction)},
			{"cycles", fmt.Sprintf("%d; %d s of %d s had passed at the last transition", r.Cycles, r.Elapsed, r.Requested)},
		}...))
	}
	return p.String()
}

func summariseSessions(sessions []query.Reflection, listed int) string {
	if len(sessions) == 1 {
		return summariseSession(sessions[0])
	}
	var names []string
	for _, r := range sessions {
		names = append(names, fmt.Sprintf("%s (%s)", ui.Escape(r.Session), r.State))
	}
	if len(names) > listed {
		return plain.FirstFew(names, listed) + "; --json lists them all"
	}
	return strings.Join(names, ", ")
}

func summariseSession(r query.Reflection) string {
	name, figures := ui.Escape(r.Session)+": "+r.State, ui.Count(r.Levels, "level")+", "+r.Commitments
	switch {
	case !r.IsHeld():
		return name + ", " + figures
	case r.Cycles == 0:
		return name + ", before any cycle"
	}
	return name + "; at the last good cycle, " + figures
}

// SessionReset says what became of a held session.
func (Style) SessionReset(r engine.SessionReset) string {
	text := "The old reflection is in " + ui.Escape(r.Evidence) + ".\n"
	switch {
	case r.Session == nil:
		return text + "No new chain has started: " + ui.Escape(r.WhyNot) + ".\n"
	case r.Session.IsHeld():
		return text
	}
	return text + "A new chain has started at GENESIS. " + summariseSession(*r.Session) + ".\n"
}

func describeReflection(r history.Reflected) words {
	if c := r.Cycle; c != nil {
		return words{ui.Plain, "reflected", fmt.Sprintf("cycle %d: %s, %s, reduction %.12s", c.Number, ui.Count(c.Levels, "level"), c.Commitments, c.SelfReduction)}
	}
	return words{ui.Plain, "reflect", r.Run.State}
}
