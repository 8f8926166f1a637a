package engine

import (
	"context"

	"sidecar/chain"
	"sidecar/cmd/internal/query"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// The calls that read. Their names are what a daemon of another release is asked for.
var (
	// Status reports on the chain, and on the files as they are now.
	Status = reading("status", takeStatus)
	// Context assembles the block for an agent's start, from the files as they are now.
	Context = reading("context", assembleContext)
	// ReflectStatus verifies every session's index, cycles and status, and starts nothing.
	ReflectStatus = reading("report on reflection", reflectStatus)
	// Verify checks the chain and every stored version, trusting no cache.
	Verify = reading("verify", verify)
	// Log returns a page of receipts, oldest first.
	Log = reading("log", readLog)
	// Diff compares pins with their approved versions, and other files with earlier ones.
	Diff = reading("diff", diff)
	// Show returns a recorded version.
	Show = reading("show", ofRecord(query.Show))
	// Blame says who wrote each line of a version.
	Blame = reading("blame", ofRecord(query.Blame))
	// Grep returns a page of the lines that match, in the present and the past.
	Grep = reading("grep", ofRecord(query.Grep))
	// Ls lists recorded files.
	Ls = reading("list files", ofRecord(query.Ls))
	// Digest tells what the agents learnt, changed and forgot.
	Digest = reading("make a digest", makeDigest)
	// Folder returns what has been directly in a folder.
	Folder = reading("list a folder", ofRecord(query.ReadFolder))
	// File returns a version's text, among the other versions of its file.
	File = reading("list versions", ofRecord(query.ReadFile))
	// Timeline returns each memory's size over time.
	Timeline = reading("make a timeline", ofRecord(query.MakeTimeline))
	// Limits says how near each file is to its load limit.
	Limits = reading("tell the limits", limits)
	// PlanExport returns the files that restore --to would write.
	PlanExport = reading("plan an export", ofRecord(query.PlanExport))
	// ReadExported returns the content of the first few of them.
	ReadExported = reading("export", ofRecord(query.ReadExported))
	// RecordedAs returns the name that a real path would be recorded under, or "".
	RecordedAs = reading("name a path", ofRecord(query.RecordedAs))
	// Labels returns the projects' names that stand for slugs.
	Labels = reading("tell the projects' names", ofRecord(func(v view.View, _ bool) (roots.Labels, error) { return roots.ReadLabels(v.Snapshot), nil }))
	// Consult tells the state of one call of a hook, and returns what the record knows that bears on it.
	// It decides nothing, and opens no path that it is given but as a file of a root.
	Consult = reading("consult", consult)
	// Foresee weighs what a tool call would lose, and remembers that its session has been told.
	Foresee = reading("foresee", foresee)
	// Leave makes notes durable without taking the lock. A daemon commits them at once, and otherwise the next writer does.
	Leave = reading("leave", leave)
	// NoteQuestion remembers what the owner is being asked to allow.
	NoteQuestion = reading("note a question", noteQuestion)
	// ApprovedRules returns what the record holds of some folders of operator rules, given by real path.
	ApprovedRules = reading("rules", approvedRules)
	// Observed returns the proofs that have been observed in each of some scopes, the latest last.
	Observed = reading("observed", observed)
)

// The calls that need no index, so that only a guest's go to the daemon.
var (
	// Head returns the signed head, having checked only that.
	Head = direct("read the head", ofState(query.Head))
	// Checkpoint verifies the log, and returns its signed head.
	Checkpoint = direct("make a checkpoint", ofState(query.Checkpoint))
	// PublicKey returns the key that checks checkpoints and proofs.
	PublicKey = direct("tell the public key", ofState(chain.PublicKey))
	// LastCalls returns when each agent last called a hook.
	LastCalls = direct("tell the last calls", ofState(lastCalls))
	// Prove verifies the log, and proves that the receipt of some number is in it.
	Prove = direct("prove", func(_ context.Context, e *Engine, seq int64) (query.Proof, error) { return query.Prove(e.State, seq) })
)

// The owner's calls, which write.
var (
	// Sync records every change made before the call.
	Sync = writing("sync", syncAll)
	// Settle records the files as they are, and returns the checkpoint that the writer has acknowledged.
	Settle = writing("settle", synced(func(v view.View, _ bool) ([]byte, error) { return []byte(v.Checkpoint()), nil }))
	// Propose records the files as they are, and returns what could be approved.
	Propose = writing("propose", synced(query.Propose))
	// Approve approves exactly what was proposed.
	Approve = writing("approve", approve)
	// MarkRead takes versions that came from upstream off the unread list.
	MarkRead = writing("mark as read", markRead)
	// SetPinned makes a file a pin or an ordinary file.
	SetPinned = writing("pin", setPinned)
	// Forget stops watching a root.
	Forget = writing("forget", forget)
	// PlanRestore records the files as they are, and returns what a restore would do.
	PlanRestore = writing("plan a restore", synced(query.PlanRestore))
	// PlanMove is PlanRestore for moving a project's memory.
	PlanMove = writing("plan a move", synced(query.PlanMove))
	// Restore carries out a plan.
	Restore = writing("restore", carryOut)
	// Acknowledge closes incidents as intended, and dismisses hints.
	Acknowledge = writing("close incidents", acknowledge)
	// PlanPurge records the files as they are, and returns what a purge would do.
	PlanPurge = writing("plan a purge", synced(query.PlanPurge))
	// Purge carries out a plan, and returns what it did.
	Purge = writing("purge", purgeAsPlanned)
	// OpenSweep opens a sweep window and returns its id.
	OpenSweep = writing("open a sweep", openSweep)
	// CloseSweep closes a sweep window.
	CloseSweep = writing("close a sweep", closeSweep)
	// ResetSession sets a held session's files aside, and starts its chain again.
	ResetSession = writing("recover a session", resetSession)
)

// ofState makes a call's work of a function that needs only the state's folder.
func ofState[Response any](read func(state string) (Response, error)) work[bool, Response] {
	return func(_ context.Context, e *Engine, _ bool) (Response, error) { return read(e.State) }
}

// ofRecord makes a call's work of a query about the record as it stands.
func ofRecord[Request, Response any](ask func(view.View, Request) (Response, error)) work[Request, Response] {
	return func(_ context.Context, e *Engine, request Request) (response Response, err error) {
		err = e.view(func(v view.View) (err error) {
			response, err = ask(v, request)
			return err
		})
		return response, err
	}
}

// synced is [ofRecord] once the record is level with the disk, so that a new file can be named.
func synced[Request, Response any](ask func(view.View, Request) (Response, error)) work[Request, Response] {
	return func(ctx context.Context, e *Engine, request Request) (response Response, err error) {
		if err := e.Recorder.Sync(ctx); err != nil {
			return response, err
		}
		return ofRecord(ask)(ctx, e, request)
	}
}
