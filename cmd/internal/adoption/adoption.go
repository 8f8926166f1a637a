// Package adoption makes a state from a copy: it has chain/backup unpack that, and watch/adopt turn it into this machine's record.
package adoption

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"sidecar/chain"
	"sidecar/chain/backup"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/adopt"
	"sidecar/watch/view"
)

// Request says what to adopt.
type Request struct {
	Source   *backup.Source
	Copy     backup.Copy
	Moves    []history.Move // besides that of the home
	Here     backup.Machine
	Partial  bool // a damaged copy is taken as far as it is whole
	Settings view.Settings
	Actor    history.Actor
}

// Result is what adopt --json prints.
type Result struct {
	Copy     string                   `json:"copy"`
	Machine  string                   `json:"machine"`
	At       time.Time                `json:"at"` // of the last point
	Receipts int64                    `json:"receipts"`
	Versions int                      `json:"versions"`
	Lacking  int                      `json:"lacking"`
	Damage   string                   `json:"damage,omitempty"` // why it ends early, with --partial
	Moves    query.List[history.Move] `json:"moves"`
	Roots    query.List[Root]         `json:"roots"`
	Files    int                      `json:"files"`
	SetAside event.Text               `json:"set_aside,omitempty"` // where the record is that was here
}

// Root is one of the other machine's, and its place on this one.
type Root struct {
	Name    event.Text `json:"name"`
	Path    event.Text `json:"path"`
	Waiting bool       `json:"waiting"` // for its project to be cloned
}

// Run leaves the locked state as it was, unless the whole of the new one is ready.
func Run(ctx context.Context, lock *chain.Lock, request Request) (result Result, err error) {
	setAside, err := chain.Supplant(lock, func(aside *chain.Lock) (err error) {
		result, err = build(ctx, aside, request)
		return err
	})
	if err == nil {
		lock.Witness()
	}
	result.SetAside = event.Text(setAside)
	return result, err
}

func build(ctx context.Context, lock *chain.Lock, request Request) (Result, error) {
	c := request.Copy
	var total, done atomic.Int64
	total.Store(c.Receipts)
	defer ui.Counting("Adopting", &total, &done)()
	u, err := request.Source.Unpack(ctx, c, lock.Dir(), &done)
	switch {
	case err != nil:
		return Result{}, err
	case u.Damage != nil && !request.Partial:
		const text = "%v. It is whole as far as %s, with %d receipts; to take that, add --partial"
		return Result{}, &exit.Error{Code: exit.Broken, Message: fmt.Sprintf(text, u.Damage, u.At.Local().Format(time.DateTime), u.Head.Size)}
	}
	from := history.Adopted{Key: c.Key, Receipts: u.Head.Size, Checkpoint: string(u.Head.Checkpoint), Machine: c.Machine.Name, Moves: request.moves()}
	summary, err := adopt.Make(ctx, lock, adopt.Request{Adopted: from, Log: u.Log, At: u.At, Settings: request.Settings, Actor: request.Actor})
	if err != nil {
		return Result{}, err
	}
	all := slices.Concat(summary.Roots, summary.Waiting)
	for _, move := range request.Moves {
		isUsed := func(root history.Root) bool { return history.Within(string(root.Path), string(move.To)) }
		if !slices.ContainsFunc(all, isUsed) {
			return Result{}, exit.Usagef("--map moves nothing: no root of the other machine, whose home was %s, is in %s", c.Machine.Home, move.From)
		}
	}
	result := Result{
		Copy: c.ID, Machine: from.Machine, At: u.At, Receipts: from.Receipts, Versions: u.Versions, Lacking: u.Lacking, Moves: from.Moves, Files: summary.Files,
	}
	if u.Damage != nil {
		result.Damage = u.Damage.Error()
	}
	for i, root := range all {
		result.Roots = append(result.Roots, Root{root.Name, root.Path, i >= len(summary.Roots)})
	}
	return result, os.RemoveAll(u.Log)
}

// moves adds the home's, as it was named and as it really was.
func (r Request) moves() []history.Move {
	moves := append([]history.Move{}, r.Moves...)
	old := r.Copy.Machine
	for _, home := range []history.Move{{From: old.RealHome, To: r.Here.RealHome}, {From: old.Home, To: r.Here.Home}} {
		isGiven := slices.ContainsFunc(moves, func(m history.Move) bool { return m.From == home.From })
		if !isGiven && home.From != home.To && len(home.From) > 1 && len(home.To) > 1 {
			moves = append(moves, home)
		}
	}
	return moves
}
