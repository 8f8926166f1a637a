package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/host"
)

// Minute is the layout of a time in a list.
const Minute = "2006-01-02 15:04"

// Author names whoever made an edit, in a word or two. It is not escaped.
func Author(o query.Origin) string {
	switch w := o.Writer; {
	case o.Restore != 0:
		return "a restore"
	case w == nil:
		return "unknown"
	case w.Agent != "":
		return host.Title(w.Agent)
	default:
		return cmp.Or(string(w.Program), "unknown")
	}
}

// AuthorAndSession is [Author] with the start of the agent's session, if that is known.
func AuthorAndSession(o query.Origin) string {
	if o.Writer == nil || o.Writer.Session == "" {
		return Author(o)
	}
	return fmt.Sprintf("%s, session %.8s", Author(o), o.Writer.Session)
}

func seqOf(o query.Origin) string {
	if o.OrEarlier {
		return fmt.Sprint("^", o.Seq)
	}
	return fmt.Sprint(o.Seq)
}

// Blame returns a line for each of a file's. It shows the names too if the file has had others.
func (s Style) Blame(b query.Blamed) string {
	renamed := slices.ContainsFunc(b.Lines, func(line query.BlamedLine) bool { return line.Name != b.Name })
	var seqWidth, whoWidth int
	who := map[int64]string{}
	for _, line := range b.Lines {
		if who[line.Seq] != "" {
			continue
		}
		who[line.Seq] = line.At.Local().Format(Minute) + " " + ui.Escape(AuthorAndSession(line.Origin))
		if renamed {
			who[line.Seq] += " in " + s.Show(string(line.Name))
		}
		seqWidth, whoWidth = max(seqWidth, len(seqOf(line.Origin))), max(whoWidth, utf8.RuneCountInString(who[line.Seq]))
	}
	var out strings.Builder
	for _, line := range b.Lines {
		numberWidth := len(fmt.Sprint(b.Lines[len(b.Lines)-1].Line))
		out.WriteString(s.Paint(ui.Warning, fmt.Sprintf("%*s", seqWidth, seqOf(line.Origin))))
		out.WriteString(s.Paint(ui.Faint, fmt.Sprintf(" %-*s %*d) ", whoWidth, who[line.Seq], numberWidth, line.Line)))
		out.WriteString(ui.EscapeKeepingTabs(string(line.Text)) + "\n")
	}
	return out.String()
}

// Lifetime says when a line came, and when it went if it has.
func Lifetime(m query.Match) string {
	when := func(o query.Origin) string { return fmt.Sprintf("%s (%s)", o.At.Local().Format(Minute), seqOf(o)) }
	if m.Went == nil {
		return "came " + when(m.Came)
	}
	return "came " + when(m.Came) + ", went " + when(*m.Went)
}

// Matches returns a line for each, or for each of their files.
func (s Style) Matches(matches []query.Match, onlyNames bool) string {
	var out strings.Builder
	var name, lifetime string // most are those of the match before
	for i, m := range matches {
		isNewFile := i == 0 || matches[i-1].Name != m.Name
		if isNewFile {
			name = s.Paint(ui.Action, s.Show(string(m.Name)))
		}
		if onlyNames {
			if isNewFile {
				out.WriteString(name + "\n")
			}
			continue
		}
		place := s.Paint(ui.Bad, "gone")
		if m.Line != nil {
			place = s.Paint(ui.Good, fmt.Sprint(*m.Line))
		}
		if isNewFile || m.Came.Seq != matches[i-1].Came.Seq || m.Went != nil || matches[i-1].Went != nil {
			lifetime = s.Paint(ui.Faint, "["+Lifetime(m)+"]")
		}
		fmt.Fprintf(&out, "%s:%s:%s  %s\n", name, place, ui.EscapeKeepingTabs(string(m.Text)), lifetime)
	}
	return out.String()
}

// Listing returns a line for each file.
func (s Style) Listing(listing query.Listing, long bool) string {
	var out strings.Builder
	for _, file := range listing.Files {
		if long {
			out.WriteString(s.Paint(ui.Faint, fmt.Sprintf("%s %5d %8s  ", file.At.Local().Format(Minute), file.Seq, humanize.Bytes(uint64(file.Size)))))
		}
		out.WriteString(s.Show(string(file.Name)))
		if long && file.Link != "" {
			out.WriteString(" -> " + ui.Escape(file.Link))
		}
		out.WriteString("\n")
	}
	return out.String()
}
