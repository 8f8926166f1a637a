package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"sidecar/chain"
	"sidecar/chain/history"
	"sidecar/cmd/internal/heartbeat"
	"sidecar/cmd/internal/query"
	"sidecar/memory/host"
	"sidecar/watch/view"
)

// VerifyChain verifies the log, or only its head. A daemon that finds damage
// stops recording, and remembers the damage until the log verifies again.
func (e *Engine) VerifyChain(headOnly bool) (chain.Report, error) {
	var hold *chain.HoldError
	if headOnly && e.Recorder != nil && errors.As(e.Recorder.Failure(), &hold) {
		return hold.Report, nil
	}
	if headOnly {
		return chain.VerifyHead(e.State)
	}
	report, err := chain.Verify(e.State)
	if err == nil && report.Err() != nil && e.Recorder != nil {
		e.Recorder.Fail(report.Err())
	}
	return report, err
}

// verdict is [Engine.VerifyChain] for a report, which must not be green if a run would refuse to start.
func (e *Engine) verdict(headOnly bool) (chain.Report, error) {
	report, err := e.VerifyChain(headOnly)
	if err == nil && report.Err() == nil {
		report = chain.CheckSigner(e.State, report)
	}
	return report, err
}

func (e *Engine) requireIntact() error {
	report, err := e.VerifyChain(false)
	if err != nil {
		return err
	}
	return report.Err()
}

func verify(_ context.Context, e *Engine, request query.VerifyRequest) (query.VerifyReport, error) {
	return query.Verify(e.State, request, func() (chain.Report, error) { return e.verdict(false) })
}

// readLog verifies the whole log first, unless that would cost far more than the answer. Each line that it gives is checked anyway.
func readLog(ctx context.Context, e *Engine, request query.LogRequest) (query.LogPage, error) {
	const quickToVerify = 1 << 14 // receipts
	if request.From == 0 {
		report, err := e.VerifyChain(true)
		if err != nil || report.Err() != nil || !request.IsNarrow() || report.Head.Size <= quickToVerify {
			err = e.requireIntact()
		}
		if err != nil {
			return query.LogPage{}, err
		}
	}
	page, err := ofRecord(query.Log)(ctx, e, request)
	if errors.Is(err, chain.ErrNotAsMarked) {
		verdict := e.requireIntact()
		return page, cmp.Or(verdict, err)
	}
	return page, err
}

func diff(ctx context.Context, e *Engine, request query.DiffRequest) (report query.DiffReport, err error) {
	if !request.NeedsDisk() {
		return ofRecord(query.Diff)(ctx, e, request)
	}
	err = e.look(ctx, false, func(v view.View) (err error) {
		report, err = query.Diff(v, request)
		return err
	})
	return report, err
}

func approvedRules(ctx context.Context, e *Engine, dirs []string) ([]query.RuleFolder, error) {
	return ofRecord(e.rules.Approved)(ctx, e, dirs)
}

func observed(_ context.Context, e *Engine, scopes []history.Scope) ([][]history.Observation, error) {
	spooled := history.SpooledObservations(e.State) // first, or one that is committed meanwhile would be missed
	found := make([][]history.Observation, len(scopes))
	return found, e.view(func(v view.View) error {
		for i, scope := range scopes {
			found[i] = v.Observed(scope)
			for _, o := range spooled {
				if slices.Contains(o.Scopes(), scope) {
					found[i] = append(found[i], o)
				}
			}
		}
		return nil
	})
}

func lastCalls(state string) (map[string]time.Time, error) {
	calls := map[string]time.Time{}
	for _, agent := range host.Agents() {
		calls[agent] = heartbeat.LastCall(state, agent)
	}
	return calls, nil
}

func makeDigest(ctx context.Context, e *Engine, request query.DigestRequest) (query.Digest, error) {
	return ofRecord(func(v view.View, request query.DigestRequest) (query.Digest, error) {
		d, err := query.MakeDigest(v, request)
		if e.Daemon == nil {
			d.Stale = v.LastReceiptAt()
		}
		return d, err
	})(ctx, e, request)
}

func limits(_ context.Context, e *Engine, _ bool) ([]query.Unloaded, error) {
	scope, err := e.scope()
	if err == nil && e.Recorder == nil {
		scope, err = scope.Reload()
	}
	if err != nil {
		return nil, err
	}
	return view.Ask(scope, query.Limits)
}
