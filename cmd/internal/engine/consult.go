package engine

import (
	"context"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/heartbeat"
	"sidecar/cmd/internal/hookwire"
	"sidecar/memory"
	"sidecar/watch"
)

// Consult tells the state of one call of a hook, and returns what the record knows that bears on it.
// It decides nothing, and opens no path that it is given but as a file of a root.
var Consult = Call[Consultation, Advice]{name: "consult", do: (*Engine).consult}

// Consultation is a hook's call, without any text of the agent's. Its paths are real.
type Consultation struct {
	Caller   history.Caller
	Event    hookwire.Event
	Project  string
	RuleDirs []string

	Writes    []string // that the tool plainly writes
	Trees     []string // those of them whose contents are written too
	Claims    []string // those of them that are surely the agent's work
	Shell     bool
	Edits     bool // it is a write tool or a patch
	GateBegin bool // the tool runs sidecar gate
}

// Advice is the answer to a [Consultation].
type Advice struct {
	Rules []RuleFolder // for each of RuleDirs

	Protected  []Protected           // before a tool
	Collisions []heartbeat.Collision // before a tool
	Changed    []string              // after a tool: alarms about pins that the session has not been told
	GateBegan  time.Time             // after a tool
}

// Protected is a path that is at least in part the owner's.
type Protected struct {
	Path       string
	Protection watch.Protection
}

func (e *Engine) consult(ctx context.Context, c Consultation) (advice Advice, err error) {
	var covered bool
	if err := e.view(func(s *history.Snapshot) error {
		if covered = c.Project == "" || watch.Covers(s, c.Project); c.Event == hookwire.BeforeTool && len(c.Writes) > 0 {
			advice.Protected = e.protected(s, c, !covered && e.Config.Discovers())
		}
		return nil
	}); err != nil {
		return advice, err
	}
	session := heartbeat.Of(e.State, c.Caller.Host, string(c.Caller.Session))
	first, err := session.Beat()
	if err != nil {
		return advice, err
	}
	// A checkout that the agent only passes through may be gone in a minute.
	if !covered && e.Config.Discovers() && (first || c.Edits || c.Event == hookwire.Start) {
		if err := e.reportProject(ctx, session, c); err != nil {
			return advice, err
		}
	}
	if advice.Rules, err = e.approvedRules(ctx, c.RuleDirs); err != nil {
		return advice, err
	}
	e.followTool(c)
	switch c.Event {
	case hookwire.BeforeTool:
		if advice.Collisions = session.Collisions(c.Claims); c.GateBegin {
			err = session.Update(func(m *heartbeat.Memory) { m.GateStarted = c.Caller.Called })
		}
	case hookwire.Start, hookwire.AfterTool:
		err = e.catchUp(ctx, session, c, &advice)
	case hookwire.End:
		err = session.End()
	}
	return advice, err
}

func (e *Engine) protected(s *history.Snapshot, c Consultation, awaitsRecording bool) (found []Protected) {
	policy, paths := watch.PolicyOf(s, e.State, e.Recorder), slices.Clone(c.Writes)
	for _, tree := range c.Trees {
		for _, record := range s.PinsBelow(tree) {
			paths = append(paths, string(record.Path))
		}
	}
	slices.Sort(paths)
	project := memory.Root{Dir: c.Project}
	for _, path := range slices.Compact(paths) {
		protection := policy.Protection(path)
		if rel, inside := project.Rel(path); awaitsRecording && inside && project.Pins(rel) {
			protection = max(protection, watch.PinnedByDefault)
		}
		if protection != watch.Unprotected {
			found = append(found, Protected{path, protection})
		}
	}
	return found
}

// reportProject has a project watched. With no daemon that takes until the next run, so a session asks only once.
func (e *Engine) reportProject(ctx context.Context, session heartbeat.Session, c Consultation) error {
	var isNews bool
	project := event.Text(c.Project)
	err := session.Update(func(m *heartbeat.Memory) { isNews, m.Project = m.Project != project, project })
	if err == nil && isNews {
		_, err = e.leave(ctx, []history.Note{{Project: project}})
	}
	return err
}

// followTool lets the recorder infer who makes the changes that it sees.
func (e *Engine) followTool(c Consultation) {
	switch {
	case e.Daemon == nil:
	case c.Event == hookwire.BeforeTool && (c.Shell || len(c.Writes) > 0):
		e.Recorder.ToolBegins(c.Caller, watch.ToolCall{Paths: c.Writes, Shell: c.Shell})
	case c.Event == hookwire.AfterTool, c.Event == hookwire.Stop, c.Event == hookwire.End:
		e.Recorder.ToolEnded(c.Caller)
	}
}

// catchUp notes what a session has written, and finds the pins that have changed since it last heard.
func (e *Engine) catchUp(ctx context.Context, session heartbeat.Session, c Consultation, advice *Advice) error {
	pins, err := watch.DifferingPins(ctx, e.reader, e.Config.Settings(), e.Recorder, c.Writes)
	if err != nil {
		return err
	}
	return session.Update(func(m *heartbeat.Memory) {
		for _, path := range c.Claims {
			m.Claim(path)
		}
		told := m.Told
		m.Told, advice.GateBegan = nil, m.GateStarted
		for _, p := range pins {
			var hash event.Digest
			if p.Now != nil {
				hash = p.Now.Ref.Hash
			}
			version := event.Sum([]byte(p.Name + hash.String())).String()
			if m.Told = append(m.Told, version); !slices.Contains(told, version) {
				advice.Changed = append(advice.Changed, pinFact(p.Standing(), p.Name))
			}
		}
	})
}
