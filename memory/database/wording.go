package database

import (
	"hash/maphash"
	"slices"
	"unicode"

	"github.com/ncruces/go-sqlite3"
)

// readsAsProse looks near the start for a word that a word or a number follows, or for
// a character beyond ASCII. An id, a time or a vector has neither.
func readsAsProse(text []byte) bool {
	const lookedAt = 200 // bytes
	text = text[:min(len(text), lookedAt)]
	for i, b := range text {
		if b > unicode.MaxASCII {
			return true
		}
		if b != ' ' || i == 0 || i+1 == len(text) {
			continue
		}
		before, after := rune(text[i-1]), rune(text[i+1])
		if unicode.IsLetter(before) && (unicode.IsLetter(after) || unicode.IsDigit(after)) {
			return true
		}
	}
	return false
}

// mainText returns a row's longest prose or, if it has none, its longest text.
func mainText(row *sqlite3.Stmt) (main []byte, isProse bool) {
	for i := range row.ColumnCount() {
		if row.ColumnType(i) != sqlite3.TEXT {
			continue
		}
		text := row.ColumnRawText(i)
		isLonger := len(text) > len(main)
		if isProse && !isLonger {
			continue
		}
		if readsAsProse(text) {
			main, isProse = text, true
		} else if isLonger && !isProse {
			main = text
		}
	}
	return main, isProse
}

// phrasesOf marks each word of a text, and each two in a row. Case, numbers and punctuation do not count.
func phrasesOf(text []byte) (words, pairs Marks) {
	const firstIdeograph = 0x2e80 // these scripts put no space between words
	var word []rune
	end := func() {
		if len(word) > 0 {
			words, word = append(words, maphash.String(seed, string(word))), word[:0]
		}
	}
	for _, r := range string(text) {
		if !unicode.IsLetter(r) || r >= firstIdeograph {
			end()
		}
		if unicode.IsLetter(r) {
			word = append(word, unicode.ToLower(r))
		}
	}
	end()
	for i := 1; i < len(words); i++ {
		pairs = append(pairs, maphash.Comparable(seed, [2]uint64{words[i-1], words[i]}))
	}
	return words, pairs
}

// Erased counts the rows of some tables whose text a newer snapshot has in no form, among those that
// have certain gists. Prose is erased if most of its phrases are gone. Other text may be an id or
// a hash, so it is erased only if nothing has taken its place. Rows with one text count once.
func Erased(older, newer []byte, tables []Table, gists Marks) (int, error) {
	var known []string // tables that are no concern, unlike those that a migration has made
	var sentences []Marks
	others, blanked := map[uint64]bool{}, 0
	seen, survives := map[uint64]bool{}, map[uint64]bool{}
	err := eachText(older, func(t Table) bool {
		isAsked := slices.ContainsFunc(tables, func(asked Table) bool { return asked.Name == t.Name })
		if !isAsked {
			known = append(known, t.Name)
		}
		return isAsked
	}, func(text []byte, isProse bool) {
		blanked++
		gist := maphash.Bytes(seed, text)
		if !gists.Has(gist) || seen[gist] {
			return
		}
		seen[gist] = true
		if !isProse {
			others[gist] = true
			return
		}
		words, phrases := phrasesOf(text)
		if len(phrases) == 0 {
			phrases = words
		}
		const mostPhrases = 32 // of each row, which bounds the memory
		phrases = slices.Clone(phrases[:min(len(phrases), mostPhrases)])
		sentences = append(sentences, phrases)
		for _, phrase := range phrases {
			survives[phrase] = false
		}
	})
	if err != nil {
		return 0, err
	}
	err = eachText(newer, func(t Table) bool { return !slices.Contains(known, t.Name) }, func(text []byte, _ bool) {
		blanked--
		words, pairs := phrasesOf(text)
		for _, phrase := range append(words, pairs...) {
			if _, isSought := survives[phrase]; isSought {
				survives[phrase] = true
			}
		}
	})
	erased := min(len(others), max(blanked, 0))
	for _, phrases := range sentences {
		all := len(phrases)
		gone := slices.DeleteFunc(phrases, func(phrase uint64) bool { return survives[phrase] })
		if 2*len(gone) > all {
			erased++
		}
	}
	return erased, err
}

// eachText calls see with the main text of each row that has one, in the tables that are wanted.
func eachText(image []byte, wanted func(Table) bool, see func(text []byte, isProse bool)) error {
	return open(image, func(c conn) error {
		tables, err := c.tables()
		for i := 0; i < len(tables) && err == nil; i++ {
			if !wanted(tables[i]) {
				continue
			}
			err = c.rows(tables[i], func(row *sqlite3.Stmt) {
				if text, isProse := mainText(row); len(text) > 0 {
					see(text, isProse)
				}
			})
		}
		return err
	})
}
