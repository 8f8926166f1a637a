package hookfile

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

const (
	punctuation = "{}[]:,"
	deepest     = 10_000 // as for encoding/json
)

// scanner finds where the values stand in JSON or JSON5 that has no comments. It does not check numbers or names.
type scanner struct {
	text  string
	token string // the next; empty at the end, and where none can be read
	start int    // of that
	end   int    // of the one before
}

func (s *scanner) advance() {
	s.end = s.start + len(s.token)
	rest := strings.TrimLeftFunc(s.text[s.end:], isSpace)
	s.start, s.token = len(s.text)-len(rest), rest[:tokenLength(rest)]
}

// take passes the next token, if it is some mark.
func (s *scanner) take(mark string) bool {
	if s.token != mark {
		return false
	}
	s.advance()
	return true
}

// atWord reports whether the next token is a string, a number or a name.
func (s *scanner) atWord() bool { return !strings.Contains(punctuation, s.token) }

// item adds the next value to a node, with its key if that is an object. It reports false at a token that cannot be there.
func (s *scanner) item(parent *node, depth int) bool {
	n := &node{span: span{start: s.start}, parent: parent}
	parent.items = append(parent.items, n)
	if parent.value.IsObject() {
		if !s.atWord() {
			return false
		}
		n.key = cmp.Or(gjson.Parse(s.token).Str, strings.Trim(s.token, `"'`))
		s.advance()
		if !s.take(":") {
			return false
		}
	}
	start, ok := s.start, s.atWord()
	n.value = gjson.Parse(s.token)
	switch {
	case ok:
		s.advance()
	case depth > 0 && s.take("{"):
		ok = s.items(n, "}", depth-1)
	case depth > 0 && s.take("["):
		ok = s.items(n, "]", depth-1)
	}
	n.end, n.inside = s.end, span{start + 1, s.end - 1}
	if ok {
		n.value.Raw = s.text[start:s.end]
	}
	return ok
}

// items reads up to a closing bracket, and past it.
func (s *scanner) items(n *node, closing string, depth int) bool {
	for s.token != closing {
		if !s.item(n, depth) {
			return false
		}
		if s.token != "," {
			break
		}
		n.items[len(n.items)-1].comma = s.start
		s.advance()
	}
	return s.take(closing)
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func tokenLength(text string) int {
	if length, closed := enclosedLength(text); closed {
		return length
	}
	if text != "" && strings.Contains(punctuation, text[:1]) {
		return 1
	}
	end := strings.IndexFunc(text, func(r rune) bool { return isSpace(r) || strings.ContainsRune(punctuation+`"'/`, r) })
	if end < 0 {
		return len(text)
	}
	return end
}

// enclosedLength returns that of the string or the comment that a text begins with, or 0.
func enclosedLength(text string) (length int, closed bool) {
	switch {
	case strings.HasPrefix(text, "//"):
		line, _, _ := strings.Cut(text, "\n")
		return len(strings.TrimRight(line, "\r")), true
	case strings.HasPrefix(text, "/*"):
		body, _, closed := strings.Cut(text[2:], "*/")
		return len(body) + len("/**/"), closed
	case !strings.HasPrefix(text, `"`) && !strings.HasPrefix(text, "'"):
		return 0, false
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1, true
		}
	}
	return len(text), false
}
