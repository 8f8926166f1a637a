package hookfile

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/memory/host"
)

// Entry is one of sidecar's hooks in a settings file. It leaves out layout and order,
// so entries are equal exactly when the host would treat them alike.
type Entry struct {
	Host, Event string
	Matcher     string // "" for every tool
	Command     string
	Options     string // the hook's other fields, such as its timeout
	Disabled    bool   // by a switch elsewhere in the file
	Place       [2]int // of its group and in that, for a host that trusts a hook by its place
}

// Entries returns sidecar's hooks in any host's settings, sorted. A file that its host could not parse has none.
func Entries(content []byte) (entries []Entry) {
	d, err := parse(string(content), withComments)
	if err != nil {
		return nil
	}
	allOff, off := d.switches()
	for _, h := range d.handlers() {
		if len(d.comments) > 0 && !host.Find(h.agent).Hooks.Comments {
			return nil
		}
		var options []string
		for _, field := range h.items {
			if field.key != "command" {
				options = append(options, field.key+"="+field.value.Get("@ugly").Raw)
			}
		}
		slices.Sort(options)
		name, command := h.text("name"), h.text("command")
		entry := Entry{
			Host: h.agent, Event: h.event, Matcher: h.matcher, Command: command,
			Options: strings.Join(options, " "), Disabled: allOff || off[cmp.Or(name, command)],
		}
		if host.Find(h.agent).Hooks.ByPlace {
			entry.Place = h.place
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return slices.Compare([]string{a.Event, a.Matcher, a.Command, a.Options}, []string{b.Event, b.Matcher, b.Command, b.Options})
	})
	return entries
}

// Installed reports whether settings hold any of sidecar's hooks.
func Installed(content []byte) bool { return len(Entries(content)) > 0 }

// SwitchedOff reports whether settings turn all hooks off or list sidecar's as disabled, or are too large to tell.
func SwitchedOff(content []byte) bool {
	d, err := parse(string(content), withComments)
	if err != nil {
		return errors.Is(err, errTooLarge)
	}
	allOff, off := d.switches()
	for name := range off {
		if host.ParseHookLine(name).Agent != "" {
			return true
		}
	}
	return allOff
}

// switches reads every agent's switches for all hooks, and for each by name.
func (d *document) switches() (allOff bool, off map[string]bool) {
	for _, s := range host.HookSwitches() {
		value := d.get(s.Name)
		allOff = allOff || s.When && value.Bool() || !s.When && value.Type == gjson.False
	}
	off = map[string]bool{}
	for _, agent := range host.All {
		for _, name := range d.get(agent.Hooks.DisabledKey).Array() {
			off[name.Str] = true
		}
	}
	return allOff, off
}

// get returns the value at a path of keys, and none for the empty path.
func (d *document) get(keys string) gjson.Result {
	first, rest, nested := strings.Cut(keys, ".")
	member := d.top().member(first)
	switch {
	case keys == "" || member == nil:
		return gjson.Result{}
	case nested:
		return member.value.Get(rest)
	}
	return member.value
}

// handler is where one of sidecar's hooks stands.
type handler struct {
	*node
	agent, event, matcher string
	place                 [2]int
}

// handlers returns sidecar's hooks in the order of the file.
func (d *document) handlers() (found []handler) {
	events := d.top().member("hooks").children()
	read := map[string]*node{} // of two with one key, the last
	for _, event := range events {
		read[event.key] = event
	}
	for _, event := range events {
		if event.key == "" || read[event.key] != event || !event.value.IsArray() {
			continue
		}
		for i, group := range event.items {
			list, matcher := group.member("hooks"), group.text("matcher")
			if matcher == "*" {
				matcher = ""
			}
			for j, item := range list.children() {
				if agent := host.ParseHookLine(item.text("command")).Agent; agent != "" && list.value.IsArray() {
					found = append(found, handler{item, agent, event.key, matcher, [2]int{i, j}})
				}
			}
		}
	}
	return found
}
