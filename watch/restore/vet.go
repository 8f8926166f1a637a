package restore

import (
	"cmp"
	"fmt"
	"slices"

	"sidecar/chain/history"
	"sidecar/watch/view"
)

// vet refuses the steps whose target cannot be seen, since what they replace could not
// be recorded, and those for a database that is in use.
func vet(v view.View, steps []Step) []Step {
	obstacles := map[string]history.Reason{}
	for _, obstacle := range v.Obstacles() {
		if obstacle.Reason != history.RootMissing {
			obstacles[string(obstacle.Name)] = obstacle.Reason
		}
	}
	refusal := func(name string) string {
		root, rel := v.Layout.Find(name)
		if root == nil || !root.Files.Reaches(rel) || !root.Files.Selects(rel, true) {
			return "it is no longer watched"
		}
		for above := name; above != ""; above = history.Parent(above) {
			if why, blocked := obstacles[above]; blocked {
				return fmt.Sprintf("%s cannot be checked: %s", above, why)
			}
			if file, exists := v.File(above); exists && above != name && file.IsLink() {
				return above + " is a link now, and nothing is written through a link"
			} else if exists && above != name {
				return above + " is a file now, where a folder is needed"
			}
		}
		return ""
	}
	for i := range steps {
		step := &steps[i]
		step.Refusal = cmp.Or(step.Refusal, refusal(step.Name))
		if step.Refusal == "" {
			vetDatabase(v, step)
		}
	}
	return steps
}

const changedMeanwhile = "it changed while the restore was being confirmed"

// Confirm returns the steps that the owner was shown, and refuses those that a new plan no longer has.
func Confirm(shown, planned []Step) []Step {
	steps := slices.Clone(shown)
	byName := func(s Step, name string) int { return cmp.Compare(s.Name, name) }
	for i, step := range steps {
		j, ok := slices.BinarySearchFunc(planned, step.Name, byName)
		_, needWasShown := slices.BinarySearchFunc(shown, step.Needs, byName)
		_, needIsPlanned := slices.BinarySearchFunc(planned, step.Needs, byName)
		switch {
		case step.Refusal != "":
		case needIsPlanned && !needWasShown:
			steps[i].Refusal = changedMeanwhile
		case ok && (planned[j].Refusal != "" || planned[j].same(step)):
			steps[i] = planned[j]
		default:
			steps[i].Refusal = changedMeanwhile
		}
	}
	return steps
}

// RefuseOutdated refuses the steps whose file has been recorded anew since they were planned.
func RefuseOutdated(v view.View, steps []Step) []Step {
	steps = slices.Clone(steps)
	for i, step := range steps {
		now, exists := v.File(step.Name)
		isAsPlanned := exists == (step.Now != nil) && (!exists || now.SameContent(*step.Now))
		if step.Refusal == "" && !isAsPlanned {
			steps[i].Refusal = changedMeanwhile
		}
	}
	return steps
}
