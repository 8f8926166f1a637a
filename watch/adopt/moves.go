// Package adopt makes another machine's record this one's.
//
// Its receipts are translated, as if the roots had always been where they are now. Then each file is recorded
// as left behind, in an incident, so that restore brings it as it would any that was lost.
package adopt

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/host"
)

// Translator puts the paths in receipts, and the slugs that agents make of paths, where some moves take them.
type Translator struct {
	paths, slugs []change // the longest first, so that the most particular holds
	digests      map[string]string
	strings      *regexp.Regexp
}

// change has its texts as they stand between a JSON string's quotes.
type change struct{ from, to string }

// NewTranslator takes clean absolute paths. Of two moves from one folder, the first holds.
func NewTranslator(moves []history.Move) *Translator {
	t := &Translator{digests: map[string]string{}, strings: regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)}
	moves = slices.Clone(moves)
	slices.SortStableFunc(moves, func(a, b history.Move) int { return cmp.Compare(len(b.From), len(a.From)) })
	for _, m := range moves {
		t.paths = append(t.paths, change{inQuotes(m.From), strings.TrimSuffix(inQuotes(m.To), "/")})
		t.slugs = append(t.slugs, change{host.Slug(string(m.From)), host.Slug(string(m.To))})
	}
	return t
}

func inQuotes(text event.Text) string {
	quoted, _ := event.Marshal(text) // text always marshals
	return string(quoted[1 : len(quoted)-1])
}

// Payload translates every string of one, whatever its kind. Receipts hold no content, so each such string is a path or a name.
func (t *Translator) Payload(payload []byte) []byte {
	mentions := func(c change) bool { return bytes.Contains(payload, []byte(c.from)) }
	if len(t.digests) == 0 && !slices.ContainsFunc(t.paths, mentions) && !slices.ContainsFunc(t.slugs, mentions) {
		return payload
	}
	t.noteLink(payload)
	return t.strings.ReplaceAllFunc(payload, func(quoted []byte) []byte {
		return []byte(`"` + t.text(string(quoted[1:len(quoted)-1])) + `"`)
	})
}

// noteLink has a link's digest, which is that of its target, follow the target.
func (t *Translator) noteLink(payload []byte) {
	link := gjson.GetBytes(payload, "link").Raw
	var from, to event.Text
	if json.Unmarshal([]byte(link), &from) != nil {
		return
	}
	if json.Unmarshal([]byte(`"`+t.text(link[1:len(link)-1])+`"`), &to) == nil && from != to {
		t.digests[event.Sum([]byte(from)).String()] = event.Sum([]byte(to)).String()
	}
}

func (t *Translator) text(text string) string {
	if digest, isLink := t.digests[text]; isLink {
		return digest
	}
	parts := strings.Split(replaceStart(text, t.paths, '/'), "/")
	for i := 1; i < len(parts); i++ {
		if parts[i-1] == "projects" {
			parts[i] = replaceStart(parts[i], t.slugs, '-')
		}
	}
	return strings.Join(parts, "/")
}

func replaceStart(text string, changes []change, separator byte) string {
	for _, c := range changes {
		if rest, starts := strings.CutPrefix(text, c.from); starts && (rest == "" || rest[0] == separator) {
			return c.to + rest
		}
	}
	return text
}
