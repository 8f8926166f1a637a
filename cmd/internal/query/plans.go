package query

import (
	"fmt"
	"slices"

	"sidecar/chain/history"
	"sidecar/watch/pins"
	"sidecar/watch/purge"
	"sidecar/watch/restore"
	"sidecar/watch/view"
)

// ProposeRequest is approve's arguments and flags.
type ProposeRequest struct {
	Names       []Arg
	At          When
	Also, Links bool
}

// Proposed is what could be approved.
type Proposed struct {
	Offers  []Offer
	Refusal string // why the configuration is waiting, and is not among them
}

// Offer is a proposal with what to show the owner.
type Offer struct {
	pins.Proposal
	Diff *FileDiff // for a pin
}

// Propose returns what approve would put to the owner.
func Propose(v view.View, request ProposeRequest) (proposed Proposed, err error) {
	wanted, args := pins.Request{Also: request.Also, Links: request.Links}, request.Names
	if request.Links {
		args, wanted.Imports = splitImports(v.Snapshot, args)
	}
	if wanted.Names, err = resolveThroughLinks(v.Snapshot, args, false); err != nil {
		return proposed, err
	}
	at, err := request.At.orImplied(v.Snapshot, args...)
	if err != nil {
		return proposed, err
	}
	if at.Given {
		seq, err := v.Resolve(at.Point)
		if err != nil {
			return proposed, err
		}
		wanted.At = &seq
	}
	proposals, err := pins.Propose(v, wanted)
	for _, proposal := range proposals {
		if err := checkConfig(v, proposal); err != nil {
			proposed.Refusal = proposal.Name + " cannot be approved until it is mended: " + err.Error()
			continue
		}
		offer := Offer{Proposal: proposal}
		if proposal.Pin != nil {
			offer.Diff = new(offeredDiff(v, *proposal.Pin))
		}
		proposed.Offers = append(proposed.Offers, offer)
	}
	return proposed, err
}

// splitImports sets apart the arguments that have no record, and lead to an import that is not watched.
func splitImports(s *history.Snapshot, args []Arg) (others []Arg, imports []string) {
	for _, arg := range args {
		var found []string
		if _, err := arg.resolve(s, false); err != nil {
			found = pins.ImportsAt(s, append([]string{s.RealPath(arg.Text)}, arg.Paths...))
		}
		imports = append(imports, found...)
		if found == nil {
			others = append(others, arg)
		}
	}
	return others, imports
}

func offeredDiff(v view.View, p pins.Pin) FileDiff {
	file, exists := v.File(p.Name)
	if p.Now != nil {
		file, exists = p.Now.File, true
	}
	if p.Record.Lapsed && p.Now != nil {
		p.Record = history.PinRecord{} // what the damaged record says is no ground to show less
	}
	c := comparer{v}
	return c.comparePin(p, c.side(file, exists))
}

// RestoreRequest is restore's arguments and flags.
type RestoreRequest struct {
	Names    []Arg
	At       When
	Incident int
	Undo     int64
	Revert   int64
}

func (r RestoreRequest) resolve(v view.View) (resolved restore.Request, err error) {
	at, err := r.At.orImplied(v.Snapshot, r.Names...)
	if err != nil {
		return resolved, err
	}
	resolved = restore.Request{Incident: r.Incident, Undo: r.Undo, Revert: r.Revert, AtGiven: at.Given}
	resolved.Names, err = resolveAll(v.Snapshot, r.Names, false)
	if err != nil {
		return resolved, err
	}
	resolved.At, err = at.resolve(v.Snapshot, 0)
	return resolved, err
}

// RestorePlan is a request, with its names and its point fixed, and what it comes to.
type RestorePlan struct {
	Request restore.Request
	restore.Plan
	Deleted []history.File     // with no steps: the latest few files that naming them would bring back
	Unseen  []history.Obstacle // likewise: what could not be checked, among the names
}

// IsDefault reports whether no flag said what to go back to.
func (p RestorePlan) IsDefault() bool {
	return !p.Request.AtGiven && p.Request.Incident == 0 && p.Request.Undo == 0 && p.Request.Revert == 0
}

// PlanRestore returns what a restore would do.
func PlanRestore(v view.View, request RestoreRequest) (plan RestorePlan, err error) {
	plan.Request, err = request.resolve(v)
	if err != nil {
		return plan, err
	}
	plan.Plan, err = restore.Make(v, plan.Request)
	if len(plan.Steps) == 0 && plan.IsDefault() {
		plan.Deleted = restore.LastDeleted(v, plan.Request.Names)
		plan.Unseen = unseen(v, plan.Request.Names)
	}
	return plan, err
}

func unseen(v view.View, names []string) []history.Obstacle {
	return slices.DeleteFunc(v.Obstacles(), func(o history.Obstacle) bool {
		overlaps := func(name string) bool {
			return history.Within(name, string(o.Name)) || history.Within(string(o.Name), name)
		}
		return o.Refused || len(names) > 0 && !slices.ContainsFunc(names, overlaps)
	})
}

// PurgeRequest is a name or, if it is given, a text.
type PurgeRequest struct {
	Name Arg
	Text []byte
}

// PurgePlan is a target, and what purging it comes to.
type PurgePlan struct {
	Target purge.Target
	purge.Plan
}

// PlanPurge returns what a purge would do.
func PlanPurge(v view.View, request PurgeRequest) (plan PurgePlan, err error) {
	plan.Target.Text = request.Text
	if request.Text == nil {
		plan.Target.Names, err = namesToPurge(v.Snapshot, request.Name)
	}
	if err == nil {
		plan.Plan = purge.Find(v, plan.Target)
	}
	return plan, err
}

// namesToPurge refuses a path that is of one point, whose owner would not expect all the other versions to go.
func namesToPurge(s *history.Snapshot, arg Arg) ([]string, error) {
	if at, _ := (When{}).orImplied(s, arg); at.Given {
		return nil, fmt.Errorf("%s is of one point in time, but purge destroys all of a file's versions; "+
			"give the file's name, or use --text for only those that hold a text", arg.Text)
	}
	return resolveThroughLinks(s, []Arg{arg}, false)
}
