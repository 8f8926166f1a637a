package watch

import (
	"context"
	"path/filepath"

	"sidecar/chain/history"
	"sidecar/memory/account"
)

// TakeNotes commits what hooks have left in the spool, and records the projects that they report.
func (r *Recorder) TakeNotes(ctx context.Context) error {
	return r.exclusively(ctx, func() error {
		found, err := r.takeNotes()
		if !found || err != nil {
			return err
		}
		return r.pass(ctx, plan{targets: r.layout.Load().everything()})
	})
}

// takeNotes reports whether it has added a root.
func (r *Recorder) takeNotes() (found bool, err error) {
	err = r.store.TakeSpool(func(notes []history.Note) (err error) {
		var records []history.Record
		projects := nameSet{}
		for _, note := range notes {
			record := note.Record() // one that the log would refuse must not stop all recording
			if block, ok := record.(history.Context); ok {
				if err := r.store.Put(block.Ref.Hash, note.Block); err != nil {
					return r.fail(err)
				}
			}
			if record != nil {
				records = append(records, record)
			} else if filepath.IsAbs(string(note.Project)) {
				projects[string(note.Project)] = true
			}
		}
		if err := r.commit(records...); err != nil || len(projects) == 0 {
			return err
		}
		found, err = r.redraft(watcher, func(d *draft) error {
			defer account.Borrow()()
			for _, project := range projects.sorted() {
				if d.projectAt(project) != nil {
					d.above(filepath.Dir(project), false)
				}
			}
			return nil
		})
		return err
	})
	return found, err
}
