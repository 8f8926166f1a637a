package hookfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/memory/plain"
)

const (
	maxSize = 1 << 20
	blanks  = " \t\r\n"
)

var errTooLarge = fmt.Errorf("it is larger than %d MiB, the limit", maxSize>>20)

// dialect is what a settings file may have beyond JSON.
type dialect int

const (
	strictJSON dialect = iota
	withComments
	json5
)

// document is a settings file with the place of each value in it.
type document struct {
	text     string
	bare     string // text with the BOM and comments blanked, so that offsets agree
	comments []span
	file     *node // holds the top object, if there is one
}

type span struct{ start, end int }

// node is a value, or the file. Its span includes its key.
type node struct {
	span
	key    string
	value  gjson.Result // of JSON5, only whether it is an object or a list
	inside span         // between its brackets
	comma  int          // the offset of the one that follows it, or 0
	parent *node
	items  []*node
}

// parse quotes no value in an error, since values may be tokens.
func parse(text string, in dialect) (*document, error) {
	if len(text) > maxSize {
		return nil, errTooLarge
	}
	if plain.IsUTF16(text) {
		return nil, errors.New("it is UTF-16, not UTF-8")
	}
	d := &document{text: text, file: &node{inside: span{0, len(text)}}}
	d.blankComments()
	switch {
	case len(d.comments) > 0 && in == strictJSON:
		return nil, fmt.Errorf("line %d has a comment, which this agent does not accept", d.line(d.comments[0].start))
	case in == json5:
	case isBlank(d.bare):
		return d, nil
	default:
		err := json.Unmarshal([]byte(d.bare), new(json.RawMessage))
		if syntax, bad := errors.AsType[*json.SyntaxError](err); bad {
			return nil, fmt.Errorf("line %d is not valid JSON: %w", d.line(int(syntax.Offset)-1), syntax)
		}
	}
	s := scanner{text: d.bare}
	s.advance()
	if !s.item(d.file, deepest) || s.start < len(text) {
		return nil, fmt.Errorf("line %d is not valid JSON5", d.line(s.start))
	}
	if !d.top().value.IsObject() {
		return nil, errors.New("it is not a JSON object")
	}
	return d, nil
}

func (d *document) line(offset int) int { return 1 + strings.Count(d.text[:max(0, offset)], "\n") }

// blankComments leaves one that is not closed, which then fails to parse.
func (d *document) blankComments() {
	bare := []byte(d.text)
	mark, _ := plain.CutBOM(d.text)
	copy(bare, strings.Repeat(" ", len(mark)))
	for at := 0; at < len(bare); {
		rest := d.text[at:]
		length, closed := enclosedLength(rest)
		if closed && rest[0] == '/' {
			d.comments = append(d.comments, span{at, at + length})
			copy(bare[at:], strings.Repeat(" ", length))
		}
		at += max(length, 1)
	}
	d.bare = string(bare)
}

// member returns the last member with a key, which is the one that hosts read, or nil.
func (n *node) member(key string) *node {
	for _, item := range slices.Backward(n.children()) {
		if item.key == key {
			return item
		}
	}
	return nil
}

func (n *node) children() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

// text returns a member's string, or "".
func (n *node) text(key string) string {
	if member := n.member(key); member != nil {
		return member.value.Str
	}
	return ""
}

func (d *document) top() *node { return d.file.member("") }
