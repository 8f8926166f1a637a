// Package finding is what sidecar has to tell. Whether something is an alarm, how grave
// it is and what to do about it are decided here, once. Status, its exit code and its
// JSON, the log, notify, sweep, doctor and the hooks only render that.
//
// Each kind has one constructor, in kinds.go. Its words are plain text, for the printer to escape.
package finding

import (
	"cmp"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// Severity is how grave a finding is.
type Severity int

// The severities, mildest first.
const (
	Notice    Severity = iota // it leaves the state alone
	Degraded                  // something is not checked, or could not be brought back
	Attention                 // the owner must decide something
	Broken                    // the record fails verification
)

// State returns the name that a state has if this is its worst severity.
func (s Severity) State() string { return [...]string{"ok", "degraded", "attention", "broken"}[s] }

// Finding is one thing to tell.
type Finding struct {
	Kind     Kind
	Severity Severity
	Names    []event.Text // what it is about
	Omitted  int          // further names, for which a receipt had no room
	Evidence
	Words
	Remedies []Remedy
}

// Evidence is what a finding rests on, as far as its kind has such a thing.
type Evidence struct {
	Writers  []history.Writer
	Loss     history.Loss
	Standing history.Standing // of a pin
	Origin   history.Origin
	Reason   history.Reason
	Path     event.Text // a real path: of the name, of what it imports, or where it led
	Now      event.Text // where it leads now

	Hint      history.Hint
	Extension event.Digest // of a hint about an agent's settings
}

// Words are a finding as each of its readers gets it.
type Words struct {
	Headline string // sums a status up, if this is its worst finding
	Label    string // of its row in status
	Text     string // of that row
	Detail   string // a second row
	Message  string // for the log and for notify, which show its name beside it
	Fact     string // for an agent, which may take a command for an attack
}

// Remedy is a sidecar command that deals with a finding.
type Remedy struct {
	Purpose Purpose
	Args    []string
	Name    event.Text // its operand, if it has one
	ForAll  bool       // without the operand it deals with all such findings
}

// Purpose is what a remedy is for.
type Purpose string

// The purposes.
const (
	ToLook   Purpose = "to look"
	ToRead   Purpose = "to read"
	ToUndo   Purpose = "to undo"
	ToAccept Purpose = "to accept"
	ToAllow  Purpose = "to allow"
	ToRecord Purpose = "to record"
	ToBring  Purpose = "to bring"
	ToDrop   Purpose = "to drop"
	ToMend   Purpose = "to mend"
	ToGoOn   Purpose = "to go on"
	OnceOut  Purpose = "once out"
	AndThen  Purpose = "and then"
	IfMeant  Purpose = "if meant"
	IfMoved  Purpose = "if moved"
)

// List is some findings.
type List []Finding

// Worst returns the gravest severity.
func (list List) Worst() (worst Severity) {
	for _, f := range list {
		worst = max(worst, f.Severity)
	}
	return worst
}

// Of returns those of some kinds.
func (list List) Of(kinds ...Kind) List {
	return slices.DeleteFunc(slices.Clone(list), func(f Finding) bool { return !slices.Contains(kinds, f.Kind) })
}

// Names returns each name once, in order.
func (list List) Names() (names []event.Text) {
	for _, f := range list {
		names = append(names, f.Names...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ByKind groups the findings, the gravest first.
func (list List) ByKind() (groups []List) {
	place := map[Kind]int{}
	for _, f := range list {
		if _, known := place[f.Kind]; !known {
			place[f.Kind] = len(groups)
			groups = append(groups, nil)
		}
		groups[place[f.Kind]] = append(groups[place[f.Kind]], f)
	}
	slices.SortStableFunc(groups, func(a, b List) int { return cmp.Compare(b.Worst(), a.Worst()) })
	return groups
}

// Remedies returns the first remedy for each purpose, widened to all the findings where it can be.
func (list List) Remedies() (remedies []Remedy) {
	for _, f := range list {
		for _, remedy := range f.Remedies {
			i := slices.IndexFunc(remedies, func(r Remedy) bool { return r.Purpose == remedy.Purpose })
			if i < 0 {
				remedies = append(remedies, remedy)
			} else if remedies[i].ForAll && remedies[i].Name != remedy.Name {
				remedies[i].Name = ""
			}
		}
	}
	return remedies
}

// Facts returns what an agent is told.
func (list List) Facts() (facts []string) {
	for _, f := range list {
		if f.Fact != "" {
			facts = append(facts, f.Fact)
		}
	}
	return facts
}
