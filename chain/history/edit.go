package history

import (
	"bytes"
	"encoding/json"
	"iter"
)

// Edit is a version that someone made while its name was watched: new content, or a deletion.
// A file that was only found, left out or given another mode has none.
type Edit struct {
	File
	Cause
}

// Cause is what a receipt says of an edit, beyond its version.
type Cause struct {
	Created bool    `json:"created,omitempty"`
	Writer  *Writer `json:"writer,omitempty"`
	Restore int64   `json:"restore,omitempty"`
}

// trackEdit comes before the change is applied.
func (f *fold) trackEdit(c Change) {
	if c.Initial || c.Excluded || c.Left {
		return
	}
	now, exists := f.Current().File(c.Name())
	if exists && !c.Deleted && now.SameContent(c.File) {
		return
	}
	cause, err := json.Marshal(Cause{Created: !exists && !c.Deleted, Writer: c.Writer, Restore: c.Restore})
	must(err)
	f.bucket(editsBucket).put(int64Bytes(c.Seq), append([]byte(c.Name()+"\x00"), cause...))
}

func (s *Snapshot) unpackEdit(key, data []byte) (edit Edit) {
	name, cause, _ := bytes.Cut(data, []byte{0})
	edit.File, _ = s.Version(string(name), bytesInt64(key))
	if s.lastCause.text != string(cause) { // one writer makes many edits in a row
		must(json.Unmarshal(cause, &edit.Cause))
		s.lastCause.text, s.lastCause.Cause = string(cause), edit.Cause
	}
	edit.Cause = s.lastCause.Cause
	return edit
}

// Edit returns the one that a receipt records, if it records one.
func (s *Snapshot) Edit(seq int64) (Edit, bool) {
	key := int64Bytes(seq)
	data := s.bucket(editsBucket).get(key)
	if data == nil {
		return Edit{}, false
	}
	return s.unpackEdit(key, data), true
}

// Edits yields in order those that came after one receipt, up to and with another.
func (s *Snapshot) Edits(after, through int64) iter.Seq[Edit] {
	return func(yield func(Edit) bool) {
		for key, data := range s.bucket(editsBucket).seekPrefix("", string(int64Bytes(after+1))) {
			if bytesInt64(key) > through || !yield(s.unpackEdit(key, data)) {
				return
			}
		}
	}
}

// EditsBefore yields those that came before a receipt, the latest first.
func (s *Snapshot) EditsBefore(seq int64) iter.Seq[Edit] {
	return func(yield func(Edit) bool) {
		edits := s.bucket(editsBucket)
		key, data := edits.seekBefore(int64Bytes(seq))
		for key != nil && yield(s.unpackEdit(key, data)) {
			key, data = edits.seekBefore(key)
		}
	}
}
