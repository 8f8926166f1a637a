package report

import (
	"fmt"
	"strings"

	"sidecar/cmd/internal/doctor"
	"sidecar/cmd/internal/ui"
)

// Doctor returns a line for each check, with the remedy below each that needs one.
func (s Style) Doctor(r doctor.Report) string {
	tones := map[doctor.State]ui.Tone{doctor.OK: ui.Good, doctor.Warning: ui.Warning, doctor.Fault: ui.Bad}
	const detailAt = 8 + 1 + 12 + 1
	var text strings.Builder
	for _, f := range r.Checks {
		fmt.Fprintf(&text, "%s %-12s %s\n", s.Paint(tones[f.State], fmt.Sprintf("%-8s", f.State)), f.Check, s.Hang(detailAt, ui.Escape(f.Detail)))
		if f.Remedy != "" {
			fmt.Fprintf(&text, "%8s %s %s\n", "", s.Paint(ui.Faint, fmt.Sprintf("%-12s", "  remedy:")), s.Paint(ui.Action, ui.Escape(f.Remedy)))
		}
	}
	fmt.Fprintf(&text, "\n%s, %s.\n", ui.Count(r.Count(doctor.Fault), "fault"), ui.Count(r.Count(doctor.Warning), "warning"))
	return text.String()
}
