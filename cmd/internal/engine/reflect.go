package engine

import (
	"cmp"
	"context"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/rime"
	"sidecar/watch"
)

// The calls about response-rime sessions.
var (
	// ReflectStatus verifies every session's index, cycles and status, and starts nothing.
	ReflectStatus = Call[bool, []Reflection]{name: "report on reflection", do: (*Engine).reflectStatus}
	// ResetSession sets a held session's files aside, and starts its chain again.
	ResetSession = Call[string, SessionReset]{name: "recover a session", writes: true, do: (*Engine).resetSession}
)

// Reflection is one entry of status's reflection list.
type Reflection struct {
	Session       event.Text `json:"session"`
	State         string     `json:"state"`
	Reason        event.Text `json:"reason,omitempty"` // why it is held
	Levels        int        `json:"levels"`
	Window        int        `json:"window"`
	Forward       string     `json:"forward"`
	Backward      string     `json:"backward"`
	SelfReduction string     `json:"self_reduction"`
	Commitments   string     `json:"commitments"`
	Cycles        int        `json:"cycles"`
	Source        event.Text `json:"source,omitempty"`  // empty for a copy of the files
	Restore       event.Text `json:"restore,omitempty"` // a center to put back before recovering

	Requested    int64  `json:"requested_duration_seconds"`
	Elapsed      int64  `json:"elapsed_monotonic_seconds"`
	Clock        string `json:"clock_basis"`
	Completion   string `json:"completion_reason"`
	LiveInferred int    `json:"runtime_live_inferred"` // always 0: no state claims that a process lives
}

// NewReflection sums a session up.
func NewReflection(s watch.Session) Reflection {
	run, c := s.Now.Run, s.Now.Cycle
	return Reflection{
		Session: s.Name, State: run.State, Reason: run.Reason, Levels: max(c.Levels, 0), Window: max(c.Window, 0),
		Forward: c.Forward, Backward: c.Backward, SelfReduction: c.SelfReduction, Commitments: cmp.Or(c.Commitments, "unverified"),
		Cycles: max(c.Number, 0), Source: s.Source, Restore: event.Text(s.Restore),
		Requested: run.Requested, Elapsed: run.Elapsed, Clock: run.Clock, Completion: run.Completion,
	}
}

// IsHeld reports whether the session has failed closed.
func (r Reflection) IsHeld() bool { return r.State == history.Held }

func (e *Engine) reflectStatus(ctx context.Context, _ bool) (all []Reflection, err error) {
	if report, err := e.VerifyChain(false); err != nil || report.Err() != nil {
		return nil, cmp.Or(err, report.Err())
	}
	survey, err := e.look(ctx, watch.SurveyOptions{Judge: true, EveryCycle: true})
	for _, s := range survey.Sessions {
		all = append(all, NewReflection(s))
	}
	return all, err
}

// SessionReset is what recover --session --json prints.
type SessionReset struct {
	Evidence event.Text  `json:"evidence"`
	Session  *Reflection `json:"session"` // null if no new chain started
	WhyNot   event.Text  `json:"why_not,omitempty"`
}

func (e *Engine) resetSession(ctx context.Context, name string) (SessionReset, error) {
	evidence, now, err := e.Recorder.ResetSession(ctx, name, Owner())
	result := SessionReset{Evidence: event.Text(evidence)}
	switch {
	case now.Now.Run.State != "":
		result.Session = new(NewReflection(now))
	case now.Name == "":
		result.WhyNot = "the session's " + rime.IndexName + " is gone"
	default:
		result.WhyNot = "the session cannot be read; one starts when it can"
	}
	return result, err
}
