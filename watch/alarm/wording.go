package alarm

import (
	"bytes"
	"hash/maphash"
	"regexp"
	"sync"
	"unicode"
)

// wording is the words of a file, in runs of up to three. It finds a line that
// is still there but was reflowed, renumbered, ticked off or given other markup.
type wording struct {
	runs  map[uint64]bool
	stamp map[string]bool // the keys of its front matter, whose values change by design
}

const longestRun = 3

var (
	listMarkup  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?`) })
	frontMatter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\x{feff})?---\r?\n(?s:(.*?))\n---`) })
)

func wordsOf(line []byte) [][]byte {
	return bytes.FieldsFunc(line[len(listMarkup().Find(line)):], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

func runOf(words [][]byte) uint64 { return maphash.Bytes(seed, bytes.Join(words, []byte(" "))) }

// stampedLines returns the lines of some front matter that set a key, by their text.
func stampedLines(content []byte) map[string]string {
	keys := map[string]string{}
	if m := frontMatter().FindSubmatch(content); m != nil {
		for text := range textLines(m[1]) {
			if key, _, sets := bytes.Cut(text, []byte(":")); sets {
				keys[string(text)] = string(key)
			}
		}
	}
	return keys
}

func newWording(content []byte) wording {
	w := wording{map[uint64]bool{}, map[string]bool{}}
	var words [][]byte
	for text := range textLines(content) {
		for _, word := range wordsOf(text) {
			words = append(words[max(0, len(words)-longestRun+1):], word)
			for i := range words {
				w.runs[runOf(words[i:])] = true
			}
		}
	}
	for _, key := range stampedLines(content) {
		w.stamp[key] = true
	}
	return w
}

// keeps returns the lines of an older content that the wording still has.
func (w wording) keeps(older []byte) lineSet {
	kept, stamped := lineSet{}, stampedLines(older)
	for text := range textLines(older) {
		words := wordsOf(text)
		found := len(words) > 0
		for i := 0; found && (i == 0 || i+longestRun <= len(words)); i++ {
			found = w.runs[runOf(words[i:min(i+longestRun, len(words))])]
		}
		if key, isStamp := stamped[string(text)]; found || isStamp && w.stamp[key] {
			kept[lineOf(text)] = true
		}
	}
	return kept
}
