package report

import (
	"cmp"
	"fmt"
	"strings"

	"sidecar/chain/history"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
)

// Reflection returns all that is known of one session.
func (s Style) Reflection(r engine.Reflection) string {
	p, code := &page{Style: s, maxRows: 12}, exit.OK
	if r.IsHeld() {
		code = exit.Attention
	}
	p.headline(r.State, code, ui.Escape(r.Session))
	p.held([]engine.Reflection{r})
	if r.Cycles > 0 {
		p.section(ui.Faint, []row{
			{"levels", fmt.Sprintf("%d, the newest %d in the window; commitments %s", r.Levels, r.Window, ui.Escape(r.Commitments))},
			{"forward", ui.Escape(r.Forward)},
			{"backward", ui.Escape(r.Backward)},
			{"reduction", ui.Escape(r.SelfReduction)},
			{"cycles", fmt.Sprintf("%d; %d s of %d s had passed at the last transition", r.Cycles, r.Elapsed, r.Requested)},
		})
	}
	return strings.Join(p.lines, "\n") + "\n"
}

func (p *page) held(sessions []engine.Reflection) {
	var (
		rows []row
		next step
	)
	for _, r := range sessions {
		if r.IsHeld() {
			rows = append(rows, row{"held", ui.Escape(r.Session + ": " + r.Reason)})
			next = cmp.Or(next, step{"to go on:", p.Command("recover", "--session="+string(r.Session))})
		}
	}
	p.section(ui.Bad, rows, next)
}

func summariseSessions(sessions []engine.Reflection) string {
	if len(sessions) > 1 {
		return ui.Count(len(sessions), "session")
	}
	r := sessions[0]
	return fmt.Sprintf("%s: %s, %s, %s", ui.Escape(r.Session), r.State, ui.Count(r.Levels, "level"), r.Commitments)
}

func describeReflection(r history.Reflected) words {
	switch {
	case r.Cycle != nil:
		return words{ui.Plain, "reflected", fmt.Sprintf("cycle %d: %s, %s, reduction %.12s", r.Cycle.Number, ui.Count(r.Cycle.Levels, "level"), r.Cycle.Commitments, r.Cycle.SelfReduction)}
	case r.Run.State == history.Held:
		return words{ui.Bad, "ALARM", "reflection is held: " + string(r.Run.Reason)}
	}
	return words{ui.Plain, "reflect", r.Run.State}
}
