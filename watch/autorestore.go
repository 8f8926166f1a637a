package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/restore"
)

const (
	autoRestoreTries  = 3
	autoRestorePeriod = 10 * time.Minute
)

// restorePins puts back the pins of the roots that ask for it, until something has undone that too often.
func (r *Recorder) restorePins(ctx context.Context, writers map[string]*history.Writer) error {
	wanted := func(root *root) bool { return root.RestorePins }
	for r.options.RestorePins && slices.ContainsFunc(r.layout.Load().roots, wanted) {
		var abandoned []history.Record
		started := history.RestoreStarted{Actor: history.Actor{Kind: "rule", ID: "on_pin_change"}}
		steps, err := history.Ask(&r.store.Reader, r.planAutoRestore)
		if err != nil || len(steps) == 0 {
			return err
		}
		steps = steps[:min(len(steps), 32)] // their names must fit in a receipt
		for _, step := range steps {
			started.Auto = append(started.Auto, event.Text(step.Name))
		}
		done, err := r.carryOut(ctx, steps, started)
		for _, step := range done.Steps {
			if step.Refusal != "" {
				abandoned = append(abandoned, history.RestoreAbandoned{Name: event.Text(step.Name), Reason: event.Text(step.Refusal), Writer: writers[step.Name]})
			}
		}
		if err != nil {
			return err
		}
		if err := r.commit(abandoned...); err != nil {
			return err
		}
	}
	return nil
}

func (r *Recorder) planAutoRestore(s *history.Snapshot) []restore.Step {
	planner := restore.NewPlanner(&r.store.Reader, s)
	for _, pin := range r.recordedPins(s) {
		root, _ := r.layout.Load().find(pin.Name)
		tries := s.AutoRestores(pin.Name)
		_, exists := s.Current().File(pin.Name)
		unpinned := exists && pin.Now == nil && pin.Was().Whole
		// A root that is gone was most likely removed on purpose.
		if !root.RestorePins || !pin.restorable() || unpinned || tries.Abandoned != "" || !r.memo.isPresent(root.Name) {
			continue
		}
		if n := len(tries.Times); n >= autoRestoreTries && time.Since(tries.Times[n-autoRestoreTries]) < autoRestorePeriod {
			planner.Refuse(pin.Name, fmt.Errorf("something has undone the restore %d times in a row; stop it, then restore or approve the pin", autoRestoreTries))
		}
		planner.Pin(pin.Name, *pin.Was())
	}
	return r.vet(s, planner.Steps())
}
