package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/discover"
	"sidecar/memory/host"
	"sidecar/watch/finding"
)

// preview is the status before any run: what was found, and what is already amiss with it.
func (p *page) preview(r query.Status) {
	found := p.found(r.Roots)
	p.section(ui.Good, found)
	p.findings(r.Findings.Of(finding.Problem))
	if !p.terse {
		p.findings(r.Findings.Of(finding.Unchecked))
		p.loading(r)
	}
	if len(found) == 0 {
		p.invite("No agent's files were found. Name a folder, and sidecar keeps every version.", "DIR")
	} else {
		p.invite(fmt.Sprintf("A run keeps every version of these, and guards %s and any imports.", ui.Count(r.Pins.Count, "pin")))
	}
}

// found lists the project first. The roots for which there is no room are at least named.
func (p *page) found(roots []query.RootState) (rows []row) {
	isProject := func(root query.RootState) bool { return root.Kind == discover.ProjectKind }
	if i := slices.IndexFunc(roots, isProject); i > 0 {
		roots = slices.Concat(roots[i:i+1], roots[:i], roots[i+1:])
	}
	var rest []string
	for i, root := range roots {
		if i >= p.maxRows && len(roots) > p.maxRows+1 {
			rest = append(rest, ui.Escape(root.Name))
			continue
		}
		whose := root.Kind
		if agent := host.AgentOf(root.Kind); agent != "" {
			whose = host.Title(agent)
		}
		if whose != "" {
			whose = " (" + whose + ")"
		}
		rows = append(rows, row{"found", ui.Escape(fmt.Sprintf("%s: %s in %s%s", root.Name, ui.Count(root.Files, "file"), root.Path, whose))})
	}
	if rest != nil {
		rows = append(rows, row{"also", strings.Join(rest, ", ")})
	}
	return rows
}

func (p *page) invite(text string, runArgs ...string) {
	p.section(ui.Plain, []row{{"", text}},
		step{"to start:", p.Command(append([]string{"run"}, runArgs...)...)},
		step{"to try it:", ui.Invocation{Program: p.Program}.Command("run", "--demo")})
}

// loading tells of what is intact and yet does not reach an agent.
func (p *page) loading(r query.Status) {
	var rows []row
	for _, s := range r.SwitchedOff {
		rows = append(rows, row{"off", ui.Escape(s.String())})
	}
	// There may be room for only a few, and a silent loss is more news than a file that is set aside.
	ranks := []string{
		host.Encoding, host.Blocked, host.OverLimit, host.Stranded, host.Uncommitted, host.Malformed, host.Overridden, host.Excluded, host.Ignored,
		host.Outdated, host.Dangling, host.Unlisted,
	}
	byRank := func(a, b query.Unloaded) int { return slices.Index(ranks, a.Reason) - slices.Index(ranks, b.Reason) }
	for _, u := range slices.SortedStableFunc(slices.Values(r.Unloaded), byRank) {
		rows = append(rows, row{"unloaded", p.Show(string(u.Name) + ": " + WhyUnloaded(u))})
	}
	for _, u := range r.NearLimit {
		rows = append(rows, row{"near limit", p.Show(string(u.Name) + ": " + WhyUnloaded(u))})
	}
	p.section(ui.Warning, rows, p.moves(r)...)
}

// WhyUnloaded says what becomes of a file, or how much room it has.
func WhyUnloaded(u query.Unloaded) string {
	agent := host.Title(u.Host)
	switch u.Reason {
	case host.Overridden:
		return fmt.Sprintf("%s loads %s in its place", agent, u.By)
	case host.Excluded:
		return fmt.Sprintf("the setting %s hides it from %s", u.By, agent)
	case host.Ignored:
		return agent + " loads only .mdc files from its rules folder"
	case host.Stranded:
		if u.By != "" {
			return fmt.Sprintf("stranded, since %s has %s look elsewhere", u.By, agent)
		}
		return "stranded, since its project is gone or was moved"
	case host.Encoding, host.Malformed:
		return fmt.Sprintf("%s cannot use it, since %s%s", agent, u.By, inLine(u.Line))
	case host.Blocked:
		withheld := "all of it"
		if u.Loses == host.AnEntry {
			withheld = lineSpan(u.Usage)
		}
		return fmt.Sprintf("%s withholds %s as an attack, for %s%s", agent, withheld, u.By, inLine(u.Line))
	case host.Uncommitted:
		return agent + " loads only what is committed in its memory's repository, and this version is not"
	case host.Outdated:
		return fmt.Sprintf("%s will write it anew, since %s", agent, u.By)
	case host.Unlisted:
		return agent + " will not find it, since MEMORY.md has no line for it"
	case host.Dangling:
		return fmt.Sprintf("line %d points at %s, which %s will not find", u.Line, u.By, agent)
	}
	return againstLimit(agent, u.Usage)
}

func inLine(number int) string {
	if number == 0 {
		return ""
	}
	return fmt.Sprintf(" (line %d)", number)
}

func lineSpan(u host.Usage) string {
	if u.FromLine == u.ToLine {
		return fmt.Sprintf("line %d", u.FromLine)
	}
	return fmt.Sprintf("lines %d to %d", u.FromLine, u.ToLine)
}

func againstLimit(agent string, u host.Usage) string {
	number := func(n int) string { return humanize.Comma(int64(n)) }
	use := fmt.Sprintf("%s of %s %s", number(u.Size), number(u.Limit), u.Unit)
	if u.Shared {
		use += " with the files before it"
	}
	if u.Headroom >= 0 {
		return fmt.Sprintf("%s, so %s has room for %s more", use, agent, number(u.Headroom))
	}
	fate := fmt.Sprintf("loads only part of it; the limit falls in line %d", u.FromLine)
	switch u.Loses {
	case host.Everything:
		fate = "skips all of it"
	case host.TheEnd:
		fate = fmt.Sprintf("loads nothing from line %d on", u.FromLine)
	case host.TheMiddle:
		fate = "drops " + lineSpan(u)
		if len(u.KeptLines) > 0 {
			fate += ", but for a digest"
		}
	case host.NewWrites:
		fate = fmt.Sprintf("refuses to add to it; the limit falls in line %d", u.FromLine)
	}
	return fmt.Sprintf("%s %s (%s, %s over)", agent, fate, use, number(-u.Headroom))
}
