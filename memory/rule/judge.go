package rule

import (
	"fmt"
	"slices"
	"strings"

	"sidecar/memory/shell"
)

// Verdict is what a rule asks for when a proof is missing.
type Verdict string

// The verdicts, strictest first.
const (
	Deny     Verdict = "deny"
	Ask      Verdict = "ask"
	FollowUp Verdict = "follow-up"
	Warn     Verdict = "warn"
)

// strictness is 0 for what is no verdict.
func (v Verdict) strictness() int {
	return 1 + slices.Index([]Verdict{Warn, FollowUp, Ask, Deny}, v)
}

// Mode says how closely the owner attends.
type Mode string

// Only in Paired is there somebody to ask.
const (
	Solo   Mode = "solo"
	Paired Mode = "paired"
	Focus  Mode = "focus"
)

// Status is what the record says of a proof.
type Status int

// Every status but Observed is a reason why a proof is missing.
const (
	NeverObserved Status = iota
	Observed
	OtherCommit
	OtherSession
	OutsideGit
	UnknownDir
	NewHead
)

func (s Status) String() string {
	switch s {
	case Observed:
		return "observed"
	case OtherCommit:
		return "observed only at another commit"
	case OtherSession:
		return "observed only in another session"
	case OutsideGit:
		return "there is no HEAD here, since the directory is outside git or has no commit"
	case UnknownDir:
		return "it is unclear where the command runs, and so which HEAD counts; name the directory plainly"
	case NewHead:
		return "this line moves HEAD first, and nothing has been observed there; take the steps one call at a time"
	}
	return "never observed"
}

// Lookup says whether a proof holds for an action in dir. It is not asked
// about HEAD in a directory that is unknown.
type Lookup func(proof Proof, dir shell.Dir) Status

// Missing is a proof that does not hold.
type Missing struct {
	Proof Proof
	Why   Status
}

// Outcome is a rule that fired and lacks proofs.
type Outcome struct {
	Rule    Rule
	Verdict Verdict // the rule's, or Deny where nobody can be asked
	Missing []Missing
}

// Text is what the agent is shown. It holds the rule's body verbatim.
func (o Outcome) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "The %s rule %q (on %s) lacks proof:", o.Rule.Tier, o.Rule.Name, o.Rule.On)
	for _, m := range o.Missing {
		fmt.Fprintf(&b, "\n- %s: %s", m.Proof, m.Why)
	}
	if o.Rule.Body != "" {
		b.WriteString("\n\n" + o.Rule.Body)
	}
	return b.String()
}

// Judgement is what the rules say of an action. It is zero if they have no objection.
type Judgement struct {
	Verdict  Verdict // of the strictest outcome, the earliest among equals
	Text     string  // of the same
	Outcomes []Outcome
}

// Judge checks the proofs of the rules that fired. A proof must hold in every
// directory in which its rule fired.
func Judge(fired []Fired, lookup Lookup, mode Mode, canAsk bool) Judgement {
	var j Judgement
	for _, f := range fired {
		o := Outcome{Rule: f.Rule, Verdict: f.Rule.Otherwise}
		for _, proof := range f.Rule.Require {
			if status := lookup.everywhere(proof, f); status != Observed {
				o.Missing = append(o.Missing, Missing{proof, status})
			}
		}
		if len(o.Missing) == 0 {
			continue
		}
		if o.Verdict == Ask && (mode != Paired || !canAsk) {
			o.Verdict = Deny
		}
		if o.Verdict.strictness() > j.Verdict.strictness() {
			j.Verdict, j.Text = o.Verdict, o.Text()
		}
		j.Outcomes = append(j.Outcomes, o)
	}
	return j
}

func (lookup Lookup) everywhere(proof Proof, f Fired) Status {
	if f.AtNewHead && proof.Since == Head {
		return NewHead
	}
	for _, dir := range f.Dirs {
		if dir.Unknown && proof.Since == Head {
			return UnknownDir
		}
		if status := lookup(proof, dir); status != Observed {
			return status
		}
	}
	return Observed
}

// Decision is a hook's answer. There is none that allows.
type Decision string

// A judgement's Text is shown with every decision, Abstain included.
const (
	Abstain  Decision = "abstain"
	Denies   Decision = "deny"
	Asks     Decision = "ask"
	Continue Decision = "continue" // the turn goes on
	Context  Decision = "context"  // the turn ends
)

// BeforeAction is the answer to a tool call.
func (j Judgement) BeforeAction() Decision {
	switch j.Verdict {
	case Deny:
		return Denies
	case Ask:
		return Asks
	}
	return Abstain
}

// AtStop is the answer to the end of a turn. A stop is never refused twice in a row.
func (j Judgement) AtStop(refusedBefore bool) Decision {
	switch {
	case j.Verdict == "":
		return Abstain
	case j.Verdict == Warn || refusedBefore:
		return Context
	}
	return Continue
}
