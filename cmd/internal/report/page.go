// Package report puts the engine's answers into words.
package report

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
)

// Style is how a report is dressed for its reader.
type Style struct {
	ui.Palette
	ui.Invocation
}

const (
	usualRows  = 12
	everyRow   = math.MaxInt32
	labelWidth = 10
)

var stateTones = map[int]ui.Tone{exit.OK: ui.Good, exit.Attention: ui.Bad, exit.Degraded: ui.Warning, exit.Broken: ui.Bad}

// page is a report being laid out. In a narrow terminal its words wrap. Its commands never do, so that they can be pasted.
type page struct {
	Style
	maxRows int  // of any one list
	terse   bool // the summary, and what leaves the state alone, must give way
	lines   []string
	outline Outline
}

func (s Style) fits(column int, text string) bool {
	return s.Columns() == 0 || column+utf8.RuneCountInString(text) <= s.Columns()
}

// aside returns a name that starts at a column, and a faint remark beside it or, for lack of room, below. Both are escaped.
func (s Style) aside(column int, name, remark string) string {
	switch {
	case name == "" || remark == "":
	case s.fits(column, name+"  "+remark):
		name += "  "
	default:
		name = strings.TrimRight(name, " ") + "\n" + strings.Repeat(" ", column)
	}
	return name + s.Paint(ui.Faint, s.Hang(column, remark))
}

func (s Style) page() *page {
	if s.Rows() == 0 {
		return &page{Style: s, maxRows: everyRow}
	}
	return &page{Style: s, maxRows: usualRows}
}

// fit lays a report out with ever shorter lists, until it has some number of lines. In a pipe it is whole.
func (s Style) fit(mostRows, lines int, layOut func(*page)) string {
	for rows := mostRows; ; rows-- {
		p := s.page()
		if s.Rows() > 0 {
			p.maxRows, p.terse = max(rows, 1), rows == 0
		}
		layOut(p)
		if len(p.lines) <= lines || rows == 0 || s.Rows() == 0 {
			return p.String()
		}
	}
}

// few returns how many items of a list within a row to name.
func (p *page) few(n int) int {
	if p.maxRows == everyRow {
		return everyRow
	}
	return n
}

func (p *page) String() string { return strings.Join(p.lines, "\n") + "\n" }

func (p *page) add(format string, args ...any) {
	p.lines = append(p.lines, fmt.Sprintf(format, args...))
}

func (p *page) headline(state string, code int, summary string) {
	p.outline.State, p.outline.Tone, p.outline.Summary = state, stateTones[code], summary
	p.add("%s  %s", p.Paint(ui.Strong, p.Paint(stateTones[code], strings.ToUpper(state))), p.Hang(len(state)+2, summary))
}

// row is one item of a list, already escaped.
type row struct{ label, text string }

// step is a command and what it is for.
type step struct{ purpose, command string }

func (p *page) line(tone ui.Tone, label, text string) {
	p.lines = append(p.lines, "  "+p.Paint(tone, fmt.Sprintf("%-*s", labelWidth, label))+" "+text)
	p.outline.Rows = append(p.outline.Rows, OutlineRow{Tone: tone, Label: label, Text: text, Starts: len(p.lines) > 1 && p.lines[len(p.lines)-2] == ""})
}

func (p *page) row(tone ui.Tone, r row) { p.line(tone, r.label, p.Hang(2+labelWidth+1, r.text)) }

func (p *page) step(s step) {
	p.line(ui.Faint, s.purpose, p.Paint(ui.Action, s.command))
	p.outline.Rows[len(p.outline.Rows)-1].IsCommand = true
}

// Outline is a report that is yet to be laid out, for a web page. Its text is escaped as for a terminal.
type Outline struct {
	State, Summary string
	Tone           ui.Tone
	Rows           []OutlineRow
}

// OutlineRow is one of its lines.
type OutlineRow struct {
	Tone        ui.Tone
	Label, Text string
	Starts      bool // a section
	IsCommand   bool
}

func (p *page) section(tone ui.Tone, rows []row, steps ...step) {
	if len(rows) == 0 {
		return
	}
	p.add("")
	shown := rows
	if len(rows) > p.maxRows+1 {
		shown = rows[:p.maxRows]
	}
	for _, r := range shown {
		p.row(tone, r)
	}
	if more := len(rows) - len(shown); more > 0 {
		p.line(ui.Plain, "", p.Paint(ui.Faint, "and "+humanize.Comma(int64(more))+" more; --json lists them all"))
	}
	for _, s := range steps {
		if s.command != "" {
			p.step(s)
		}
	}
}
