// Package secret finds credentials in text, by the rules of gitleaks, and masks them.
//
// It takes only the rules from that library. Its engine would bring archives,
// git and terminal styling into the start-up of every hook.
package secret

import (
	"cmp"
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
	return strings.NewReplacer("*", "", "：", ":", ". ", " ", ",", " ", "(", " ", ")", " ", "[", " ", "]", " ", " | ", " : ", "|", " ", "&", " ",
		"<", " ", "。", " ", "，", " ", "（", " ", "）", " ")
})

// MayHold is a quick test, which holds for any text that has a credential.
func MayHold(text string) bool {
	for word := range strings.FieldsFuncSeq(text, endsWord) {
		if looksRandom(word) {
			return true
		}
	}
	return false
}

// Find returns the credentials in a line, or in the lines of a private key.
func Find(text string) (found []Found) {
	if !MayHold(text) {
		return nil
	}
	bare, lower := prose().Replace(text+" "), strings.ToLower(text)
	for _, r := range rules() {
		switch {
		case !slices.ContainsFunc(r.Keywords, func(keyword string) bool { return strings.Contains(lower, keyword) }):
		case r.isForProse:
			found = append(found, r.find(text)...)
		default:
			found = append(found, r.find(bare)...)
		}
	}
	return found
}

func endsWord(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '/' || r > '9') && r != '-' && r != '_' && r != '+'
}

// looksRandom spares nearly all prose the rules, which are slow to load and to run.
func looksRandom(word string) bool {
	const shortest, shortestWithNoDigit = 8, 16
	if len(word) < shortest || !strings.ContainsFunc(word, unicode.IsLetter) {
		return false
	}
	return strings.ContainsFunc(word, unicode.IsDigit) || len(word) >= shortestWithNoDigit && strings.ContainsFunc(word[1:], unicode.IsUpper)
}

// Known is the credentials of some texts, the longest first, since one may be a part of another.
type Known []string

// In returns those of some texts. A value that stands alone may be named by the line before it.
func In(texts ...string) (known Known) {
	seen := map[string]bool{}
	for _, text := range texts {
		before := ""
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if strings.HasSuffix(before, ":") && !strings.Contains(line, " ") {
				line = before + " " + line
			}
			before = line
			if seen[line] || !MayHold(line) {
				continue
			}
			seen[line] = true
			for _, found := range Find(line) {
				known = append(known, found.Text)
			}
		}
	}
	slices.SortFunc(known, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(known)
}

// Mask returns a part of those texts without their credentials, wherever they are repeated, and with as many lines.
// It also masks any line that could be a part of a private key.
func (known Known) Mask(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !MayHold(line) {
			continue
		}
		for _, credential := range known {
			lines[i] = strings.ReplaceAll(lines[i], credential, Masked)
		}
		if bare := strings.Trim(line, " \t>"); isKeyMaterial(bare) {
			lines[i] = strings.Replace(line, bare, Masked, 1)
		}
	}
	return strings.Join(lines, "\n")
}

// Mask is [Known.Mask] for a whole text.
func Mask(text string) string { return In(text).Mask(text) }

func isKeyMaterial(line string) bool {
	const shortest, shortestLast = 60, 8
	bare := strings.TrimRight(line, "=")
	isLong := len(bare) >= shortest || bare != line && len(bare) >= shortestLast
	isBase64 := !strings.ContainsFunc(bare, endsWord) && !strings.ContainsAny(bare, "-_")
	return isLong && isBase64 && strings.ContainsFunc(bare, unicode.IsUpper)
}
