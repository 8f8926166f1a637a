package query

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/exit"
	"sidecar/memory/discover"
	"sidecar/memory/host"
	"sidecar/watch/finding"
	"sidecar/watch/loading"
	"sidecar/watch/pins"
	"sidecar/watch/roots"
	"sidecar/watch/status"
	"sidecar/watch/view"
)

// Status is what status --json prints.
type Status struct {
	State   string     `json:"state"`
	Running bool       `json:"running"`
	Mount   event.Text `json:"mount"`
	Files   int        `json:"files"`
	Chain   ChainState `json:"chain"`
	Pins    struct {
		Count       int              `json:"count"`
		Fingerprint string           `json:"fingerprint"`
		Changed     List[event.Text] `json:"changed"`
		Added       List[event.Text] `json:"added"`
		Removed     List[event.Text] `json:"removed"`
	} `json:"pins"`
	Unchecked  List[Obstacle]   `json:"unchecked"`
	Refused    List[Obstacle]   `json:"refused"`
	Incidents  List[Incident]   `json:"incidents"`
	Unloaded   List[Unloaded]   `json:"unloaded"`
	Reflection List[Reflection] `json:"reflection"`

	Upstream    List[Upstream]          `json:"upstream"`
	Hints       List[Hint]              `json:"hints"`
	NearLimit   List[Unloaded]          `json:"near_limit"`
	SwitchedOff List[discover.Switch]   `json:"switched_off"`
	Moved       List[history.RootMoved] `json:"moved"`
	Gone        List[event.Text]        `json:"gone"` // discovered roots that have an alarm, and no folder any more
	Roots       List[RootState]         `json:"roots"`
	Projects    List[Project]           `json:"projects"`
	Unrecorded  int                     `json:"unrecorded"` // changes on disk that have no receipt yet
	Problems    List[event.Text]        `json:"problems"`   // other reasons for degraded
	Notices     List[event.Text]        `json:"notices"`    // these leave the state alone
	Shipping    *Shipping               `json:"shipping,omitempty"`
	Backup      *Backup                 `json:"backup,omitempty"`
	PID         int                     `json:"pid,omitempty"`
	Unanswered  bool                    `json:"-"` // a daemon is there, and does not speak

	Findings finding.List   `json:"-"` // from which the state and the lists are made
	Watched  []history.Root `json:"-"`
	Labels   roots.Labels   `json:"-"`
	Polling  string         `json:"-"` // why, if the daemon is
}

// Verdicts for a chain that was not verified.
const (
	NoChain        chain.Verdict = "none"
	UncheckedChain chain.Verdict = "unchecked"
)

// ChainState is the verdict on the log.
type ChainState struct {
	Verdict  chain.Verdict `json:"verdict"`
	Receipts int64         `json:"receipts"`
	Detail   string        `json:"detail,omitempty"`
}

// ChainOf sums a verification up.
func ChainOf(report chain.Report) ChainState {
	return ChainState{report.Verdict, report.Head.Size, report.Detail}
}

// Findings returns what the verdict alone gives to tell.
func (c ChainState) Findings() finding.List {
	switch c.Verdict {
	case chain.Intact:
		return nil
	case NoChain, UncheckedChain: // a report that has such a verdict says why in its own way
		return finding.List{{Kind: finding.Record, Severity: finding.Degraded}}
	}
	return finding.List{finding.OfRecord(c.Verdict, c.Detail)}
}

// Severity is that of the verdict alone.
func (c ChainState) Severity() finding.Severity { return c.Findings().Worst() }

// Upstream is a pin whose version came from there, and has not been read.
type Upstream struct {
	Name   event.Text `json:"name"`
	Commit string     `json:"commit"`
	Author event.Text `json:"author"`
}

// Obstacle is a name that was not checked, or was refused.
type Obstacle struct {
	Name   event.Text `json:"name"`
	Reason event.Text `json:"reason"`
	Path   event.Text `json:"path"` // of the name or, for an import, of what is imported
}

// Unloaded is a file, or a folder of memory, that an agent does not load whole or soon will not.
type Unloaded struct {
	Name   event.Text `json:"name"`
	Host   string     `json:"host"`
	Reason string     `json:"reason"`
	By     event.Text `json:"by,omitempty"`
	Line   int        `json:"line,omitempty"` // where the cause is
	host.Usage
}

func newUnloaded(f host.Finding) Unloaded {
	return Unloaded{event.Text(f.Name), f.Agent, f.Reason, event.Text(f.By), f.Line, f.Usage}
}

// Limits returns how each file that has a limit stands against it, the fullest first.
func Limits(v view.View) (all []Unloaded) {
	for _, found := range loading.ReadEveryLimit(v, pins.Read(v)).Findings {
		if found.Reason == host.OverLimit {
			all = append(all, newUnloaded(found.Finding))
		}
	}
	slices.SortStableFunc(all, func(a, b Unloaded) int { return cmp.Compare(b.Size*a.Limit, a.Size*b.Limit) })
	return all
}

// Incident is an open loss.
type Incident struct {
	ID      *int                 `json:"id"` // null until it is recorded
	Kind    finding.Kind         `json:"kind"`
	Root    event.Text           `json:"root"`
	Names   List[event.Text]     `json:"names"`
	Deleted int                  `json:"deleted"`        // of those files
	Lines   int                  `json:"lines"`          // lost from all of them
	Rows    int                  `json:"rows,omitempty"` // from the databases among them
	Since   time.Time            `json:"since"`
	Until   time.Time            `json:"until"`
	Writers List[history.Writer] `json:"writers"`
}

// NewIncident sums a loss up.
func NewIncident(f finding.Finding) Incident {
	loss := f.Loss
	incident := Incident{
		Kind: f.Kind, Root: loss.Root, Names: f.Names, Deleted: loss.Deleted(), Lines: loss.Lines(), Rows: loss.Rows(),
		Since: loss.Since, Until: loss.Until, Writers: f.Writers,
	}
	if loss.Incident != 0 {
		incident.ID = &loss.Incident
	}
	return incident
}

// Project ties a root to Claude Code's memory of it.
type Project struct {
	Name    event.Text `json:"name"`
	Memory  event.Text `json:"memory"`
	MovedTo event.Text `json:"moved_to,omitempty"`
}

// RootState is a watched root.
type RootState struct {
	Name  event.Text `json:"name"`
	Path  event.Text `json:"path"`
	Files int        `json:"files"`
	Kind  string     `json:"kind,omitempty"` // a project, or which agent's home

	// The patterns that apply in it, whichever root they were given to.
	Pin     []event.Text `json:"pin,omitempty"`
	Exclude []event.Text `json:"exclude,omitempty"`
}

func newRootState(root status.Root) RootState {
	state := RootState{Name: root.Name, Path: root.Path, Files: root.Files, Kind: root.Kind}
	for _, patterns := range []*history.Patterns{&root.Given, root.Configured, &root.Inherited} {
		if patterns != nil && root.Name != history.OwnRoot {
			state.Pin, state.Exclude = append(state.Pin, patterns.Pin...), append(state.Exclude, patterns.Exclude...)
		}
	}
	return state
}

// NewStatus begins a report with the verdict on the log.
func NewStatus(verdict ChainState) Status {
	r := Status{Chain: verdict}
	r.Add(verdict.Findings()...)
	return r
}

// FailedStatus is the report of a status that could not be taken.
func FailedStatus(err error) Status {
	r := NewStatus(ChainState{Verdict: UncheckedChain})
	r.Add(finding.OfProblem(err.Error()))
	return r
}

// ExitCode is that of the worst finding.
func (r Status) ExitCode() int { return exit.For(r.Findings.Worst()) }

// DifferingPins counts the files whose pins are not as approved.
func (r Status) DifferingPins() int { return len(r.Findings.Of(finding.Pin).Names()) }

// Add takes findings into the report, and its state.
func (r *Status) Add(findings ...finding.Finding) {
	for _, f := range findings {
		r.file(f)
	}
	r.Findings = append(r.Findings, findings...)
	r.State = r.Findings.Worst().State()
}

// file puts a finding in its list. A kind that has none of its own is a problem or a notice.
func (r *Status) file(f finding.Finding) {
	switch f.Kind {
	case finding.Record, finding.Reflection: // Chain and Reflection have them
	case finding.Loss:
		r.Incidents = append(r.Incidents, NewIncident(f))
	case finding.Pin:
		list := map[history.Standing]*List[event.Text]{history.Changed: &r.Pins.Changed, history.Added: &r.Pins.Added, history.Removed: &r.Pins.Removed}[f.Standing]
		*list = append(*list, f.Names...)
	case finding.Upstream:
		r.Upstream = append(r.Upstream, Upstream{f.Names[0], f.Origin.Commit, f.Origin.Author})
	case finding.Hint:
		r.Hints = append(r.Hints, NewHint(f))
	case finding.Moved:
		r.Moved = append(r.Moved, history.RootMoved{Name: f.Names[0], From: f.Path, To: f.Now})
	case finding.Gone:
		r.Gone = append(r.Gone, f.Names...)
	case finding.Unchecked:
		r.Unchecked = append(r.Unchecked, Obstacle{f.Names[0], event.Text(f.Reason), f.Path})
	case finding.Refused:
		r.Refused = append(r.Refused, Obstacle{f.Names[0], event.Text(f.Reason), f.Path})
	default:
		if f.Severity == finding.Notice {
			r.Notices = append(r.Notices, event.Text(f.Text))
		} else {
			r.Problems = append(r.Problems, event.Text(f.Text))
		}
	}
}

// AddSurvey takes in what is known of the files.
func (r *Status) AddSurvey(survey status.Survey) {
	r.Add(survey.Findings...)
	r.Pins.Count, r.Pins.Fingerprint = survey.Pins.Count(), survey.Fingerprint
	r.Unrecorded = survey.Unrecorded
	for _, session := range survey.Sessions {
		r.Reflection = append(r.Reflection, NewReflection(session))
	}
	for _, root := range survey.Roots {
		r.Watched = append(r.Watched, root.Root)
		r.Files += root.Files
		if root.Name != history.OwnRoot && !root.Discovered || root.Files > 0 {
			r.Roots = append(r.Roots, newRootState(root))
		}
	}
	r.Labels = survey.Labels
	for _, m := range survey.Memories {
		r.Projects = append(r.Projects, Project{event.Text(m.Project), event.Text(m.Memory()), event.Text(m.MovedTo)})
	}
	r.SwitchedOff = survey.Loading.Switches
	for _, found := range survey.Loading.Findings {
		list := &r.Unloaded
		if found.IsNear() {
			list = &r.NearLimit
		}
		*list = append(*list, newUnloaded(found.Finding))
	}
}

// LeavesOut reports whether there is a record, and it lacks an agent's home that has something to keep.
func (r Status) LeavesOut(home host.Home) bool {
	resolved, _ := filepath.EvalSymlinks(home.Dir)
	return r.Chain.Receipts > 0 && len(r.Watched) > 0 && len(host.Keeps(home.Kind)) > 0 && !slices.ContainsFunc(r.Watched, func(root history.Root) bool {
		return root.RealPath("") == resolved && root.Kind != "" || len(root.Only) == 0 && history.Within(resolved, root.RealPath(""))
	})
}
