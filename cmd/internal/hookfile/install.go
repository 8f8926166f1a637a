package hookfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// maxHandlers bounds the work, since the file is parsed again after each splice.
const maxHandlers = 100

// settings is a file's content while it is being changed.
type settings struct {
	*document
	dialect
	absent bool
}

func load(host string, content []byte) (*settings, error) {
	s := &settings{dialect: dialectOf(host)}
	if err := s.set(string(content), content == nil); err != nil {
		return nil, err
	}
	if len(s.handlers()) > maxHandlers {
		return nil, fmt.Errorf("it has more than %d of sidecar's hooks, the limit", maxHandlers)
	}
	return s, nil
}

func (s *settings) set(text string, absent bool) (err error) {
	s.document, err = parse(text, s.dialect.comments)
	s.absent = absent
	return err
}

func (s *settings) content() []byte {
	if s.absent {
		return nil
	}
	return append([]byte{}, s.text...)
}

// Install returns settings with a [Command] at each of a host's events. Nil content is
// an absent file. A hook that is there already keeps its place and its timeout.
func Install(host string, content []byte, command string) ([]byte, error) {
	s, err := load(host, content)
	for done := false; err == nil && !done; {
		done, err = s.installStep(command)
	}
	if err != nil {
		return nil, err
	}
	return s.content(), nil
}

// installStep makes one splice, or reports that none is needed.
func (s *settings) installStep(command string) (done bool, err error) {
	missing := slices.Clone(s.events)
	for _, h := range s.handlers() {
		i := slices.IndexFunc(missing, func(e event) bool { return e.name == h.event })
		if i < 0 || h.matcher != "" || h.text("type") != "command" {
			return false, s.drop(h) // it is a second one, or would miss calls
		}
		if field := h.member("command"); field.value.Str != command {
			return false, s.set(s.text[:field.end-len(field.value.Raw)]+quote(command)+s.text[field.end:], false)
		}
		missing = slices.Delete(missing, i, i+1)
	}
	if len(missing) == 0 {
		return true, nil
	}
	next, hooks := missing[0], s.top().member("hooks")
	switch list := hooks.member(next.name); {
	case s.absent:
		return false, s.set(fresh(s.events, command), false)
	case s.top() == nil:
		return false, s.set(s.insert(s.file, "", `{"hooks":`+table(missing, command)+`}`), false)
	case hooks == nil:
		return false, s.set(s.insert(s.top(), "hooks", table(missing, command)), false)
	case !hooks.value.IsObject():
		return false, fmt.Errorf(`"hooks" on line %d is not an object`, s.line(hooks.start))
	case list == nil:
		return false, s.set(s.insert(hooks, next.name, "["+next.group(command)+"]"), false)
	case !list.value.IsArray():
		return false, fmt.Errorf("%q on line %d is not a list", next.name, s.line(list.start))
	default:
		return false, s.set(s.insert(list, "", next.group(command)), false)
	}
}

// Uninstall returns settings without sidecar's hooks, or nil if [Install] made the file.
func Uninstall(host string, content []byte) ([]byte, error) {
	s, err := load(host, content)
	for err == nil {
		handlers := s.handlers()
		if len(handlers) == 0 {
			return s.content(), nil
		}
		err = s.drop(handlers[len(handlers)-1]) // the last first, so that a marked item is the last to go
	}
	return nil, err
}

// drop removes a hook, with its group unless the user's hooks share that.
func (s *settings) drop(h handler) error {
	if list := h.parent; len(list.items) == 1 {
		return s.set(s.remove(list.parent))
	}
	return s.set(s.remove(h.node))
}

// Snippet returns settings that hold nothing but a host's hooks, for the user to merge by hand.
func Snippet(host, command string) string { return fresh(dialectOf(host).events, command) }

func fresh(events []event, command string) string {
	return layout{"\n", "  "}.format("", `{"hooks":`+table(events, command)+`}`, "") + "\n"
}

func table(events []event, command string) string {
	members := make([]string, len(events))
	for i, e := range events {
		members[i] = quote(e.name) + ":[" + e.group(command) + "]"
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (e event) group(command string) string {
	matcher := ""
	if e.tools {
		matcher = `"matcher":"*",`
	}
	return fmt.Sprintf(`{%s"hooks":[{"type":"command","command":%s,"timeout":%d}]}`, matcher, quote(command), e.timeout)
}

func quote(text string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSpace(out.String())
}
