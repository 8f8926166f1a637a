package rule

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/memory/shell"
)

type source struct {
	Name, Text string
	Tier       Tier
}

type event struct{ Event, Command, ToolName string }

func (e event) action() Action {
	return Action{Tool: e.ToolName, Line: shell.Parse(e.Command, nil), Stop: e.Event == "stop"}
}

type place struct{ SHA, SessionKey string }

type sighting struct {
	place
	Kind  Kind
	Value string
}

func (s sighting) deed() Deed {
	return map[Kind]Deed{
		Command: {Line: shell.Parse(s.Value, nil)}, Edit: {File: s.Value}, Subagent: {Subagent: s.Value}, Gate: {Gate: s.Value},
	}[s.Kind]
}

type outcomeVector struct {
	Rule    string
	Tier    Tier
	Verdict Verdict
	Missing []string
}

type vectors struct {
	Parse []struct {
		ID     string
		Source source
		Expect struct {
			Rule  json.RawMessage
			Error string
		}
	}
	Trigger []struct {
		ID, On  string
		Context event
		Fires   bool
	}
	Decide []struct {
		ID, Moment   string
		Sources      []source
		Observations []sighting
		Trigger      event
		Context      struct {
			place
			Mode Mode
		}
		Expect struct {
			Decision Decision
			Outcomes []outcomeVector
			Errors   []Error
		}
	}
}

func readVectors(tb testing.TB) vectors {
	data, err := os.ReadFile("../../testdata/rules.json")
	require.NoError(tb, err)
	var v vectors
	require.NoError(tb, json.Unmarshal(data, &v))
	require.NotZero(tb, len(v.Parse)*len(v.Trigger)*len(v.Decide))
	return v
}

func TestParseVectors(t *testing.T) {
	for _, v := range readVectors(t).Parse {
		r, err := parseOne(v.Source.Name, v.Source.Tier, v.Source.Text)
		if v.Expect.Error != "" {
			var problem *Error
			require.ErrorAs(t, err, &problem, v.ID)
			assert.Equal(t, v.Expect.Error, problem.Code, v.ID)
			continue
		}
		require.NoError(t, err, v.ID)
		got, err := json.Marshal(r)
		require.NoError(t, err)
		assert.JSONEq(t, string(v.Expect.Rule), string(got), v.ID)
	}
}

func TestTriggerVectors(t *testing.T) {
	for _, v := range readVectors(t).Trigger {
		assert.Equal(t, v.Fires, len(oneRule(t, v.On, "gate(a)", Deny).Firing(v.Context.action())) == 1, v.ID)
	}
}

// recorded looks proofs up among what the set would have had stored.
func recorded(set Set, sightings []sighting, now place) Lookup {
	return func(p Proof, _ shell.Dir) Status {
		for _, s := range sightings {
			inWindow := p.Since == Head && now.SHA != "" && s.SHA == now.SHA || p.Since == Session && s.SessionKey == now.SessionKey
			for _, o := range set.Proved(s.deed()) {
				if inWindow && o.Kind == p.Kind && o.Value == p.Value {
					return Observed
				}
			}
		}
		return NeverObserved
	}
}

func TestDecideVectors(t *testing.T) {
	for _, v := range readVectors(t).Decide {
		files := map[Tier][]File{}
		for _, s := range v.Sources {
			files[s.Tier] = append(files[s.Tier], File{s.Name + ".md", s.Text})
		}
		set := Merge(files[Global], files[Project])
		j := Judge(set.Firing(v.Trigger.action()), recorded(set, v.Observations, v.Context.place), v.Context.Mode, true)

		decision := j.BeforeAction()
		if v.Moment == "stop" {
			decision = j.AtStop(false)
		}
		assert.Equal(t, v.Expect.Decision, decision, v.ID)
		outcomes := []outcomeVector{}
		for _, o := range j.Outcomes {
			got := outcomeVector{Rule: o.Rule.Name, Tier: o.Rule.Tier, Verdict: o.Verdict}
			for _, m := range o.Missing {
				got.Missing = append(got.Missing, m.Proof.String())
			}
			outcomes = append(outcomes, got)
		}
		assert.Equal(t, v.Expect.Outcomes, outcomes, v.ID)
		for i := range set.Errors {
			set.Errors[i].Message = ""
		}
		assert.Equal(t, v.Expect.Errors, set.Errors, v.ID)
	}
}
