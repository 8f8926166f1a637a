package hookfile

import (
	"fmt"
	"slices"
	"strings"

	"sidecar/memory/host"
	"sidecar/memory/host/wire"
)

// maxHandlers bounds the work, since the file is parsed again after each splice.
const maxHandlers = 100

// settings is a file's content while it is being changed.
type settings struct {
	*document
	agent  *host.Agent
	absent bool
}

func load(agent string, content []byte) (*settings, error) {
	s := &settings{agent: host.Find(agent)}
	if err := s.set(string(content), content == nil); err != nil {
		return nil, err
	}
	if len(s.handlers()) > maxHandlers {
		return nil, fmt.Errorf("it has more than %d of sidecar's hooks, the limit", maxHandlers)
	}
	return s, nil
}

func (s *settings) set(text string, absent bool) (err error) {
	in := strictJSON
	if s.agent.Hooks.Comments {
		in = withComments
	}
	s.document, err = parse(text, in)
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
func Install(agent string, content []byte, command string) ([]byte, error) {
	s, err := load(agent, content)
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
	missing := slices.Clone(s.agent.Wire.Events)
	for _, h := range s.handlers() {
		i := slices.IndexFunc(missing, func(e wire.Hook) bool { return e.Name == h.event })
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
	switch list := hooks.member(next.Name); {
	case s.absent:
		return false, s.set(fresh(s.agent.Wire.Events, command), false)
	case s.top() == nil:
		return false, s.set(s.insert(s.file, "", `{"hooks":`+table(missing, command)+`}`), false)
	case hooks == nil:
		return false, s.set(s.insert(s.top(), "hooks", table(missing, command)), false)
	case !hooks.value.IsObject():
		return false, fmt.Errorf(`"hooks" on line %d is not an object`, s.line(hooks.start))
	case list == nil:
		return false, s.set(s.insert(hooks, next.Name, "["+group(next, command)+"]"), false)
	case !list.value.IsArray():
		return false, fmt.Errorf("%q on line %d is not a list", next.Name, s.line(list.start))
	default:
		return false, s.set(s.insert(list, "", group(next, command)), false)
	}
}

// Uninstall returns settings without sidecar's hooks, or nil if [Install] made the file.
func Uninstall(agent string, content []byte) ([]byte, error) {
	s, err := load(agent, content)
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
func Snippet(agent, command string) string { return fresh(host.Find(agent).Wire.Events, command) }

// fresh returns a whole new file.
func fresh(events []wire.Hook, command string) string {
	return layout{"\n", "  "}.format("", `{"hooks":`+table(events, command)+`}`, "") + "\n"
}

// table returns the value of the key "hooks".
func table(events []wire.Hook, command string) string {
	members := make([]string, len(events))
	for i, e := range events {
		members[i] = quote(e.Name) + ":[" + group(e, command) + "]"
	}
	return "{" + strings.Join(members, ",") + "}"
}

// group returns the entry in an event's list that runs a command.
func group(e wire.Hook, command string) string {
	matcher := ""
	if e.Event == wire.BeforeTool || e.Event == wire.AfterTool {
		matcher = `"matcher":"*",`
	}
	return fmt.Sprintf(`{%s"hooks":[{"type":"command","command":%s,"timeout":%d}]}`, matcher, quote(command), e.Timeout)
}

func quote(text string) string { return strings.TrimSpace(string(wire.Marshal(&text))) }
