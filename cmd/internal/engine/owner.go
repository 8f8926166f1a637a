package engine

import (
	"context"
	"os"
	"slices"
	"strconv"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/query"
	"sidecar/memory/rime"
	"sidecar/watch"
	"sidecar/watch/finding"
	"sidecar/watch/loss"
	"sidecar/watch/pins"
	"sidecar/watch/restore"
	"sidecar/watch/status"
	"sidecar/watch/view"
)

// Owner is the actor of a change of policy that this process's user asks for.
func Owner() history.Actor {
	return history.Actor{Kind: "user", ID: "uid:" + strconv.Itoa(os.Getuid())}
}

// SyncRequest asks for a sync.
type SyncRequest struct {
	Configure bool // also apply the configuration, if no daemon has its own
	Deep      bool // read every file and every stored version
}

// Synced is what sync --json prints.
type Synced struct {
	Receipts   int64 `json:"receipts"`   // in the log now
	New        int64 `json:"new"`        // of those, written during the call
	Unchecked  int   `json:"unchecked"`  // as many as status lists
	Unreadable int   `json:"unreadable"` // stored versions that cannot be read back
}

func syncAll(ctx context.Context, e *Engine, request SyncRequest) (synced Synced, err error) {
	before, err := view.Ask(e.Recorder, view.View.End)
	if err != nil {
		return synced, err
	}
	if request.Configure && e.Daemon == nil {
		wanted := e.Config.Wanted()
		wanted.Assumed, wanted.Passing = !e.Config.Chosen, true
		if err := watch.Define(ctx, e.Recorder, wanted, Owner()); err != nil {
			return synced, err
		}
	}
	if request.Deep {
		if err := e.Recorder.Recheck(ctx); err != nil {
			return synced, err
		}
	}
	if err := e.Recorder.Sync(ctx); err != nil {
		return synced, err
	}
	err = e.look(ctx, false, func(v view.View) error {
		unchecked := status.Obstacles(v, pins.Read(v)).Of(finding.Unchecked)
		synced = Synced{Receipts: v.End().Seq, New: v.End().Seq - before.Seq, Unchecked: len(unchecked)}
		audit, err := v.Past.Audit(false)
		synced.Unreadable = len(audit.Missing)
		return err
	})
	return synced, err
}

// ApproveRequest holds the proposals that the owner accepted.
type ApproveRequest struct{ Proposals []pins.Proposal }

// Approved is what approve --json prints.
type Approved struct {
	Approved  query.List[event.Text] `json:"approved"`
	Differing query.List[event.Text] `json:"differing"` // pins among or below them that differ on disk even so
}

func approve(ctx context.Context, e *Engine, request ApproveRequest) (result Approved, err error) {
	differing, err := watch.Approve(ctx, e.Recorder, request.Proposals, Owner())
	for _, proposal := range request.Proposals {
		result.Approved = append(result.Approved, event.Text(proposal.Name))
	}
	result.Differing = history.Texts(differing)
	return result, err
}

func markRead(ctx context.Context, e *Engine, seen []history.Approval) (bool, error) {
	return true, watch.MarkRead(ctx, e.Recorder, seen, Owner())
}

// PinRequest names a file and what it should be.
type PinRequest struct {
	Name   query.Arg
	Pinned bool
}

// PinResult is what pin --json and unpin --json print.
type PinResult struct {
	Name    event.Text `json:"name"`
	Pinned  bool       `json:"pinned"`
	Changed bool       `json:"changed"` // false if it was so already
}

func setPinned(ctx context.Context, e *Engine, request PinRequest) (PinResult, error) {
	name, err := synced(query.NameOf)(ctx, e, request.Name)
	if err != nil {
		return PinResult{}, err
	}
	changed, err := watch.SetPinned(ctx, e.Recorder, name, request.Pinned, Owner())
	return PinResult{event.Text(name), request.Pinned, changed}, err
}

// Forgotten is what forget --json prints.
type Forgotten struct {
	Root       event.Text `json:"root"`
	Configured bool       `json:"configured"` // the next run would watch it again
}

func forget(ctx context.Context, e *Engine, arg query.Arg) (Forgotten, error) {
	result, err := view.Try(e.Recorder, func(v view.View) (Forgotten, error) {
		name, err := query.RootOf(v, arg)
		root, _ := v.Root(name)
		return Forgotten{event.Text(name), root.Configured != nil}, err
	})
	if err != nil {
		return result, err
	}
	return result, watch.Forget(ctx, e.Recorder, string(result.Root), Owner())
}

func carryOut(ctx context.Context, e *Engine, plan query.RestorePlan) (restore.Result, error) {
	return watch.Restore(ctx, e.Recorder, plan.Request, plan.Steps, Owner())
}

// AckRequest names some incidents, or all that are open, and the files whose hints to dismiss, or with none all.
type AckRequest struct {
	IDs   []int
	All   bool // which needs Hints too
	Hints bool
	Names []query.Arg
}

// Acknowledged is what ack --json prints, unless it is given one id.
type Acknowledged struct {
	Incidents query.List[query.Incident] `json:"incidents"`
	Hints     query.List[query.Hint]     `json:"hints"`
	Dismissed finding.List               `json:"-"`
}

func acknowledge(ctx context.Context, e *Engine, request AckRequest) (result Acknowledged, err error) {
	if request.Hints {
		result.Dismissed, err = synced(query.HintsAbout)(ctx, e, request.Names)
		if err != nil {
			return result, err
		}
	}
	ids := slices.Compact(slices.Sorted(slices.Values(request.IDs)))
	if request.All {
		ids, err = view.Ask(e.Recorder, openIncidents)
		if err != nil {
			return result, err
		}
	}
	closed, err := watch.Acknowledge(ctx, e.Recorder, ids, Owner())
	if err != nil {
		return result, err
	}
	for _, incident := range closed {
		result.Incidents = append(result.Incidents, query.NewIncident(finding.OfLoss(incident)))
	}
	for _, f := range result.Dismissed {
		result.Hints = append(result.Hints, query.NewHint(f))
	}
	return result, watch.Dismiss(ctx, e.Recorder, result.Dismissed, Owner())
}

func openIncidents(v view.View) (ids []int) {
	for _, open := range loss.Open(v) {
		if open.Incident != 0 { // one that began after the sync is not what the owner meant
			ids = append(ids, open.Incident)
		}
	}
	return ids
}

func purgeAsPlanned(ctx context.Context, e *Engine, plan query.PurgePlan) (_ query.PurgePlan, err error) {
	plan.Plan, err = watch.Purge(ctx, e.Recorder, plan.Target, plan.Doomed)
	return plan, err
}

// SweepEnd names a window, or with 0 the latest, and says what closes it.
type SweepEnd struct {
	ID int
	By history.SweepEnding
}

func openSweep(ctx context.Context, e *Engine, opening history.SweepOpened) (int, error) {
	return watch.OpenSweep(ctx, e.Recorder, opening)
}

func closeSweep(ctx context.Context, e *Engine, end SweepEnd) (history.SweepClosed, error) {
	return watch.CloseSweep(ctx, e.Recorder, end.ID, end.By)
}

// SessionReset is what recover --session --json prints.
type SessionReset struct {
	Evidence event.Text        `json:"evidence"`
	Session  *query.Reflection `json:"session"` // null if no new chain started
	WhyNot   event.Text        `json:"why_not,omitempty"`
}

func resetSession(ctx context.Context, e *Engine, name string) (SessionReset, error) {
	evidence, now, err := watch.ResetSession(ctx, e.Recorder, name, Owner())
	result := SessionReset{Evidence: event.Text(evidence)}
	switch {
	case now.Now.Run.State != "":
		result.Session = new(query.NewReflection(now))
	case now.Name == "":
		result.WhyNot = "the session's " + rime.IndexName + " is gone"
	default:
		result.WhyNot = "the session cannot be read; one starts when it can"
	}
	return result, err
}
