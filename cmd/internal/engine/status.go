package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/hookfile"
	"sidecar/cmd/internal/query"
	"sidecar/memory/discover"
	"sidecar/watch/finding"
	"sidecar/watch/hint"
	"sidecar/watch/pins"
	"sidecar/watch/roots"
	"sidecar/watch/sessions"
	"sidecar/watch/status"
	"sidecar/watch/view"
)

// StatusRequest says how much to check.
type StatusRequest struct{ Deep, Quick bool }

// takeStatus puts its failures in the report.
func takeStatus(ctx context.Context, e *Engine, request StatusRequest) (query.Status, error) {
	var hints finding.List
	r := examine(ctx, e, request, func(v view.View, _ status.Survey) { hints = hint.Open(v) })
	if !r.Chain.Verdict.ForbidsWriting() && r.Chain.Verdict != query.NoChain {
		r.Add(hints...)
	}
	r.SwitchedOff = discover.Merge(r.SwitchedOff, hookfile.Silenced()...)
	return r, nil
}

func assembleContext(ctx context.Context, e *Engine, request query.ContextRequest) (query.Assembled, error) {
	var gathered query.Gathered
	r := examine(ctx, e, StatusRequest{Quick: true}, func(v view.View, s status.Survey) { gathered = request.Gather(v, s) })
	if r.Chain.Verdict == query.UncheckedChain {
		return query.Assembled{}, fmt.Errorf("the record cannot be read: %s", r.Problems[0])
	}
	return request.Assemble(gathered, r), nil
}

// examine verifies the log while it surveys the files. The view is also handed to another function.
func examine(ctx context.Context, e *Engine, request StatusRequest, also func(view.View, status.Survey)) query.Status {
	var (
		verdict   chain.Report
		verifyErr error
		verifying sync.WaitGroup
		survey    status.Survey
	)
	take := func(v view.View) error {
		survey = status.Take(v, !request.Quick)
		also(v, survey)
		return nil
	}
	verifying.Go(func() { verdict, verifyErr = e.verdict(request.Quick) })
	missing, lookErr := lookAndAudit(ctx, e, request.Deep, take)
	verifying.Wait()

	var hold *chain.HoldError
	if errors.As(lookErr, &hold) {
		verdict = hold.Report // opening the index saw more than a quick check does
	}
	var r query.Status
	switch {
	case errors.Is(verifyErr, chain.ErrNoRecord):
		r = query.NewStatus(query.ChainState{Verdict: query.NoChain})
		if err := preview(ctx, e, take); err != nil {
			r.Add(finding.OfProblem(err.Error()))
		}
		r.AddSurvey(beforeAnyRun(survey))
	case verifyErr != nil:
		r = query.FailedStatus(verifyErr)
	case verdict.Verdict.ForbidsWriting(): // what is approved comes from the log, so nothing can be said of the files
		r = query.NewStatus(query.ChainOf(verdict))
	case lookErr != nil:
		r = query.NewStatus(query.ChainOf(verdict))
		r.Add(finding.OfProblem(lookErr.Error()))
	default:
		r = query.NewStatus(query.ChainOf(verdict))
		if len(missing) > 0 {
			r.Add(finding.OfMissing(history.NewVersionsMissing(missing)))
		}
		r.AddSurvey(survey)
		if len(r.Roots) == 0 && len(survey.Roots) < 2 { // one is sidecar's own
			r.Add(finding.OfProblem("nothing is being watched: no agent's files were found, and no directory was named to run"))
		}
	}
	if e.Daemon != nil {
		addDaemon(e, &r)
	}
	r.AddBackup(e.State, verdict.Head, e.Recorder != nil)
	r.AddShipping(e.State, e.Config.Ship, verdict.Head, e.Recorder != nil)
	return r
}

// lookAndAudit looks at the files, and meanwhile finds the stored versions that cannot be read back.
func lookAndAudit(ctx context.Context, e *Engine, deep bool, use func(view.View) error) (missing []history.File, err error) {
	if chain.IsMirror(e.State) {
		return nil, chain.ErrMirror
	}
	past, err := e.past()
	if err != nil {
		return nil, err
	}
	var both errgroup.Group
	both.Go(func() error {
		audit, err := past.Audit(deep)
		missing = audit.Missing
		return err
	})
	both.Go(func() error { return e.look(ctx, deep, use) })
	err = both.Wait()
	return missing, err
}

// preview looks at what a first run would watch.
func preview(ctx context.Context, e *Engine, use func(view.View) error) error {
	settings := e.Config.Settings()
	records, err := roots.Preview(e.Config.Wanted(), settings.RuleDirs, append(e.Config.MountPoints(), e.State))
	if err != nil {
		return err
	}
	past, err := history.Imagine(e.State, records)
	if err != nil {
		return err
	}
	defer past.Close()
	scope, err := view.NewScope(past, settings)
	if err != nil {
		return err
	}
	return pins.Look(ctx, scope, view.Request{Targets: scope.Layout.RootNames()}, use)
}

// beforeAnyRun leaves out what goes without saying, or cannot be, while nothing is recorded.
func beforeAnyRun(survey status.Survey) status.Survey {
	survey.Sessions = nil
	survey.Findings = slices.DeleteFunc(survey.Findings.Of(finding.Unchecked, finding.Refused), func(f finding.Finding) bool {
		return f.Reason == history.RootUnscanned
	})
	return survey
}

func addDaemon(e *Engine, r *query.Status) {
	select {
	case <-e.Daemon.Ready():
		r.Running = true
	default:
	}
	mount, whyNot := e.Daemon.Mount()
	r.PID, r.Mount, r.Polling = os.Getpid(), event.Text(mount), e.Recorder.Listener.Polling()
	for _, notice := range []string{whyNot, r.Polling} {
		if notice != "" {
			r.Add(finding.OfNote(notice))
		}
	}
	if problem := e.guest.problem(); problem != "" {
		r.Add(finding.OfProblem(problem))
	}
	if err := e.Recorder.Failure(); err != nil && r.Findings.Worst() != finding.Broken {
		r.Add(finding.OfStop(err))
	}
}

func reflectStatus(ctx context.Context, e *Engine, _ bool) (all []query.Reflection, err error) {
	if err := e.requireIntact(); err != nil {
		return nil, err
	}
	err = e.look(ctx, false, func(v view.View) error {
		for _, s := range sessions.Survey(v, true) {
			all = append(all, query.NewReflection(s))
		}
		return nil
	})
	return all, err
}
