package text

import (
	"bytes"
	"iter"
	"math/bits"
	"runtime"
	"sync"
	"unicode"
	"unicode/utf8"

	"sidecar/memory/plain"
)

// Wording is the words of a text, in runs of up to three. It finds a line that
// is still there but was reflowed, renumbered, ticked off or given other markup.
//
// The runs are kept in a Bloom filter at least as large as the text. In a large one it may mistake
// about one absent run in a thousand for present, which matters only to a line of a few words.
type Wording struct {
	filter []uint64
	adding *sync.Mutex
	isHuge bool            // it then has only runs of three words, since shorter ones are too common in it to say anything
	keys   map[string]bool // of its front matter, whose values change by design
}

const longestRun = 3

// run is the hash of some words. A zero stands for no word.
func run(first, second, last uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	h := ((first*odd+second)*odd + last) * odd
	h = (h ^ h>>32) * odd
	return h ^ h>>29
}

func (w Wording) slot(run uint64) (cell *uint64, mask uint64) {
	index, _ := bits.Mul64(run, uint64(len(w.filter)))
	bit := func(n int) uint64 { return 1 << (run >> (6 * n) & 63) }
	return &w.filter[index], bit(0) | bit(1) | bit(2) | bit(3) | bit(4) | bit(5)
}

// add takes many runs at a time, so that the processor can wait for several cells at once.
func (w Wording) add(runs []uint64) {
	w.adding.Lock()
	defer w.adding.Unlock()
	for _, run := range runs {
		cell, mask := w.slot(run)
		*cell |= mask
	}
}

func (w Wording) has(run uint64) bool {
	cell, mask := w.slot(run)
	return *cell&mask == mask
}

// NewWording keeps no reference to the content.
func NewWording(content []byte) Wording {
	const leastCells, bytesPerCell = 1 << 10, 8
	content = plain.UTF8(content)
	matter, _, _ := SplitFrontMatter(content)
	cells := max(leastCells, min(len(content), 1<<18), len(content)/bytesPerCell)
	w := Wording{filter: make([]uint64, cells), adding: new(sync.Mutex), isHuge: len(content) > 8<<20, keys: Keys(matter)}
	if !w.isHuge {
		w.addText(content)
		return w
	}
	// The halves overlap, so that the runs across their border are in one.
	const overlap = 1 << 10
	half := len(content) / 2
	var both sync.WaitGroup
	both.Go(func() { w.addText(content[half-overlap:]) })
	w.addText(content[:half+overlap])
	both.Wait()
	return w
}

func (w Wording) addText(content []byte) {
	var first, second uint64
	runs := make([]uint64, 0, longestRun*256)
	for line := range NonBlank(content) {
		for word := range words(line) {
			runs = append(runs, run(first, second, word))
			if !w.isHuge {
				runs = append(runs, run(0, 0, word), run(0, second, word))
			}
			first, second = second, word
			if len(runs)+longestRun > cap(runs) {
				w.add(runs)
				runs = runs[:0]
				runtime.Gosched() // both cores may be at this, and a save would wait out a time slice after each of its syncs
			}
		}
	}
	w.add(runs)
}

// Keeps returns those of some [Units] of an older content that the wording still has.
func (w Wording) Keeps(older []byte, syntax Syntax, among Set) Set {
	const few = 1 << 12
	older = plain.UTF8(older)
	kept := []Line(Restamped(older, w.keys))
	for id, line := range Units(older, syntax) {
		// Searching a large set costs more than the test that it would spare.
		if (len(among) > few || among.Has(id)) && w.keeps(line) {
			kept = append(kept, id)
		}
	}
	return NewSet(kept).Shared(among)
}

func (w Wording) keeps(line []byte) bool {
	var first, second uint64
	count := 0
	for word := range words(line) {
		count++
		if count >= longestRun && !w.has(run(first, second, word)) {
			return false
		}
		first, second = second, word
	}
	if count == 0 {
		return len(bytes.Trim(line, "{}[], ")) == 0 // JSON's punctuation says nothing
	}
	return count >= longestRun || w.has(run(0, first, second))
}

// Gist stands for a line's words, whatever its markup. It is 0 for a line that has none.
func Gist(line []byte) (gist uint64) {
	for word := range words(bytes.TrimSpace(line)) {
		gist = run(0, gist, word)
	}
	return gist
}

// Vocabulary returns a line's distinct words. In a script that has no spaces, each character is one.
func Vocabulary(line string) Set {
	var all []Line
	for word := range words([]byte(line)) {
		all = append(all, Line(word))
	}
	for _, r := range line {
		if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
			all = append(all, Line(r))
		}
	}
	return NewSet(all)
}

// Likeness returns the share of two sets that they have in common, from 0 to 1.
func (s Set) Likeness(other Set) float64 {
	return float64(2*len(s.Shared(other))) / float64(max(len(s)+len(other), 1))
}

// words yields the FNV-1a hash of each run of letters and digits after a line's list marker.
func words(line []byte) iter.Seq[uint64] {
	const offset, prime = 14695981039346656037, 1099511628211
	return func(yield func(uint64) bool) {
		var hash uint64 = offset
		for rest := withoutListMarker(line); len(rest) > 0; {
			r, size := rune(rest[0]), 1
			if r >= utf8.RuneSelf {
				r, size = utf8.DecodeRune(rest)
			}
			rest = rest[size:]
			switch {
			case isWordRune(r):
				hash = (hash ^ uint64(r)) * prime
			case hash == offset:
			case !yield(hash):
				return
			default:
				hash = offset
			}
		}
		if hash != offset {
			yield(hash)
		}
	}
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsNumber(r)
}

// withoutListMarker drops a bullet or a number, and a checkbox after it.
func withoutListMarker(line []byte) []byte {
	marker, rest, found := bytes.Cut(line, []byte(" "))
	ending := bytes.TrimLeft(marker, "0123456789")
	isBullet := len(marker) == 1 && bytes.ContainsAny(marker, "-*+")
	isNumber := len(ending) == 1 && len(marker) > 1 && bytes.ContainsAny(ending, ".)")
	if !found || !isBullet && !isNumber {
		return line
	}
	rest = bytes.TrimLeft(rest, " ")
	if bytes.HasPrefix(rest, []byte("[x] ")) || bytes.HasPrefix(rest, []byte("[X] ")) {
		return rest[len("[x] "):]
	}
	return rest
}
