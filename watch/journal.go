package watch

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"sidecar/chain"
	"sidecar/chain/history"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// journal is a store, with the scope that its receipts define.
// Anyone may view it. Only the holder of the recorder's lock commits.
type journal struct {
	store     *history.Store
	options   Options
	scope     atomic.Pointer[view.Scope]
	failure   atomic.Pointer[failure]
	announced chain.Position // the end of the receipts that have been told of
}

type failure struct {
	err   error
	since time.Time
	told  bool
}

// Scope returns what is watched now.
func (j *journal) Scope() view.Scope { return *j.scope.Load() }

// View implements [view.Viewer].
func (j *journal) View(use func(view.View) error) error {
	// The scope is read second, so that it has every notable name that the snapshot has.
	return j.store.View(func(s *history.Snapshot) error { return use(view.View{Scope: j.Scope(), Snapshot: s}) })
}

// Failure returns why recording has stopped, or nil.
func (j *journal) Failure() error {
	if f := j.failure.Load(); f != nil {
		return f.err
	}
	return nil
}

// Fail stops recording until the store can be reopened, and returns the error.
func (j *journal) Fail(err error) error {
	// A damaged index is built again at once, so that is news only if it fails.
	now := &failure{err: err, since: time.Now(), told: !errors.Is(err, history.ErrIndexDamaged)}
	earlier := j.failure.Load()
	if earlier != nil {
		now.since = earlier.since
		now.told = now.told || earlier.told
	}
	j.failure.Store(now)
	if now.told && (earlier == nil || !earlier.told) && j.options.Failed != nil {
		j.options.Failed(err)
	}
	return err
}

// check stops recording if the store has returned an error.
func (j *journal) check(err error) error {
	if err != nil {
		return j.Fail(fmt.Errorf("cannot record: %w", err))
	}
	return nil
}

// apply commits what a feature makes of the latest view.
func (j *journal) apply(feature func(view.View) ([]history.Record, error)) error {
	var records []history.Record
	err := j.View(func(v view.View) (err error) {
		records, err = feature(v)
		return err
	})
	if err != nil {
		return err
	}
	return j.Commit(records...)
}

// redraft commits an edit to the roots.
func (j *journal) redraft(actor history.Actor, edit func(*roots.Draft) error) error {
	return j.apply(func(v view.View) ([]history.Record, error) {
		draft := v.Draft()
		err := edit(draft)
		draft.NoteUpgrade()
		return draft.Records(v.Snapshot, actor), err
	})
}

// Commit returns once some records have durable receipts, and the scope has followed them.
func (j *journal) Commit(records ...history.Record) error {
	_, err := j.commit(records, nil)
	return err
}

// commit also takes the new stamps of files that have not changed.
func (j *journal) commit(records []history.Record, sightings map[string]history.Sighting) ([]history.Receipt, error) {
	if len(records)+len(sightings) == 0 && !j.store.Queued() {
		return nil, nil
	}
	j.scope.Store(new(j.Scope().Expecting(records)))
	receipts, err := j.store.Commit(records, sightings)
	if err != nil {
		return nil, j.check(err)
	}
	if len(receipts) > 0 {
		j.tell(receipts)
	}
	if slices.ContainsFunc(records, isPolicy) {
		return receipts, j.reload(view.Scope.FollowPolicy)
	}
	return receipts, nil
}

// isPolicy reports whether a record bears on what is watched or pinned.
func isPolicy(record history.Record) bool {
	switch record.(type) {
	case history.RootChange, history.PinSetting, history.LinkApproval:
		return true
	}
	return false
}

func (j *journal) reload(how func(view.Scope) (view.Scope, error)) error {
	scope, err := how(j.Scope())
	if err == nil {
		j.scope.Store(&scope)
	}
	return err
}

func (j *journal) tell(receipts []history.Receipt) {
	j.announced = receipts[len(receipts)-1].Line.End()
	if j.options.Committed != nil {
		j.options.Committed(receipts)
	}
}

// reopen takes the store through recovery, and tells of the receipts that this found or wrote.
func (j *journal) reopen() error {
	if err := j.store.Reopen(); err != nil {
		return err
	}
	for receipt, err := range j.store.ReceiptsFrom(j.announced) {
		if err != nil {
			return err
		}
		receipt.Line.Bytes = slices.Clone(receipt.Line.Bytes)
		j.tell([]history.Receipt{receipt})
	}
	return j.reload(view.Scope.Reload)
}
