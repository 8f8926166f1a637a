package finding

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/plain"
	"sidecar/watch/text"
)

// OfLoss is an open incident. One that is not recorded yet has the id 0.
func OfLoss(loss history.Loss) Finding {
	f := Finding{Kind: Loss, Severity: Attention, Omitted: max(0, loss.Count-len(loss.Files)), Remedies: lossRemedies(loss.Incident)}
	f.Loss, f.Writers = loss, loss.Writers
	for _, lost := range loss.Files {
		f.Names = append(f.Names, lost.Name)
	}
	f.Words = Words{Headline: "memory was lost", Label: "loss", Text: lossSummary(loss), Detail: lossCircumstances(loss)}
	if loss.Adopted {
		return awaited(f)
	}
	if loss.Incident != 0 {
		f.Label += fmt.Sprint(" ", loss.Incident)
	}
	f.Message = fmt.Sprintf("incident %d: %s, %s", loss.Incident, f.Text, f.Detail)
	f.Fact = fmt.Sprintf("Memory was lost in %s at %s: %s. The earlier versions are kept.",
		loss.Root, loss.Until.Local().Format(time.DateTime), lossByName(loss, f.Names))
	return f
}

// awaited words the incident for the files of an adopted record.
func awaited(f Finding) Finding {
	id := strconv.Itoa(f.Loss.Incident)
	text := fmt.Sprintf("%s of %s from the other machine", english.Plural(f.Loss.Count, "file", ""), f.Loss.Root)
	f.Words = Words{Headline: "the other machine's files are not all here yet", Label: "awaited " + id, Text: text}
	f.Message = fmt.Sprintf("incident %s: %s, not here yet", id, text)
	f.Fact = fmt.Sprintf("Not restored here yet: %s.", text)
	f.Remedies = []Remedy{{Purpose: ToBring, Args: []string{"restore"}}, {Purpose: ToDrop, Args: []string{"ack", id}}}
	return f
}

func lossByName(loss history.Loss, names []event.Text) string {
	named := plain.FirstFew(names, 3)
	switch {
	case len(loss.Files) == 1 && loss.Files[0].Harm == history.Unparsable:
		return named + " no longer parses"
	case len(loss.Files) == 1 && loss.Files[0].Harm == history.Garbled:
		return "the encoding of " + named + " is damaged"
	case len(loss.Files) == 1 && loss.Files[0].Harm == history.Unsound:
		return named + " fails its integrity check"
	case linesOfText(loss)+loss.Rows() == 0:
		return "damage to " + named
	}
	return lossAmount(loss) + " from " + named
}

func lossRemedies(incident int) []Remedy {
	if incident == 0 {
		return []Remedy{{Purpose: ToRecord, Args: []string{"sync"}}, {Purpose: ToUndo, Args: []string{"restore"}}}
	}
	id := strconv.Itoa(incident)
	return []Remedy{
		{Purpose: ToLook, Args: []string{"diff", "--incident", id}},
		{Purpose: ToUndo, Args: []string{"restore", "--incident", id}},
		{Purpose: IfMeant, Args: []string{"ack", id}},
	}
}

func lossSummary(loss history.Loss) string {
	if loss.Count > len(loss.Files) { // the rest are in further receipts
		return english.Plural(loss.Count, "file", "") + " deleted or cut"
	}
	var deleted, cut, unparsable, garbled, unsound int
	for _, lost := range loss.Files {
		switch {
		case lost.Deleted:
			deleted++
		case lost.Harm == history.Unparsable:
			unparsable++
		case lost.Harm == history.Garbled:
			garbled++
		case lost.Harm == history.Unsound:
			unsound++
		default:
			cut++
		}
	}
	var parts []string
	say := func(files int, ofOne, ofSeveral string) {
		if files > 0 {
			parts = append(parts, english.Plural(files, "file "+ofOne, "files "+ofSeveral))
		}
	}
	say(deleted, "deleted", "deleted")
	say(cut, "cut", "cut")
	say(unparsable, "that no longer parses", "that no longer parse")
	say(garbled, "whose encoding is damaged", "whose encoding is damaged")
	say(unsound, "that fails its integrity check", "that fail their integrity checks")
	summary := english.WordSeries(parts, "and") + " in " + loss.MemoryName()
	if linesOfText(loss)+loss.Rows() == 0 && unparsable+garbled+unsound > 0 {
		return summary
	}
	return summary + ", " + lossAmount(loss) + " lost"
}

// linesOfText leaves out the databases, each of which counts as one.
func linesOfText(loss history.Loss) (n int) {
	for _, lost := range loss.Files {
		if !lost.IsDatabase() {
			n += lost.Lines
		}
	}
	return n
}

func lossAmount(loss history.Loss) string {
	lines := linesOfText(loss)
	amount := english.Plural(lines, "entry", "entries")
	if slices.ContainsFunc(loss.Files, func(lost history.LostFile) bool { return !lost.IsDatabase() && !text.IsJSON(string(lost.Name)) }) {
		amount = english.Plural(lines, "line", "")
	}
	switch rows := english.Plural(loss.Rows(), "row", ""); {
	case loss.Rows() == 0:
		return amount
	case lines == 0:
		return rows
	default:
		return amount + " and " + rows
	}
}

// lossCircumstances says when it happened, and who did it as far as is known.
func lossCircumstances(loss history.Loss) string {
	var who []string
	for _, writer := range loss.Writers {
		who = append(who, writer.String())
	}
	if who == nil {
		who = []string{(*history.Writer)(nil).String()}
	}
	return plain.Span(loss.Since.Local(), loss.Until.Local()) + ", by " + strings.Join(who, " and ")
}
