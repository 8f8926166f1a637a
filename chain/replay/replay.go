package replay

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"

	"sidecar/chain/event"
)

// Options says how to replay.
type Options struct {
	Store           Store // if nil, no ref is resolved and no turn is listed
	EphemeralBudget int
}

// Report is what a replay finds. Its lists are never nil.
type Report struct {
	OK               bool        `json:"ok"`
	Events           int         `json:"events"`
	Hosts            int         `json:"hosts"`
	Stable           bool        `json:"stable"`           // the reversed input has the same order
	CausesWellFormed bool        `json:"causesWellFormed"` // it informs, and has no part in OK
	Violations       []Violation `json:"violations"`
	Refs             Refs        `json:"refs"`
	Files            Files       `json:"files"`
	Given            Files       `json:"blocks"` // the whole blocks that agents were given
	Turns            []Turn      `json:"turns"`
	Torn             []Torn      `json:"torn"`
	Order            []string    `json:"order"`

	log   *Log
	order []int
	refs  *resolver
}

// Turn is one assembly of a model's input.
type Turn struct {
	ID              json.RawMessage `json:"turnId,omitempty"`
	Budget          json.RawMessage `json:"budget"`
	Used            json.RawMessage `json:"used"`
	Parts           json.RawMessage `json:"parts"`
	Reconstructable bool            `json:"reconstructable"` // none of its refs has drifted
}

// Replay orders and checks the events that were added.
func (l *Log) Replay(options Options) (*Report, error) {
	if err := cmp.Or(l.invalid, l.duplicate); err != nil {
		return nil, err
	}
	s := newSorter(l)
	order := s.linearize(l.input())
	if len(order) < len(l.nodes) {
		return nil, l.cycle(order)
	}
	r := &Report{
		Events: len(order), Hosts: len(l.hosts.texts), Stable: s.sameReversed(l.input(), order), CausesWellFormed: l.causesWellFormed(),
		Violations: append([]Violation{}, l.violations(order, options.EphemeralBudget)...),
		Refs:       Refs{Drifted: []Drift{}}, Files: Files{Drifted: []Drift{}}, Given: Files{Drifted: []Drift{}}, Turns: []Turn{},
		Torn: append([]Torn{}, l.torn...), Order: make([]string, len(order)),
		log: l, order: order, refs: &resolver{store: options.Store},
	}
	for i, n := range order {
		r.Order[i] = l.id(n)
	}
	if !s.sameShuffled(l.input(), order) {
		r.Violations = append(r.Violations, Violation{"I6", nil, "the same events, shuffled, come out in another order"})
	}
	if err := r.resolve(); err != nil {
		return nil, err
	}
	r.OK = r.Stable && len(r.Violations)+len(r.Drifts()) == 0
	return r, nil
}

// Drifts returns every ref that has drifted, of whichever sort.
func (r *Report) Drifts() []Drift {
	return slices.Concat(r.Refs.Drifted, r.Files.Drifted, r.Given.Drifted)
}

// Step is an event's envelope, for showing the order.
type Step struct {
	ID, Host string
	Seq      float64
	Type     event.Type
}

// Steps yields the events in order.
func (r *Report) Steps() iter.Seq[Step] {
	return func(yield func(Step) bool) {
		for _, n := range r.order {
			if !yield(Step{r.log.id(n), r.log.host(n), r.log.nodes[n].seq, r.log.typeOf(n)}) {
				return
			}
		}
	}
}
