package engine

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"

	"sidecar/chain/history"
	"sidecar/cmd/internal/control"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/memory/host"
)

// A guest is the user that a daemon run as root allows in. This file lists all
// that a guest may ask, and checks each request as one that no sidecar need have made.

const (
	mostItems      = 512 // names, folders or scopes in one request
	longestSession = 1 << 10

	// What a guest's hooks may add to the state, in bytes.
	notesAtOnce = 8 << 20
	notesPerDay = 64 << 20
	perReceipt  = 512
)

// ErrNeedsRoot refuses a guest what is the owner's.
var ErrNeedsRoot = &exit.Error{Code: exit.Attention, Message: "the system service keeps this record, and only root may do that", NeedsRoot: true}

// guest is what a daemon remembers of its guest.
type guest struct {
	allowance *rate.Limiter
	overdrawn atomic.Pointer[time.Time] // when notes were last turned away
}

// Guests returns the handler for a guest's calls. Call it before the engine serves anyone.
func (e *Engine) Guests() control.Handler {
	e.guest = &guest{allowance: rate.NewLimiter(rate.Limit(notesPerDay/(24*time.Hour).Seconds()), notesAtOnce)}
	asGuest := Leave
	asGuest.do = leaveAsGuest
	allowed := map[string]handler{
		Leave.Name:         asGuest.serve,
		Log.Name:           checked(Log, func(r *query.LogRequest) error { return checkArgs(r.Names) }),
		Diff.Name:          checked(Diff, func(r *query.DiffRequest) error { return checkArgs(r.Names) }),
		Grep.Name:          checked(Grep, checkGrep),
		Ls.Name:            checked(Ls, func(r *query.LsRequest) error { return checkArgs(r.Names) }),
		Digest.Name:        checked(Digest, func(r *query.DigestRequest) error { return checkArgs(r.Names) }),
		ApprovedRules.Name: checked(ApprovedRules, func(dirs *[]string) error { return checkCount(len(*dirs)) }),
		Observed.Name:      checked(Observed, func(scopes *[]history.Scope) error { return checkCount(len(*scopes)) }),
		Context.Name:       checked(Context, checkContext),
		NoteQuestion.Name:  checked(NoteQuestion, (*Question).check),
		Foresee.Name:       checked(Foresee, (*Forecast).check),
		Consult.Name:       checked(Consult, (*Consultation).check),
	}
	for _, name := range []string{
		Status.Name, Verify.Name, Show.Name, ReflectStatus.Name, Head.Name, Checkpoint.Name, Prove.Name, PublicKey.Name, LastCalls.Name, Labels.Name,
		Blame.Name, Folder.Name, File.Name, Timeline.Name, Limits.Name,
	} {
		allowed[name] = handlers[name]
	}
	return func(ctx context.Context, name string, request *gob.Decoder) (func(*gob.Encoder) error, error) {
		if serve := allowed[name]; serve != nil {
			return serve(ctx, e, request)
		}
		return nil, refuse(request, ErrNeedsRoot)
	}
}

// checked serves a call whose requests must pass a check, which may also trim them.
func checked[Request, Response any](c Call[Request, Response], check func(*Request) error) handler {
	do := c.do
	c.do = func(ctx context.Context, e *Engine, request Request) (response Response, err error) {
		if err := check(&request); err != nil {
			return response, err
		}
		return do(ctx, e, request)
	}
	return c.serve
}

func checkCount(n int) error {
	if n > mostItems {
		return exit.Usagef("the system service takes at most %d names at a time", mostItems)
	}
	return nil
}

func checkArgs(args []query.Arg) error {
	n := len(args)
	for _, arg := range args {
		n = max(n, len(arg.Paths))
	}
	return checkCount(n)
}

func checkGrep(r *query.GrepRequest) error {
	r.Enough = min(r.Enough, query.MatchesInAPage)
	return checkArgs(r.Names)
}

// isOdd reports whether a text cannot be a real path.
func isOdd(path string) bool {
	return len(path) >= unix.PathMax || !filepath.IsAbs(path) || filepath.Clean(path) != path || strings.Contains(path, "\x00")
}

func checkContext(r *query.ContextRequest) error {
	if r.Budget < 1 || r.MaxBytes < 0 || r.Project != "" && isOdd(r.Project) {
		return exit.Usagef("a context block needs a budget from 1 up, and a project's real path")
	}
	return nil
}

func checkCaller(caller history.Caller) error {
	if !slices.Contains(host.Agents(), caller.Host) || len(caller.Session) > longestSession {
		return exit.Usagef("the system service knows no such agent or session")
	}
	return nil
}

func (q *Question) check() error {
	q.Edits = slices.DeleteFunc(q.Edits, func(c history.Consent) bool { return isOdd(string(c.Path)) })
	return checkCaller(q.Caller)
}

func (f *Forecast) check() error {
	maps.DeleteFunc(f.Written, func(path string, _ []byte) bool { return isOdd(path) })
	f.Removed = slices.DeleteFunc(f.Removed, func(r Removal) bool { return isOdd(r.Path) })
	return checkCaller(f.Caller)
}

// check drops odd paths and goes on, or an agent could shake the guard off by naming one.
func (c *Consultation) check() error {
	if c.OnlyConfig {
		return nil
	}
	if err := checkCaller(c.Caller); err != nil {
		return err
	}
	if isOdd(c.Project) {
		c.Project = ""
	}
	c.Writes, c.Trees, c.Claims = slices.DeleteFunc(c.Writes, isOdd), slices.DeleteFunc(c.Trees, isOdd), slices.DeleteFunc(c.Claims, isOdd)
	slices.Sort(c.Trees)
	c.Trees = slices.Compact(c.Trees)
	return checkCount(len(c.RuleDirs))
}

func leaveAsGuest(ctx context.Context, e *Engine, notes []history.Note) (committed bool, err error) {
	text, err := json.Marshal(notes)
	if err := errors.Join(err, checkCount(len(notes))); err != nil {
		return false, err
	}
	allowed := e.guest.allowance.AllowN(time.Now(), len(text)+perReceipt*len(notes))
	if allowed {
		return leave(ctx, e, notes)
	}
	e.guest.overdrawn.Store(new(time.Now()))
	if slices.ContainsFunc(notes, func(n history.Note) bool { return n.Observation != nil }) {
		return false, errors.New(e.guest.problem())
	}
	return false, nil // status says so, and the hook need not
}

// problem says whether notes were turned away in the last hour.
func (g *guest) problem() string {
	if g == nil {
		return ""
	}
	if at := g.overdrawn.Load(); at != nil && time.Since(*at) < time.Hour {
		return fmt.Sprintf("hooks have left more notes than the system service takes (%d MiB a day), so some have no receipt, the last at %s",
			notesPerDay>>20, at.Format(time.DateTime))
	}
	return ""
}
