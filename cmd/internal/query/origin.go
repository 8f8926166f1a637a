package query

import (
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/lines"
)

// Origin is the receipt with which a line came or went.
type Origin struct {
	Seq       int64           `json:"seq"`
	At        time.Time       `json:"at"`
	Writer    *history.Writer `json:"writer"`               // null if unknown
	Name      event.Text      `json:"name"`                 // that the file had then
	Restore   int64           `json:"restore,omitempty"`    // the number of the restore that did it
	OrEarlier bool            `json:"or_earlier,omitempty"` // the line was only found there
}

func originOf(o lines.Origin) Origin {
	return Origin{Seq: o.Seq, At: o.At, Writer: o.Writer, Name: o.Ref.ID, Restore: o.Restore, OrEarlier: o.OrEarlier}
}

func originOfEdit(edit history.Edit) Origin { return originOf(lines.Origin{Edit: edit}) }

// scope is the files that a command which only looks was asked about.
type scope struct{ names history.Names } // none means all

func newScope(s *history.Snapshot, args []Arg) (scope, error) {
	names, err := resolveThroughLinks(s, args, false)
	return scope{history.NamesOf(withMemories(s, names)...)}, err
}

func (s scope) covers(name string) bool { return len(s.names) == 0 || s.names.Covers(name) }

// tops returns the names of which none is below another, or else some that stand for all.
func (s scope) tops(all []string) (tops []string) {
	if len(s.names) == 0 {
		return all
	}
	for _, name := range s.names.Sorted() {
		if !s.names.Covers(history.Parent(name)) {
			tops = append(tops, name)
		}
	}
	return tops
}
