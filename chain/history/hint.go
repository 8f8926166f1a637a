package history

import (
	"encoding/json"

	"sidecar/chain/event"
)

// Hint is some new text that deserves a look. Hints are worked out from the versions, so they have no
// receipts: the index only remembers them. None holds any of the text.
type Hint struct {
	Kind   HintKind
	Seq    int64    // of the version that brought the text
	Line   int      // where it is now, from 1
	Marks  []uint64 // of its lines, by which they are found again
	Detail string   // the rule or the program, if its kind has one
}

// HintKind is why text deserves a look. Scripts are given the values, so they never change.
type HintKind string

// HintLists is the hints of each name.
type HintLists map[string][]Hint

// Hints returns those that were last noted, and the log's size then.
func (s *Snapshot) Hints() (_ HintLists, size int64) {
	lists := HintLists{}
	for name, data := range s.bucket(hintsBucket).seekPrefix("", "") {
		var hints []Hint
		must(json.Unmarshal(data, &hints))
		lists[string(name)] = hints
	}
	return lists, s.progress().Hinted
}

// HasEditsToHint reports whether any has come since the hints were last noted.
func (s *Snapshot) HasEditsToHint() bool {
	key, _ := s.bucket(editsBucket).seek(int64Bytes(s.progress().Hinted))
	return key != nil
}

// NoteHints replaces those of some names, as they were when the log had some size.
func (s *Store) NoteHints(lists HintLists, size int64) error {
	return s.note(func(f *fold) {
		f.progress().Hinted = size
		for name, hints := range lists {
			if len(hints) == 0 {
				f.bucket(hintsBucket).delete([]byte(name))
			} else {
				putJSON(f.bucket(hintsBucket), name, hints)
			}
		}
	})
}

// Dismissal says that the owner has seen a file's hints.
type Dismissal struct {
	Actor Actor      `json:"actor"`
	Name  event.Text `json:"name"`
	From  *struct{}  `json:"from"` // always null
	To    []int64    `json:"to"`   // the receipts that brought the text, which stay the same when the file is renamed
}

func (Dismissal) kind() kind { return kind{event.PolicyChanged, "hint"} }

func (f *fold) applyDismissal(d Dismissal) {
	for _, seq := range d.To {
		f.bucket(dismissedBucket).put(int64Bytes(seq), []byte{})
	}
}

// IsDismissed reports whether the owner has seen the hints about what a receipt brought.
func (s *Snapshot) IsDismissed(seq int64) bool {
	return s.bucket(dismissedBucket).get(int64Bytes(seq)) != nil
}

// Extensions says that some hooks and MCP servers in an agent's settings are known: they were
// there from the first, or the owner has seen them.
type Extensions struct {
	Actor Actor          `json:"actor"`
	Path  event.Text     `json:"path"`
	From  *struct{}      `json:"from"` // always null, since the list only grows
	To    []event.Digest `json:"to"`
}

func (Extensions) kind() kind { return kind{event.PolicyChanged, "extensions"} }

func (f *fold) applyExtensions(e Extensions) {
	for _, digest := range e.To {
		f.bucket(extensionsBucket).put(digest[:], []byte{})
	}
}

// KnowsExtension reports whether some [Extensions] have listed a digest.
func (s *Snapshot) KnowsExtension(digest event.Digest) bool {
	return s.bucket(extensionsBucket).get(digest[:]) != nil
}
