package hookfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sidecar/memory/host"
)

// OffPath returns the path of the settings in a host's home that say whether its hooks run.
func OffPath(agent *host.Agent, home string) string {
	return cmp.Or(host.Expand(os.Getenv(agent.Settings.Variable)), filepath.Join(home, agent.Hooks.OffFile))
}

// Enable returns settings of JSON5 in which a path of keys is true, unless it has a value already. Nil content is an absent file.
//
// The text goes first in the innermost object that is there. In an empty one it starts on the bracket's
// line, which tells [Disable] that the object is the user's.
func Enable(content []byte, keys string) ([]byte, error) {
	text, path := string(content), strings.Split(keys, ".")
	if content == nil {
		return []byte(layout{"\n", "  "}.format("", nested(path), "") + "\n"), nil
	}
	d, err := parse(text, json5)
	if err != nil {
		return nil, err
	}
	into, l := d.top(), d.layout()
	for into.member(path[0]) != nil {
		into, path = into.member(path[0]), path[1:]
		if len(path) == 0 {
			return content, nil
		}
		if !into.value.IsObject() {
			return nil, fmt.Errorf("%q on line %d is not an object", into.key, d.line(into.start))
		}
	}
	indent := d.indentAt(into.start)
	added := l.format(path[0], nested(path[1:]), indent)
	if len(into.items) > 0 {
		indent = d.indentAt(into.items[0].start)
		added = l.newline + indent + l.format(path[0], nested(path[1:]), indent) + ","
	}
	return []byte(text[:into.inside.start] + added + text[into.inside.start:]), nil
}

// nested returns the JSON in which a path of keys is true.
func nested(path []string) string {
	if len(path) == 0 {
		return "true"
	}
	return "{" + quote(path[0]) + ":" + nested(path[1:]) + "}"
}

// Disable returns settings without a path of keys, and without what held only that. It returns nil if [Enable] made the file.
func Disable(content []byte, keys string) ([]byte, error) {
	if content == nil {
		return nil, nil
	}
	text := string(content)
	d, err := parse(text, json5)
	if err != nil {
		return nil, err
	}
	item := d.top()
	for key := range strings.SplitSeq(keys, ".") {
		item = item.member(key)
	}
	if item == nil {
		return content, nil
	}
	for ; item != d.top(); item = item.parent {
		from := item.parent
		before, after := text[from.inside.start:item.start], text[item.end:from.inside.end]
		heldOnlyThat := strings.Contains(before, "\n") && isBlank(before) && strings.Trim(after, blanks+",") == ""
		if !heldOnlyThat || from == d.top() && !isBlank(text[:from.start]+text[from.end:]) {
			return []byte(d.cut(item)), nil
		}
	}
	return nil, nil
}
