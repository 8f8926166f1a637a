package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sidecar/chain/fleet"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
)

var worstFirst = []string{fleet.Broken, fleet.Attention, fleet.Degraded, fleet.OK}

// Fleet returns a table of the hosts, the worst first, and then each alarm with what can be done about it.
func (s Style) Fleet(survey fleet.Survey, now time.Time) string {
	p := s.page()
	p.headline(survey.State, exit.ForState(survey.State), summariseFleet(survey.Hosts))
	hosts := slices.Clone(survey.Hosts)
	slices.SortStableFunc(hosts, func(a, b fleet.Host) int {
		return slices.Index(worstFirst, a.State) - slices.Index(worstFirst, b.State)
	})
	p.hostTable(hosts, now)
	var replaced []row
	for _, h := range hosts {
		for _, earlier := range h.Earlier {
			replaced = append(replaced, row{"replaced", h.Name + ": an earlier copy is in " + ui.Escape(earlier)})
		}
		for _, alarm := range h.Alarms {
			id := fmt.Sprint(alarm.ID)
			p.section(ui.Bad, []row{{"alarm " + id, h.Name + ": " + ui.Escape(alarm.Detail)}, {"", "both heads are in " + ui.Escape(alarm.Evidence)}},
				step{"if meant:", p.Command("fleet", "accept", h.Name, id)}, step{"if not:", p.Command("fleet", "dismiss", h.Name, id)})
		}
		if h.Refused {
			p.section(ui.Warning, []row{{"refused", h.Name + " is not on the allowlist. To collect it, add this line there and restart the collector:"}},
				step{"", ui.Escape(h.Name + " " + h.Key)}, step{"if not:", p.Command("fleet", "forget", h.Name)})
		}
		if h.Problem != "" {
			p.section(ui.Warning, []row{{"problem", h.Name + ": " + ui.Escape(h.Problem)}})
		}
	}
	p.section(ui.Plain, replaced)
	if survey.Divided {
		p.section(ui.Warning, []row{{"note", "pins differ, and no fingerprint is that of most hosts, so none is marked as odd"}},
			step{"to choose:", p.Command("fleet", "--pins", "FINGERPRINT")})
	}
	if !survey.Collecting {
		p.section(ui.Plain, []row{{"note", "no collector is running on this state"}}, step{"to start:", p.Command("collect", "URL")})
	}
	return p.String()
}

func summariseFleet(hosts []fleet.Host) string {
	if len(hosts) == 0 {
		return "no host has been collected yet"
	}
	var unwell, silent, refused, odd int
	for _, h := range hosts {
		if len(h.Alarms) > 0 || h.Problem != "" || cmp.Or(h.Reported.State, fleet.OK) != fleet.OK {
			unwell++
		}
		if h.Silent {
			silent++
		}
		if h.Refused {
			refused++
		}
		if h.OddPins {
			odd++
		}
	}
	var parts []string
	for _, part := range []struct {
		n    int
		what string
	}{{unwell, "with alarms"}, {silent, "silent"}, {refused, "refused"}, {odd, "with odd pins"}} {
		if part.n > 0 {
			parts = append(parts, humanize.Comma(int64(part.n))+" "+part.what)
		}
	}
	return ui.Count(len(hosts), "host") + ": " + cmp.Or(strings.Join(parts, ", "), "all in contact and verified")
}

// cell is a table's text, in ASCII, and its tone.
type cell struct {
	text string
	tone ui.Tone
}

func (p *page) hostTable(hosts []fleet.Host, now time.Time) {
	if len(hosts) == 0 {
		return
	}
	table := [][5]cell{{{"HOST", ui.Faint}, {"LAST CONTACT", ui.Faint}, {"VERIFIED", ui.Faint}, {"PINS", ui.Faint}, {"ALARMS", ui.Faint}}}
	for _, h := range hosts {
		table = append(table, hostRow(h, now))
	}
	var widths [5]int
	for _, cells := range table {
		for i, c := range cells[:4] {
			widths[i] = max(widths[i], len(c.text))
		}
	}
	p.add("")
	for _, cells := range table {
		var line strings.Builder
		for i, c := range cells {
			line.WriteString("  " + p.Paint(c.tone, fmt.Sprintf("%-*s", widths[i], c.text)))
		}
		p.add("%s", line.String())
	}
}

func hostRow(h fleet.Host, now time.Time) [5]cell {
	contact, verified, pins := cell{text: "never"}, cell{text: humanize.Comma(h.Verified)}, cell{text: "unknown"}
	if h.LastContact != nil {
		contact.text = age(now.Sub(*h.LastContact)) + " ago"
		if !h.Reported.Running {
			contact.text += ", stopped"
		}
	}
	if h.Silent {
		contact = cell{"SILENT: " + contact.text, ui.Warning}
	}
	if h.Refused {
		contact = cell{"REFUSED", ui.Warning}
	}
	if h.Behind > 0 {
		verified.text += " of " + humanize.Comma(h.Verified+h.Behind)
	}
	if h.Fingerprint != "" {
		pins.text = ui.Escape(fmt.Sprintf("%.12s", h.Fingerprint))
	}
	if h.OddPins {
		pins = cell{"ODD: " + pins.text, ui.Bad}
	}
	alarms := cell{text: "none"}
	if words := hostAlarms(h); len(words) > 0 {
		alarms = cell{ui.Escape(strings.Join(words, ", ")), stateTones[exit.ForState(h.State)]}
	}
	return [5]cell{{text: h.Name}, contact, verified, pins, alarms}
}

// hostAlarms lists the collector's alarms, and then the host's own.
func hostAlarms(h fleet.Host) (words []string) {
	for _, alarm := range h.Alarms {
		words = append(words, string(alarm.Kind))
	}
	if h.Problem != "" {
		words = append(words, "problem with the copy")
	}
	said := h.Reported
	if said.Differing > 0 {
		words = append(words, ui.Count(said.Differing, "unapproved pin"))
	}
	if said.Incidents > 0 {
		words = append(words, ui.Count(said.Incidents, "incident"))
	}
	if said.Differing+said.Incidents == 0 && cmp.Or(said.State, fleet.OK) != fleet.OK {
		words = append(words, "its status is "+said.State)
	}
	return words
}

func age(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", max(0, d/time.Second))
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

var newsTones = map[string]ui.Tone{"collecting": ui.Good, "waiting": ui.Warning, "refused": ui.Warning, "alarm": ui.Bad, "failed": ui.Bad}

// News returns one line of a collector's output.
func (s Style) News(n fleet.News) string {
	if n.Host != "" {
		n.Detail = n.Host + "  " + n.Detail
	}
	return fmt.Sprintf("%s  %s %s", s.Paint(ui.Faint, n.At.Local().Format(time.DateTime)), s.Paint(newsTones[n.Kind], fmt.Sprintf("%-10s", n.Kind)), ui.Escape(n.Detail))
}

// Decision says what the operator's word on a host did.
func (s Style) Decision(d fleet.Decision) string {
	if len(d.Closed) == 0 {
		return d.Host + " is left out until it is heard from again. Its copy and its key stay.\n"
	}
	text := fmt.Sprintf("Closed %s of %s. The evidence stays.\n", ui.Count(len(d.Closed), "alarm"), d.Host)
	if d.Earlier != "" {
		text += "The old copy is in " + ui.Escape(d.Earlier) + ", and a new one starts at the host's next contact.\n"
	}
	return text + "A host that still conflicts with its copy, or with the collector's allowlist, stays refused.\n"
}
