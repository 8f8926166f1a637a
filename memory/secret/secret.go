// Package secret finds credentials in text, by the rules of gitleaks, and masks them.
//
// It takes only the rules from that library. Its engine would bring archives,
// git and terminal styling into the start-up of every hook.
package secret

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Masked stands in the place of a credential.
const Masked = "••••••••"

// Found is a credential.
type Found struct{ Text, Rule string }

// prose takes out the punctuation of sentences and Markdown, which rules that were made for code do not expect round a value.
var prose = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("*", "", "：", ":", ". ", " ", ",", " ", "(", " ", ")", " ", "[", " ", "]", " ", "|", " ", "&", " ",
		"<", " ", "。", " ", "，", " ", "（", " ", "）", " ")
})

// Find returns the credentials in a line, or in the lines of a private key.
func Find(text string) (found []Found) {
	if !slices.ContainsFunc(strings.FieldsFunc(text, endsWord), looksRandom) {
		return nil
	}
	text = prose().Replace(text + " ")
	lower := strings.ToLower(text)
	for _, r := range rules() {
		if slices.ContainsFunc(r.Keywords, func(keyword string) bool { return strings.Contains(lower, keyword) }) {
			found = append(found, r.find(text)...)
		}
	}
	return found
}

func endsWord(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_+/", r)
}

// looksRandom spares nearly all prose the rules, which are slow to load and to run.
func looksRandom(word string) bool {
	const shortest, shortestWithNoDigit = 8, 16
	if len(word) < shortest || !strings.ContainsFunc(word, unicode.IsLetter) {
		return false
	}
	return strings.ContainsFunc(word, unicode.IsDigit) || len(word) >= shortestWithNoDigit && strings.ContainsFunc(word[1:], unicode.IsUpper)
}

// Mask returns a text without its credentials, and with as many lines. It judges each line
// by itself, so it also masks any line that could be a part of a private key.
func Mask(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		found := Find(line)
		slices.SortFunc(found, func(a, b Found) int { return len(b.Text) - len(a.Text) }) // one may be a part of another
		for _, credential := range found {
			lines[i] = strings.ReplaceAll(lines[i], credential.Text, Masked)
		}
		if bare := strings.Trim(line, " \t>"); isKeyMaterial(bare) {
			lines[i] = strings.Replace(line, bare, Masked, 1)
		}
	}
	return strings.Join(lines, "\n")
}

func isKeyMaterial(line string) bool {
	const shortest, shortestLast = 60, 8
	bare := strings.TrimRight(line, "=")
	isLong := len(bare) >= shortest || bare != line && len(bare) >= shortestLast
	isBase64 := !strings.ContainsFunc(bare, endsWord) && !strings.ContainsAny(bare, "-_")
	return isLong && isBase64 && strings.ContainsFunc(bare, unicode.IsUpper)
}
