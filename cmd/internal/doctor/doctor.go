// Package doctor checks the machine and the agents for what keeps sidecar from
// doing all of its job. It changes nothing.
package doctor

import (
	"fmt"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/account"
	"sidecar/watch/finding"
)

// State is how a check came out.
type State string

// The states, from best to worst.
const (
	OK      State = "ok"
	Warning State = "warning" // sidecar records, but does without something
	Fault   State = "fault"   // recording, or something that the owner has set up, does not work
)

// Finding is the result of one check.
type Finding struct {
	Check      string     `json:"check"`
	Host       string     `json:"host,omitempty"`
	State      State      `json:"state"`
	Detail     event.Text `json:"detail"`
	Remedy     event.Text `json:"remedy,omitempty"` // there is one unless the state is ok
	LastCalled string     `json:"last_called,omitempty"`
}

// Report is what doctor --json prints.
type Report struct {
	State  State     `json:"state"` // the worst of the checks'
	Checks []Finding `json:"checks"`
}

// Count returns how many checks came out in a state.
func (r Report) Count(state State) (n int) {
	for _, f := range r.Checks {
		if f.State == state {
			n++
		}
	}
	return n
}

// Setup is the sidecar that is examined.
type Setup struct {
	StateDir  string
	System    bool // the state is a system service's
	Guest     bool // and this user is not root
	Config    config.Config
	ConfigErr error
	Status    query.Status
	LastCalls map[string]time.Time // of each agent's hooks
	NoDesktop error                // why no notice could be shown now
	ui.Invocation
}

// Examine makes every check.
func (s Setup) Examine() Report {
	hooks := s.hooks()
	r := Report{State: OK, Checks: slices.Concat(
		[]Finding{s.configuration(), s.record(), s.disk(), s.copy()},
		s.mounting(),
		[]Finding{confinement(), s.watches(), s.attribution()},
		s.hosts(), s.switches(), hooks,
		[]Finding{s.telling(hooks)},
	)}
	for _, state := range []State{Warning, Fault} {
		if r.Count(state) > 0 {
			r.State = state
		}
	}
	return r
}

// check names a kind of finding.
type check string

func (c check) ok(format string, args ...any) Finding {
	return Finding{Check: string(c), State: OK, Detail: event.Text(fmt.Sprintf(format, args...))}
}

func (c check) found(state State, detail, remedy string) Finding {
	return Finding{Check: string(c), State: state, Detail: event.Text(detail), Remedy: event.Text(remedy)}
}

func (f Finding) about(agent string) Finding {
	f.Host = agent
	return f
}

func (s Setup) configuration() Finding {
	const c check = "config"
	switch {
	case s.ConfigErr != nil:
		return c.found(Fault, s.ConfigErr.Error(), "mend the file; run does not start until then")
	case s.Config.Exists && account.Closed(s.Config.Path):
		return c.found(Fault, account.Served().Name+" cannot read "+s.Config.Path+", so their hooks use the last approved one", "make it readable")
	case s.Config.Exists:
		return c.ok("%s", s.Config.Path)
	}
	return c.ok("the defaults; there is no %s", s.Config.Path)
}

func (s Setup) record() Finding {
	const c check = "record"
	r := s.Status
	stopped, damage := r.Findings.Of(finding.Stopped), r.Findings.Of(finding.Damage)
	switch {
	case r.Chain.Severity() == finding.Broken:
		return c.found(Fault, fmt.Sprintf("it fails verification (%s): %s", r.Chain.Verdict, r.Chain.Detail), s.Command("recover"))
	case r.Chain.Verdict == query.UncheckedChain && s.Guest:
		return c.found(Fault, string(r.Problems[0]), "sudo "+s.Command("status"))
	case r.Chain.Verdict == query.UncheckedChain:
		return c.found(Fault, string(r.Problems[0]), "mend that, or name another folder with --state")
	case r.Unanswered:
		return c.found(Fault, "a sidecar is running, and does not answer", "stop it, then: "+s.Command("run"))
	case len(stopped) > 0:
		return c.found(Fault, "recording has stopped: "+string(stopped[0].Reason), "mend that, and it resumes by itself")
	case len(damage) > 0:
		return c.found(Fault, string(damage[0].Reason), s.Command("sync", "--deep")+", and for what that cannot mend: "+s.Command("recover"))
	case r.Chain.Verdict == query.NoChain:
		return c.found(Warning, "nothing has been recorded yet", s.Command("run"))
	case r.PID == 0:
		return c.found(Warning, ui.Count(r.Chain.Receipts, "receipt")+", but nothing is watching", s.Command("run"))
	default:
		return c.ok("%s, and pid %d is running", ui.Count(r.Chain.Receipts, "receipt"), r.PID)
	}
}
