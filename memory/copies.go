package memory

import (
	"path"
	"strings"

	"sidecar/memory/database"
)

// copyWords are what people and programs add to the name of a copy, besides numbers and dates.
var copyWords = nameSet("bak bk bkp backup old orig original copy save saved prev previous new gz bz xz zst zip tar tgz")

const copySeparators = ".-_ (~"

// isOrCopies reports whether a name passes a test, or is that of a copy of one which does:
// a.key.bak, "auth (1).json" or old-auth.json.
func isOrCopies(name string, test func(string) bool) bool {
	if test(name) || passesUnmarked(name, "", test) {
		return true
	}
	extension := path.Ext(name)
	if extension != "" && passesUnmarked(strings.TrimSuffix(name, extension), extension, test) {
		return true
	}
	end := strings.IndexAny(name, copySeparators)
	return end > 0 && copyWords.has(name[:end]) && test(name[end+1:])
}

// passesUnmarked takes the marks of a copy off the end of a name, one by one, and tests what is left each time.
func passesUnmarked(name, extension string, test func(string) bool) bool {
	for {
		end := strings.LastIndexAny(name, copySeparators)
		if end <= 0 || !isCopyMark(name[end+1:]) {
			return false
		}
		name = name[:end]
		if test(name + extension) {
			return true
		}
	}
}

// uncopied takes the marks of a copy off the end of a name, as far as the extension of a database.
func uncopied(name string) string {
	for !database.HasUsualName(name) {
		end := strings.LastIndexAny(name, copySeparators)
		if end <= 0 || !isCopyMark(name[end+1:]) {
			break
		}
		name = name[:end]
	}
	return name
}

func isCopyMark(part string) bool {
	const numbering = "0123456789:TZ)" // as in (1) and 20260131T12:00Z
	word := strings.TrimRight(part, numbering)
	return word == "" || word == "v" || copyWords.has(word)
}
