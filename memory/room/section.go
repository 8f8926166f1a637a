package room

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	identityLength  = 160
	dateLength      = len("2006-01-02")
	shownReferences = 5
	shownDecisions  = 3

	unknown = "unknown"
)

// Text renders a section, with no final line feed.
func (s Section) Text() string {
	lines := []string{
		"### " + s.Name + "/",
		"Identity: " + s.Identity.title(),
		"References: " + s.Identity.links(),
		"State: " + s.State.facts() + ", MINTO health " + s.Reasoning.verdict(),
		"Reasoning:",
	}
	lines = append(lines, s.Reasoning.summary()...)
	if derivation := s.Brain.derivation(); derivation != "" {
		lines = append(lines, "Brain derivation: "+derivation)
	}
	lines = append(lines, s.Reasoning.decisionLog()...)
	for i, line := range lines {
		lines[i] = Clean(line) // here, so that no field can be forgotten
	}
	return strings.Join(lines, "\n")
}

func (i Identity) title() string {
	if !i.Exists || i.Text == "" {
		return "(no ROOM.md)"
	}
	title := Clean(firstLine(i.Text)) // before the cut, so that what is dropped takes no room
	if strings.HasPrefix(title, "#") {
		title = skipSpace(strings.TrimLeft(title, "#"))
	}
	return clip(title, identityLength)
}

func (i Identity) links() string {
	var links []string
	for _, r := range i.References[:min(len(i.References), shownReferences)] {
		switch {
		case r.Target == "":
		case r.Label == "" || r.Label == r.Target:
			links = append(links, "[["+r.Target+"]]")
		default:
			links = append(links, "[["+r.Target+"|"+r.Label+"]]")
		}
	}
	text := strings.Join(links, " ")
	if more := len(i.References) - shownReferences; more > 0 {
		text += fmt.Sprintf(" [+%d more]", more)
	}
	return cmp.Or(text, "(none)")
}

func (s State) facts() string {
	if !s.Exists {
		return "no STATE.md"
	}
	facts := decimal(s.ArtifactCount) + " artifact"
	if s.ArtifactCount != 1 {
		facts += "s"
	}
	if s.Completeness.Set {
		facts += ", " + decimal(math.Round(s.Completeness.Value*100)) + "% complete"
	}
	if s.LastActivityAt != "" {
		facts += ", last updated " + clip(string(s.LastActivityAt), dateLength)
	}
	return facts
}

func (r *Reasoning) verdict() string {
	word := "low"
	switch {
	case !r.Score.Set:
		word = "--"
	case r.Score.Value >= 0.7:
		word = "check"
	case r.Score.Value >= 0.4:
		word = "warn"
	}
	if r.Stale {
		word += " (stale: " + cmp.Or(string(r.StaleReason), unknown) + ")"
	}
	return word
}

func (r *Reasoning) summary() []string {
	thought := "(not yet generated)"
	if r.Exists && r.GoverningThought != "" {
		thought = `"` + string(r.GoverningThought) + `"`
	}
	lines := []string{"  governing thought: " + thought}
	if !r.Exists {
		return lines
	}
	score := "n/a"
	if r.Score.Set {
		score = twoDecimals(r.Score.Value)
	}
	return append(lines, fmt.Sprintf("  arguments %d, MECE %s, reasoning health %s", r.Arguments, cmp.Or(r.MECE, meceFail), score))
}

func (r *Reasoning) decisionLog() []string {
	if len(r.Decisions) == 0 {
		return nil
	}
	lines := []string{"Decision log:"}
	older := max(0, len(r.Decisions)-shownDecisions)
	for _, d := range r.Decisions[older:] {
		if d.Set {
			lines = append(lines, "  - "+d.Value.text())
		}
	}
	if older > 0 {
		lines = append(lines, fmt.Sprintf("  [+%d older]", older))
	}
	return lines
}

func (d Decision) text() string {
	date := clip(d.Timestamp, dateLength)
	text := cmp.Or(date, unknown) + ": " + cmp.Or(d.Action, unknown) + " -> user " + cmp.Or(d.UserResponse, unknown)
	if d.Reason != "" {
		text += " (reason: " + d.Reason + ")"
	}
	return text
}

// derivation is empty if there is nothing to say.
func (b *Brain) derivation() string {
	switch {
	case b == nil:
		return ""
	case b.Staleness == absent && b.StaleReason == brainOffline:
		return "absent (Brain offline)"
	case b.Staleness == absent:
		return absent
	case b.Staleness == fresh:
		return fresh + b.details()
	case b.Staleness == stale && b.Action == whenOnline:
		return "stale (" + b.cause() + ", pending Brain connection)"
	case b.Staleness == stale:
		return "stale (" + b.cause() + ", regenerating)"
	}
	return ""
}

func (b *Brain) details() string {
	var details []string
	if days := math.Round(b.AgeDays.Value); days > 0 {
		details = append(details, decimal(days)+"d ago")
	} else if b.AgeDays.Set {
		details = append(details, "today")
	}
	if b.GraphVersion.Set {
		details = append(details, "v"+decimal(b.GraphVersion.Value))
	}
	if details == nil {
		return ""
	}
	return " (" + strings.Join(details, ", ") + ")"
}

func (b *Brain) cause() string {
	switch b.StaleReason {
	case thoughtChanged:
		return "governing_thought changed"
	case ageExceeded:
		if b.AgeDays.Set {
			return decimal(math.Round(b.AgeDays.Value)) + "d ago"
		}
		return "age exceeded"
	case versionMismatch:
		return "graph version updated"
	case parseFailed:
		return "parse failed"
	case brainOffline:
		return "Brain offline"
	}
	return cmp.Or(string(b.StaleReason), unknown)
}

// decimal writes a number as JavaScript does.
func decimal(n float64) string {
	switch size := math.Abs(n); {
	case size == 0:
		return "0" // never -0
	case size < 1e-6 || size >= 1e21:
		return strings.Replace(strconv.FormatFloat(n, 'e', -1, 64), "e-0", "e-", 1)
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// twoDecimals rounds an exact tie up, where Go would round it to even. In binary only eighths can tie.
func twoDecimals(n float64) string {
	if math.Mod(n, 0.125) == 0 {
		n = math.Nextafter(n, math.Inf(1))
	}
	return strconv.FormatFloat(n, 'f', 2, 64)
}
