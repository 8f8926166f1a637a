package alarm

import (
	"sync"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/database"
	"sidecar/memory/plain"
	"sidecar/watch/text"
)

// Reader returns a version's content, or false if that cannot be had.
type Reader func(history.File) ([]byte, bool)

// Memo remembers what has been worked out from each version, so that none is read twice
// while its burst goes on. Judgements that share one take turns. Its zero value is ready.
type Memo struct {
	mu      sync.Mutex
	answers map[question]reading
	lines   int
}

// question is about one content or, with a second, about the lines that it lost or that were garbled.
type question struct {
	older, newer event.Digest
	garbled      bool
}

// reading is what a content holds.
type reading struct {
	lines   text.Set // its distinct [text.Units]
	bulk    int      // their bytes, in UTF-8
	syntax  text.Syntax
	letters text.Letters
	isWide  bool // it is marked as UTF-16
	isText  bool
	unknown bool // it cannot be read

	database *inspection // if it is one
}

// Clear gives the memory back.
func (m *Memo) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers, m.lines = nil, 0
}

func (m *Memo) keep(key question, answer reading) {
	const room, perEntry = 4 << 20, 256 // in lines, of 8 bytes each
	m.lines += cap(answer.lines) + perEntry
	if m.answers == nil || m.lines > room {
		m.answers, m.lines = map[question]reading{}, cap(answer.lines)
	}
	m.answers[key] = answer
}

// texts reads versions for one judgement.
type texts struct {
	*Memo
	read Reader
}

// use waits for the memo, which may be nil. Call done to let others have it.
func (m *Memo) use(read Reader) (t texts, done func()) {
	if m == nil {
		m = &Memo{}
	}
	m.mu.Lock()
	return texts{m, read}, m.mu.Unlock
}

// opaque returns the one line that stands for content which is not text, or cannot be read.
func opaque(hash event.Digest) text.Set { return text.Set{text.LineOf([]byte(hash.String()))} }

// version is a file's version with what it holds.
type version struct {
	history.File
	reading
}

func (t texts) version(file history.File) version {
	if file.Deleted || file.IsLink() || file.Size == 0 {
		return version{File: file}
	}
	key := question{older: file.Ref.Hash}
	if known, ok := t.answers[key]; ok {
		return version{file, known}
	}
	content, readable := t.read(file)
	if !readable {
		return version{file, reading{lines: opaque(file.Ref.Hash), unknown: true}}
	}
	r := readingOf(content)
	t.keep(key, r)
	return version{file, r}
}

// Units returns what a loss counts in some content: the lines of a text, and the entries of JSON.
func Units(content []byte) text.Set { return readingOf(content).lines }

// Units is [Units] for a version, and gives none if that cannot be read. The memo may be nil.
// It waits for any judgement that has the memo, so a [Case]'s functions must not call it.
func (m *Memo) Units(file history.File, read Reader) text.Set {
	t, done := m.use(read)
	defer done()
	v := t.version(file)
	if v.unknown {
		return nil
	}
	return v.lines
}

func readingOf(saved []byte) reading {
	if database.Is(saved) {
		return reading{lines: opaque(event.Sum(saved)), database: &inspection{}}
	}
	if text.IsBinary(saved) {
		return reading{lines: opaque(event.Sum(saved))}
	}
	_, content := plain.CutBOM(plain.UTF8(saved))
	r := reading{isText: true, isWide: plain.IsUTF16(saved), syntax: text.SyntaxOf(content), letters: text.LettersOf(content)}
	var lines []text.Line
	for line, words := range text.Units(content, r.syntax) {
		lines = append(lines, line)
		r.bulk += len(words)
	}
	r.lines = text.NewSet(lines)
	return r
}

// content returns nothing for a version that cannot be read.
func (t texts) content(file history.File) []byte {
	if content, readable := t.read(file); readable {
		return content
	}
	return nil
}

// lostTo returns a function that gives the lines of an older version which a newer one has in no form.
func (t texts) lostTo(newer version) func(older version) text.Set {
	wording := sync.OnceValue(func() text.Wording {
		return text.NewWording(t.content(newer.File))
	})
	return func(older version) text.Set {
		key := question{older: older.Ref.Hash, newer: newer.Ref.Hash}
		lacking := older.lines.Minus(newer.lines)
		areEntries := older.syntax != text.Prose && newer.syntax != text.Prose // which no layout changes
		if len(lacking) == 0 || len(newer.lines) == 0 || !older.isText || areEntries {
			return lacking
		}
		if known, ok := t.answers[key]; ok {
			return known.lines
		}
		lost := lacking.Minus(wording().Keeps(t.content(older.File), older.syntax, lacking))
		if older.letters.Broken+older.letters.Questions > newer.letters.Broken+newer.letters.Questions || older.letters.Foreign > newer.letters.Foreign {
			lost = lost.Minus(t.garbled(newer, older)) // those were repaired
		}
		t.keep(key, reading{lines: lost})
		return lost
	}
}

// Mended reports whether a file now holds all that it lost between two versions, unharmed. The memo may be nil.
func Mended(before, after, now history.File, read Reader, memo *Memo) bool {
	if now.Deleted || now.SameContent(before) {
		return !now.Deleted
	}
	t, done := memo.use(read)
	defer done()
	good, damaged, present := t.version(before), t.version(after), t.version(now)
	if mended, isDatabase := t.isDatabaseMended(good, damaged, present); isDatabase {
		return mended
	}
	if t.harm(good, present) != "" {
		return false
	}
	lost := t.lostTo(present)(good).Minus(damaged.lines)
	if len(lost) == 0 {
		return true
	}
	if stopsParsing(good, damaged) && len(lost) <= fewLines && 2*len(lost) < len(good.lines) {
		return true // its writer has saved it whole again, with a few newer values
	}
	if good.syntax != text.Document || text.IsJSONL(now.Name()) {
		return false
	}
	// A restore leaves a record its newer values, so the entries with the older ones never return.
	_, lacked, isJSON := text.WeaveJSON(t.content(before), t.content(after), t.content(now))
	return isJSON && !lacked
}
