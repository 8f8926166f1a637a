package text

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sidecar/memory/markdown"
	"sidecar/memory/plain"
)

// SplitFrontMatter returns a note's YAML or TOML front matter, what follows it, and its fence, which is "" if there is none.
// Blank lines may come first. Two rules with prose between them are body.
func SplitFrontMatter(content []byte) (matter, body []byte, fence string) {
	const longest = 256 << 10 // reading keys costs more than reading lines
	_, content = plain.CutBOM(plain.UTF8(content))
	for _, fence := range []string{"---", "+++"} {
		matter, body, found := markdown.SplitFenced(bytes.TrimLeft(content, " \t\r\n"), fence)
		if !found || len(matter) > longest {
			continue
		}
		hasKey := slices.ContainsFunc(Entries(matter), func(e Entry) bool { return !strings.HasPrefix(e.Key, noKey) })
		if hasKey || len(bytes.TrimSpace(matter)) == 0 {
			return matter, body, fence
		}
	}
	return nil, content, ""
}

// Entry is a top-level key of front matter, with all the lines of its value.
type Entry struct {
	Key     string
	Text    []byte
	IsTable bool // of TOML, so that any plain key after it would be its own
}

// noKey, and then its text, is the key of a line that belongs to none, such as a comment.
const noKey = "#"

// keyLine matches the start of an entry. Its groups are the key of YAML, of a table of TOML, and of TOML.
var keyLine = sync.OnceValue(func() *regexp.Regexp {
	const yaml, toml = `("[^"]*"|'[^']*'|[^\s#"'\[{=-][^=]*?)`, `("[^"]*"|'[^']*'|[\w-]+)`
	return regexp.MustCompile(`^(?:` + yaml + `\s*:(?:\s|$)|\[\[?\s*` + toml + `(?:\.[^,]*)?\s*\]\]?\s*(?:#|$)|` + toml + `(?:\.[^=]*)?\s*=)`)
})

// Entries parts front matter, in either syntax, at its top-level keys.
func Entries(matter []byte) (entries []Entry) {
	var inTable, inString, isOpen bool
	start, end := 0, 0
	for line := range bytes.Lines(matter) {
		match := keyLine().FindSubmatch(line)
		isIndented := bytes.ContainsAny(line[:1], " \t\r\n")
		switch {
		case inString, inTable && (match == nil || match[2] == nil):
		case match != nil:
			inTable, isOpen = match[2] != nil, opensValue(line)
			key := strings.Trim(string(bytes.Join(match[1:], nil)), `"'`)
			entries = append(entries, Entry{Key: key, IsTable: inTable})
			start = end
		case len(entries) == 0, !isIndented && !isOpen:
			entries = append(entries, Entry{Key: noKey + string(bytes.TrimSpace(line))})
			start = end
		}
		if inString || match != nil && match[3] != nil {
			quotes := bytes.Count(line, []byte(`"""`)) + bytes.Count(line, []byte("'''"))
			inString = inString != (quotes%2 == 1)
		}
		end += len(line)
		entries[len(entries)-1].Text = matter[start:end]
	}
	return entries
}

// opensValue reports whether a key's line leaves its value to the next ones, which then need no indent.
func opensValue(line []byte) bool {
	line, _, _ = bytes.Cut(line, []byte(" #"))
	line = bytes.TrimSpace(line)
	return len(line) > 0 && bytes.ContainsAny(line[len(line)-1:], ":[{,")
}

// Keys returns the top-level ones that some front matter sets.
func Keys(matter []byte) map[string]bool {
	keys := map[string]bool{}
	for _, entry := range Entries(matter) {
		keys[entry.Key] = true
	}
	return keys
}

// IsBulkOf reports whether a value is most of a note. It is then the memory itself, and no stamp.
func (e Entry) IsBulkOf(note []byte) bool {
	const fewest = 6
	lines := bytes.Count(e.Text, []byte("\n"))
	return lines >= fewest && 2*lines > bytes.Count(note, []byte("\n"))
}

// Restamped returns the lines of an older version's front matter whose keys a newer one still sets.
func Restamped(older []byte, newerKeys map[string]bool) Set {
	var lines []Line
	matter, _, _ := SplitFrontMatter(older)
	for _, entry := range Entries(matter) {
		if newerKeys[entry.Key] && !entry.IsBulkOf(older) {
			lines = append(lines, Lines(entry.Text)...)
		}
	}
	return NewSet(lines)
}

// BodyLine returns the number of a note's first line that is no stamp: the one after
// its front matter, or 1 if it has none or keeps most of its text there.
func BodyLine(note string) int {
	if start := strings.TrimLeft(note, " \t\n"); !strings.HasPrefix(start, "---") && !strings.HasPrefix(start, "+++") {
		return 1
	}
	content := []byte(note)
	matter, body, _ := SplitFrontMatter(content)
	if slices.ContainsFunc(Entries(matter), func(e Entry) bool { return e.IsBulkOf(content) }) {
		return 1
	}
	return 1 + bytes.Count(content[:len(content)-len(body)], []byte("\n"))
}
