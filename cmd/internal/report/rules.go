package report

import (
	"fmt"

	"sidecar/cmd/internal/hook"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/rule"
)

// Rules lists the rules in force, and then whatever keeps others from working.
func (s Style) Rules(l hook.Listing) string {
	p := &page{Style: s, maxRows: everyRow}
	if len(l.Rules) == 0 {
		p.add("No rule is in force. Rules are .md files in:")
		for _, dir := range l.Folders {
			p.add("  %s", ui.Escape(dir))
		}
	}
	for _, r := range l.Rules {
		p.add("%s (%s): on %s, otherwise %s", p.Paint(ui.Action, ui.Escape(r.Name)), r.Tier, ui.Escape(r.On.String()), r.Otherwise)
		for _, proof := range r.Require {
			p.add("  needs %s", ui.Escape(proof.String()))
		}
	}
	var off, broken, waiting, unproved []row
	for _, r := range l.Disabled {
		off = append(off, row{"disabled", fmt.Sprintf("%s (%s)", ui.Escape(r.Name), r.Tier)})
	}
	for _, e := range l.Errors {
		broken = append(broken, row{"not a rule", ui.Escape(fmt.Sprintf("%s (%s): %s [%s]", e.Name, e.Tier, e.Message, e.Code))})
	}
	for _, path := range l.Skipped {
		broken = append(broken, row{"skipped", ui.Escape(path) + ": a rule is a regular file, no link, whose name ends in .md"})
	}
	for _, w := range l.Waiting {
		waiting = append(waiting, row{w.Change, ui.Escape(w.Path) + ", awaiting approval"})
	}
	for _, name := range l.UnknownGates {
		unproved = append(unproved, row{"no gate", ui.Escape(name) + " is not in the configuration's [gates]"})
	}
	for _, kind := range l.NeverObserved {
		unproved = append(unproved, row{"unproved", fmt.Sprintf("no %s proof has been observed yet: %s", kind, proofSources[kind])})
	}
	p.section(ui.Plain, off)
	p.section(ui.Bad, broken)
	p.section(ui.Warning, waiting, step{"to put in force:", p.Command("approve")})
	p.section(ui.Warning, unproved)
	if !l.Recorded {
		p.add("\nHooks enforce nothing until there is a record: %s", p.Paint(ui.Action, p.Command("run")))
	}
	return p.String()
}

var proofSources = map[rule.Kind]string{
	rule.Subagent: "a hook must see that subagent end",
	rule.Command:  "a hook must see that command succeed",
	rule.Edit:     "a hook must see that file edited",
	rule.Gate:     "sidecar gate must pass",
}
