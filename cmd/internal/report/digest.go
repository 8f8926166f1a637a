package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"

	"sidecar/chain/event"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/plain"
)

// Digest returns one that, on a terminal, fits the screen.
func (s Style) Digest(d query.Digest, request query.DigestRequest) string {
	return s.fit(s.Rows(), s.Rows()-2, func(p *page) {
		summary := DigestSummary(d, request)
		p.add("%s", p.Paint(ui.Strong, p.Hang(0, summary)))
		isWhole := p.instructions(d.Instructions)
		p.glances(d)
		projects := d.Projects[:min(len(d.Projects), max(p.maxRows, usualRows/2))]
		if p.terse {
			projects = d.Projects[:min(len(d.Projects), 2)]
		}
		for _, project := range projects {
			isWhole = p.project(project) && isWhole
		}
		if more := len(d.Projects) - len(projects); more > 0 || !isWhole {
			p.add("")
			p.add("%s", p.Paint(ui.Faint, p.Hang(0, "This is cut to fit the screen. For all of it, add --all, or name a project.")))
		}
		if !d.Stale.IsZero() {
			p.add("")
			p.add("%s", p.Paint(ui.Faint, p.Hang(0, "Nothing is watching, so this ends with the last record, of "+d.Stale.Local().Format(Minute)+".")))
		}
		p.lines = strings.Split(strings.Join(p.lines, "\n"), "\n") // so that what has wrapped is counted
	})
}

// DigestSummary returns its first line.
func DigestSummary(d query.Digest, request query.DigestRequest) string {
	since := fmt.Sprint("Since receipt ", d.Since)
	if at := request.Since.Point.Time; !at.IsZero() {
		since = "Since " + at.Local().Format(Minute)
	}
	if request.Until.Given {
		since += fmt.Sprint(", up to receipt ", d.Until)
	}
	var all query.ProjectDigest
	for _, p := range d.Projects {
		all.Learnt, all.Changed, all.Forgot = append(all.Learnt, p.Learnt...), append(all.Changed, p.Changed...), append(all.Forgot, p.Forgot...)
	}
	if len(all.Learnt)+len(all.Changed)+len(all.Forgot) == 0 {
		return since + ": nothing was learnt, changed or forgotten"
	}
	return fmt.Sprintf("%s: %s, in %s", since, Tally(all), ui.Count(len(d.Projects), "project"))
}

// Tally counts a project's lines.
func Tally(p query.ProjectDigest) string {
	number := func(items []query.Item) string { return humanize.Comma(int64(len(items))) }
	return fmt.Sprintf("%s learnt, %s changed, %s forgotten", ui.Count(len(p.Learnt), "line"), number(p.Changed), number(p.Forgot))
}

// Authors says who made a project's changes, the busiest first. It is empty if none is known, and is not escaped.
func Authors(p query.ProjectDigest) string {
	counts := map[string]int{}
	for _, item := range slices.Concat(p.Learnt, p.Changed, p.Forgot) {
		counts[Author(item.Origin)]++
	}
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	if len(names) == 0 || slices.Equal(names, []string{"unknown"}) {
		return ""
	}
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", name, counts[name])
	}
	return "by " + strings.Join(names, ", ")
}

// Unlisted returns a line without its bullet, which beside a digest's own signs would read as one.
func Unlisted(line event.Text) event.Text {
	if len(line) > 2 && strings.ContainsAny(string(line[:1]), "-+*") && line[1] == ' ' {
		return line[2:]
	}
	return line
}

// clip cuts a text that starts at a column to the terminal's width, unless the report is to be whole.
func (p *page) clip(column int, text string) string {
	room := p.Columns() - column - 1
	if p.Rows() == 0 || room <= 0 {
		return text
	}
	width := 0
	for letters := uniseg.NewGraphemes(text); letters.Next(); {
		width += letters.Width()
		if width > room {
			end, _ := letters.Positions()
			return text[:end] + "…"
		}
	}
	return text
}

// instructions reports whether there was room for all of them.
func (p *page) instructions(items []query.Item) bool {
	if len(items) == 0 {
		return true
	}
	const column, fewest = 2 + labelWidth + 1, 3
	shown := items[:min(len(items), max(p.maxRows, fewest))]
	p.add("")
	p.add("%s", p.Paint(ui.Strong, fmt.Sprintf("New standing instructions (%d)", len(items))))
	for _, item := range shown {
		source := fmt.Sprintf("%s, %s:%d, %s", AuthorAndSession(item.Origin), item.File, item.Line, item.At.Local().Format(Minute))
		p.line(ui.Warning, seqOf(item.Origin), p.clip(column, ui.Escape(Unlisted(item.Text))))
		p.line(ui.Plain, "", p.Paint(ui.Faint, p.clip(column, p.Show(source))))
	}
	if i := slices.IndexFunc(shown, func(item query.Item) bool { return !item.OrEarlier }); i >= 0 {
		p.step(step{"to undo:", p.Command("revert", fmt.Sprint(shown[i].Seq))})
	}
	return len(shown) == len(items)
}

// glances lays out all that is worth a look besides the lines themselves.
func (p *page) glances(d query.Digest) {
	var (
		rows  []row
		steps []step
	)
	offer := func(purpose, command string) {
		if !slices.ContainsFunc(steps, func(s step) bool { return s.purpose == purpose }) && !p.terse {
			steps = append(steps, step{purpose, command})
		}
	}
	defer func(rows int) { p.maxRows = rows }(p.maxRows)
	p.maxRows = max(p.maxRows, 2)
	for _, f := range d.Findings {
		rows = append(rows, row{f.Label, p.Show(f.Text)})
	}
	if len(rows) > 0 {
		offer("if meant:", p.Command("ack", "--hints"))
	}
	p.section(ui.Warning, rows, steps...)
	rows, steps = nil, nil
	for _, u := range d.Upstream {
		rows = append(rows, row{"upstream", p.Show(fmt.Sprintf("%s, by %s in %.12s", u.Name, u.Author, u.Commit))})
		offer("to read:", p.On(p.Labelled(string(u.Name)), "log", "--patch", "--since", fmt.Sprint(max(d.Since, 0))))
	}
	for _, loss := range d.Losses {
		rows = append(rows, row{"loss", p.Show(fmt.Sprintf("%s; incident %d is %s", loss.Summary, *loss.ID, cmp.Or(string(loss.Outcome), "open")))})
	}
	for _, g := range d.Glances {
		text := fmt.Sprintf("%s gone from %s, which looked meant", ui.Count(g.Lines, "line"), plain.FirstFew(g.Names, p.few(2)))
		rows = append(rows, row{"tidied", p.Show(text)})
		offer("to look:", p.On(p.Labelled(string(g.Names[0])), "diff", "--from", fmt.Sprint(g.From-1), "--to", fmt.Sprint(g.Seq)))
	}
	p.section(ui.Warning, rows, steps...)
}

// GlancesOutline is what a digest has that is worth a look, for a web page.
func GlancesOutline(in ui.Invocation, d query.Digest, most int) Outline {
	p := &page{Style: Style{Invocation: in}, maxRows: most}
	p.glances(d)
	return p.outline
}

// project reports whether there was room for all of it.
func (p *page) project(project query.ProjectDigest) bool {
	name := p.Show(string(project.Name))
	p.add("")
	tally := strings.TrimSuffix(Tally(project)+"; "+ui.Escape(Authors(project)), "; ")
	p.add("%s  %s", p.Paint(ui.Strong, name), p.clip(uniseg.StringWidth(name)+2, tally))
	if p.terse {
		return false
	}
	// Each kind gets a share of the rows, and what it leaves goes to the others.
	kinds := []struct {
		tone  ui.Tone
		sign  string
		items []query.Item
		shown int
	}{{ui.Good, "+", project.Learnt, 0}, {ui.Warning, "~", project.Changed, 0}, {ui.Bad, "-", project.Forgot, 0}}
	total := len(project.Learnt) + len(project.Changed) + len(project.Forgot)
	for i, room := 0, min(total, p.maxRows); room > 0; i = (i + 1) % len(kinds) {
		if kinds[i].shown < len(kinds[i].items) {
			kinds[i].shown++
			room--
		}
	}
	for _, kind := range kinds {
		for _, item := range kind.items[:kind.shown] {
			p.digestLine(kind.tone, kind.sign, item)
		}
	}
	if len(project.Others) > 0 {
		p.add("  %s", p.Paint(ui.Faint, p.clip(2, p.Show("also changed: "+plain.FirstFew(project.Others, p.few(2))))))
	}
	return total <= p.maxRows
}

func (p *page) digestLine(tone ui.Tone, sign string, item query.Item) {
	head := fmt.Sprintf("%s %-8s", sign, seqOf(item.Origin))
	const column = 2 + labelWidth + 1
	if p.Rows() > 0 {
		file := ui.Escape(path.Base(string(item.File))) + ": "
		p.line(tone, head, p.Paint(ui.Faint, file)+p.clip(column+uniseg.StringWidth(file), ui.Escape(Unlisted(item.Text))))
		return
	}
	source := "[" + p.Show(fmt.Sprintf("%s:%d, %s]", item.File, item.Line, AuthorAndSession(item.Origin)))
	p.line(tone, head, ui.Escape(Unlisted(item.Text))+"  "+p.Paint(ui.Faint, source))
	if item.Was != "" {
		p.line(ui.Faint, "  was", p.Paint(ui.Faint, ui.Escape(Unlisted(item.Was))))
	}
}
