package service

import (
	"strconv"
	"strings"
)

// Settings are what a unit was installed with.
type Settings struct {
	Flags       map[string]string // by name, with its dashes
	Environment map[string]string
}

// InstalledSettings reads those of our unit, for the system or for this user. With no unit they are empty.
func InstalledSettings(system bool) Settings {
	p, _ := newPlan(system) // planning an install reports a failure
	return p.by.settings(p.earlier)
}

func (systemd) settings(unit string) Settings {
	s := Settings{map[string]string{}, map[string]string{}}
	for line := range strings.Lines(unit) {
		key, rest, _ := strings.Cut(strings.TrimSpace(line), "=")
		words := unquoteAll(rest)
		for i, word := range words {
			switch {
			case key == "Environment":
				name, value, _ := strings.Cut(word, "=")
				s.Environment[name] = value
			case key == "ExecStart" && strings.HasPrefix(word, "--") && i+1 < len(words):
				s.Flags[word] = strings.ReplaceAll(words[i+1], "$$", "$")
			}
		}
	}
	return s
}

// unquoteAll splits words that [quote] wrote.
func unquoteAll(text string) (words []string) {
	for text != "" {
		word, rest, _ := strings.Cut(text, " ")
		quoted, err := strconv.QuotedPrefix(text)
		if err == nil && text[0] == '"' {
			word, _ = strconv.Unquote(quoted)
			rest = text[len(quoted):]
		}
		words = append(words, strings.ReplaceAll(word, "%%", "%"))
		text = strings.TrimLeft(rest, " ")
	}
	return words
}
