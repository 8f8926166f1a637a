package events

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// An agent need not say that a call has failed, so one is given up after a while.
const (
	callLife      = 10 * time.Minute
	endedCallLife = time.Minute
)

// mostCalls bounds the calls under way, and those that have ended. Past it, a writer goes unnamed.
const mostCalls = 256

// ToolCall is an agent's use of a tool that may write.
type ToolCall struct {
	Paths []string // real paths that it plainly writes, with all below them
	Shell bool     // it may write anywhere else too
}

// calls are the agents' tool calls, from which a writer is inferred where the kernel names none.
type calls struct {
	mu        sync.Mutex
	bySession map[history.Scope]*call
	ended     []*call
}

type call struct {
	ToolCall
	session history.Scope
	expires time.Time
	pending history.Names // once it has ended: what had changed by then, and had no receipt yet
	asked   history.Names // the changes whose writer has been looked for
}

func sessionOf(caller history.Caller) history.Scope {
	return history.Scope{Host: caller.Host, Session: string(caller.Session)}
}

// ToolBegins notes that a session is about to use a tool.
func (w *Listener) ToolBegins(caller history.Caller, tool ToolCall) {
	c, now := &w.calls, time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.bySession, func(_ history.Scope, old *call) bool { return now.After(old.expires) })
	if c.bySession == nil {
		c.bySession = map[history.Scope]*call{}
	}
	delete(c.bySession, sessionOf(caller))
	if len(c.bySession) < mostCalls {
		c.bySession[sessionOf(caller)] = &call{asked: history.Names{}, ToolCall: tool, session: sessionOf(caller), expires: now.Add(callLife)}
	}
}

// ToolEnded notes that a session's tool has returned, or will not run.
func (w *Listener) ToolEnded(caller history.Caller) {
	pending := history.NamesOf(w.Pending()...)
	c, now := &w.calls, time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = slices.DeleteFunc(c.ended, func(old *call) bool { return now.After(old.expires) })
	over := c.bySession[sessionOf(caller)]
	if over != nil { // a change that is only being committed has its writer, and the next is someone else's
		maps.DeleteFunc(pending, func(name string, _ bool) bool { return over.asked[name] && !w.queue.isWaiting(name) })
	}
	if over != nil && len(pending) > 0 && len(c.ended) < mostCalls {
		over.pending, over.expires = pending, now.Add(endedCallLife)
		c.ended = append(c.ended, over)
	}
	delete(c.bySession, sessionOf(caller))
}

// IsNamedByTool reports whether a call that writes a real path is under way.
func (w *Listener) IsNamedByTool(realPath string) bool {
	if w == nil {
		return false
	}
	w.calls.mu.Lock()
	defer w.calls.mu.Unlock()
	for _, one := range w.calls.bySession {
		if time.Now().Before(one.expires) && slices.Contains(one.Paths, realPath) {
			return true
		}
	}
	return false
}

// Pending returns what has changed by now and may have no receipt yet, as far as notifications tell.
func (w *Listener) Pending() []string {
	w.Drain()
	return w.queue.Pending()
}

// suspects returns the sessions whose calls account for a change.
// A call that names the path outweighs any shell that merely ran meanwhile.
func (c *calls) suspects(name, realPath string) (_ []history.Scope, isNamed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var named, running []history.Scope
	now := time.Now()
	for _, one := range slices.AppendSeq(slices.Clone(c.ended), maps.Values(c.bySession)) {
		switch {
		case now.After(one.expires) || one.pending != nil && !one.pending.Covers(name):
		case slices.ContainsFunc(one.Paths, func(path string) bool { return history.Within(realPath, path) }):
			named = append(named, one.session)
		case one.Shell:
			running = append(running, one.session)
		}
		delete(one.pending, name)
		one.asked[name] = true
	}
	if len(named) == 0 {
		return running, false
	}
	return named, true
}

// infer returns the writer that some suspects come to: nil unless they are of one agent, and with no session unless they are of one.
func infer(suspects []history.Scope) *history.Writer {
	if len(suspects) == 0 || slices.ContainsFunc(suspects, func(s history.Scope) bool { return s.Host != suspects[0].Host }) {
		return nil
	}
	if len(slices.Compact(suspects)) > 1 {
		return history.InferredWriter(suspects[0].Host, "")
	}
	return history.InferredWriter(suspects[0].Host, event.Text(suspects[0].Session))
}

// Writer returns who changed a file, for a scan that started at some time, or nil if that is not known.
func (w *Listener) Writer(name, realPath string, started time.Time) *history.Writer {
	if w == nil {
		return nil
	}
	seen := w.writers.take(realPath, started)
	suspects, isNamed := w.calls.suspects(name, realPath)
	if seen == nil || seen.Program == "" {
		return cmp.Or(infer(suspects), seen)
	}
	named := *seen
	if seen.Agent != "" || !isNamed { // or else it may be an agent's under a name that is not known
		suspects = slices.DeleteFunc(suspects, func(s history.Scope) bool { return s.Host != seen.Agent })
	}
	if inferred := infer(suspects); inferred != nil {
		named.Agent, named.Session = inferred.Agent, inferred.Session
	}
	return &named
}
