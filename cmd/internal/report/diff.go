package report

import (
	"cmp"
	"fmt"
	"strings"

	"sidecar/chain/history"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
)

var lineTones = map[byte]ui.Tone{'+': ui.Good, '-': ui.Bad, '@': ui.Action, '\\': ui.Faint}

// Diff returns a unified diff in which nothing from the file can disturb a terminal.
func (s Style) Diff(d query.FileDiff) string {
	var out strings.Builder
	if d.Note != "" {
		out.WriteString(s.Paint(ui.Strong, s.Show(string(d.Name))) + " " + string(d.Change) + ": " + ui.Escape(d.Note) + "\n")
	}
	const headings = 2
	n := 0
	for line := range strings.Lines(string(d.Patch)) {
		tone := lineTones[line[0]]
		n++
		if n <= headings {
			tone, line = ui.Strong, s.Labelled(line)
		}
		out.WriteString(s.Paint(tone, ui.EscapeKeepingTabs(strings.TrimSuffix(line, "\n"))) + "\n")
	}
	return out.String()
}

// Stat returns a line that counts what a diff adds and removes.
func (s Style) Stat(d query.FileDiff) string {
	const widest = 40
	added, removed := d.Stat()
	if added+removed == 0 {
		return "    " + ui.Escape(cmp.Or(d.Note, "no line changed")) + "\n"
	}
	bar := func(sign string, lines int) string {
		return strings.Repeat(sign, (lines*min(widest, added+removed)+added+removed-1)/(added+removed))
	}
	return fmt.Sprintf("    +%d -%d %s%s\n", added, removed, s.Paint(ui.Good, bar("+", added)), s.Paint(ui.Bad, bar("-", removed)))
}

// Offer returns what the owner is shown before approving.
func (s Style) Offer(o query.Offer) string {
	var text string
	if o.Diff != nil {
		text = s.Diff(*o.Diff)
	}
	name, place := s.Paint(ui.Strong, s.Show(o.Name)), ui.Escape(o.Place)
	switch {
	case o.Mount == history.OtherFilesystem:
		text += name + " is a mount point. Whatever is mounted at " + place + " will be watched and stored.\nAny pins there then wait for an approval of their own.\n"
	case o.Mount == history.VolumeAway:
		text += name + " is a mount point no longer. It will be read from what is now at " + place + ", and what is not there counts as deleted.\n"
	case o.Memory:
		text += name + " moves memory to " + place + ". All the Markdown there will be watched and stored.\n"
	case o.Import:
		text += name + " imports " + place + ", which will be watched, stored, and approved as it is found.\n"
	case o.Link != nil && o.Link.IsLink():
		text += name + " is a link to " + place + ", which will be watched and stored.\nPins there that were never recorded are approved as they are found.\n"
	case o.Link != nil:
		text += name + " has a hard link outside the roots. Its content will be stored.\n"
	case o.Place != "":
		text += name + " will be read from what is now at " + place + ". Its pins stay as approved.\n"
	}
	return text
}

// Approved returns what an approval did.
func (s Style) Approved(result engine.Approved) string {
	var text strings.Builder
	for _, name := range result.Approved {
		fmt.Fprintf(&text, "Approved %s.\n", s.Show(string(name)))
	}
	for _, name := range result.Differing {
		fmt.Fprintf(&text, "On disk, %s differs from what is approved: %s\n", s.Show(string(name)), s.On(string(name), "diff"))
	}
	return text.String()
}
