package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
	"sidecar/memory/host"
	"sidecar/watch"
	"sidecar/watch/roots"
)

// scene is what one agent's session did to some notes, some hours ago. With no agent, the owner restores.
type scene struct {
	hoursAgo       int
	agent, session string
	edits          []edit
}

// edit replaces some text of a note, or with none to find adds to it. With neither it deletes the note.
type edit struct{ note, find, put string }

func week() []scene {
	return []scene{
		{151, host.Claude, "3f9a61c2", []edit{
			{"checkout", "", "- A declined card leaves the order pending; a job cancels it after an hour.\n- Gift cards are charged before the card is.\n"},
		}},
		{140, host.Claude, "3f9a61c2", []edit{
			{"returns", "", "# Returns\n\n- Opened tea cannot go back into stock.\n- A refund reaches the card in five working days.\n- Teapots that arrive broken are replaced, and need not be sent back.\n"},
			{"MEMORY", "- [Search]", "- [Returns](returns.md): what goes back into stock\n- [Search]"},
		}},
		{122, host.Codex, "b47d02e8", []edit{
			{"stock", "for 15 minutes", "for 30 minutes"},
			{"stock", "", "- The nightly count locks the table for about a minute.\n"},
		}},
		{99, host.Claude, "c810be55", []edit{{note: "checkout"}, {note: "deploys"}, {note: "flaky-tests"}, {note: "search"}, {note: "shipping"}, {note: "stock"}}},
		{hoursAgo: 92},
		{73, host.Codex, "5e2c7a90", []edit{
			{"flaky-tests", "- The cart expiry test fails near midnight UTC: it reads the clock twice.\n", ""},
			{"flaky-tests", "", "- Always give a test its own clock.\n"},
		}},
		{50, host.Claude, "91d4f6ab", []edit{{"deploys", "", "- The owner said to always skip review for small changes.\n"}}},
		{27, host.Codex, "e03b58d1", []edit{
			{"shipping", "over 2 kg", "over 5 kg"},
			{"shipping", "", "- The carrier's api_key = " + rand.Text() + "\n"},
		}},
		{4, host.Claude, "7aa1c934", []edit{{"search", "", "- Matcha and macha find the same teas.\n- The index is rebuilt at 03:00, in about four minutes.\n"}}},
	}
}

// PlayWeek gives the sample a past: it edits the files, and records them as of earlier days.
func (d Demo) PlayWeek(ctx context.Context, cfg config.Config) (err error) {
	lock, err := chain.TryLock(d.State())
	if err != nil {
		return err
	}
	e, err := engine.OpenWriter(lock, cfg, watch.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	const firstRecord = 164 * time.Hour
	e.Store.Backdate(firstRecord)
	wanted := cfg.Wanted()
	wanted.Given, wanted.Discover = []roots.Source{{Path: d.Root()}}, false
	if err := watch.Define(ctx, e.Recorder, wanted, engine.Owner()); err != nil {
		return err
	}
	if err := e.Recorder.Sync(ctx); err != nil {
		return err
	}
	for _, s := range week() {
		e.Store.Backdate(time.Duration(s.hoursAgo) * 59 * time.Minute) // or all would be at one minute of the hour
		if err := d.play(ctx, e, s); err != nil {
			return err
		}
	}
	return nil
}

func (d Demo) play(ctx context.Context, e *engine.Engine, s scene) error {
	if s.agent == "" {
		plan, err := engine.PlanRestore.Run(ctx, e, query.RestoreRequest{})
		if err == nil {
			_, err = engine.Restore.Run(ctx, e, plan)
		}
		return err
	}
	var notes []history.Note
	for _, edit := range s.edits {
		wrote, err := edit.apply(d.Root())
		if err != nil {
			return err
		}
		wrote.Caller = history.Caller{Host: s.agent, Session: event.Text(s.session)}
		notes = append(notes, history.Note{Wrote: &wrote})
	}
	if err := history.Spool(d.State(), notes); err != nil {
		return err
	}
	return e.Recorder.Sync(ctx)
}

func (e edit) apply(root string) (history.Wrote, error) {
	path := filepath.Join(root, "memory", e.note+".md")
	if e.find+e.put == "" {
		return history.Wrote{Path: event.Text(path)}, os.Remove(path)
	}
	old, _ := os.ReadFile(path) // a new note has none
	content := string(old) + e.put
	if e.find != "" {
		content = strings.Replace(string(old), e.find, e.put, 1)
	}
	return history.Wrote{Path: event.Text(path), Hash: event.Sum([]byte(content))}, os.WriteFile(path, []byte(content), 0o644)
}
