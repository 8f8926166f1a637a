package report

import (
	"fmt"
	"time"

	"sidecar/cmd/internal/adoption"
	"sidecar/cmd/internal/ui"
)

// Adoption says what a copy has come to, and what to do next.
func (s Style) Adoption(r adoption.Result, source, identity string) string {
	const text = "Adopted the record of %s as of %s: %s and %s.\n"
	head := fmt.Sprintf(text, ui.Escape(r.Machine), r.At.Local().Format(time.DateTime), ui.Count(r.Receipts, "receipt"), ui.Count(r.Versions, "version"))
	var rows []row
	if r.Damage != "" {
		rows = append(rows, row{"partial", ui.Escape(r.Damage)})
	}
	if r.Lacking > 0 {
		rows = append(rows, row{"lacking", ui.Count(r.Lacking, "version") + " that the other machine could not read"})
	}
	for _, root := range r.Roots {
		if root.Waiting {
			rows = append(rows, row{"waiting", ui.Escape(root.Name) + ", until you clone or copy it to " + ui.Escape(root.Path)})
		} else {
			rows = append(rows, row{"root", ui.Escape(root.Name) + " in " + ui.Escape(root.Path)})
		}
	}
	if r.SetAside != "" {
		rows = append(rows, row{"set aside", "the record that was here, in " + ui.Escape(r.SetAside)})
	}
	p := &page{Style: s, maxRows: len(rows)}
	p.section(ui.Faint, rows, step{"next:", p.Command("restore")}, step{"and then:", p.Command("backup", "init", source, "--identity", identity)})
	return head + p.String()
}
