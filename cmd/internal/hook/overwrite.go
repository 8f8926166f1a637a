package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/plain"
)

// foresightTime is how long a call's loss may take to weigh. After that the call passes, and the watcher judges it.
const foresightTime = 1500 * time.Millisecond

// guardMemory objects to a call that would lose memory. It is given the call's other objections.
func (t *turn) guardMemory(ctx context.Context, others []objection) ([]objection, error) {
	has := func(s severity) bool {
		return slices.ContainsFunc(others, func(o objection) bool { return o.severity == s })
	}
	policy := t.Session.Config.Guard.Overwrite.Policy
	if policy == config.AllowOverwrite || has(deny) {
		return nil, nil
	}
	forecast, mayLose := t.forecast()
	if !mayLose {
		return nil, nil
	}
	warning, err := Within(ctx, foresightTime, func(ctx context.Context) (engine.Warning, error) {
		return client.Ask(ctx, t.Session, engine.Foresee, forecast)
	})
	if err != nil || len(warning.Files) == 0 {
		return nil, err
	}
	text := t.describeLoss(warning, forecast)
	subject := "a call that would lose " + plain.FirstFew(warning.Paths, 1)
	switch {
	case policy == config.DenyOverwrite:
		return []objection{{deny, text + " " + t.howToKeep(warning, forecast) + " If it must go, propose that to the owner.", subject}}, nil
	case (warning.Whole || has(ask)) && t.reachesOwner():
		return []objection{{ask, text, subject}}, nil
	case warning.Unnoted: // it passes, and is an alarm
	case !warning.Repeated:
		return []objection{{deny, text + " " + t.howToKeep(warning, forecast) + " If it is meant to go, make exactly the same call again, and it will pass.", subject}}, nil
	case !warning.Whole:
		t.noteMeant(warning.Files)
	}
	return nil, nil
}

func (t *turn) describeLoss(warning engine.Warning, forecast engine.Forecast) string {
	lines := 0
	for _, file := range warning.Files {
		lines += file.Lines
	}
	where := ui.Escape(plain.FirstFew(warning.Paths, 3))
	if warning.Whole {
		return fmt.Sprintf("sidecar: this call would remove a whole folder of memory, with %s in %s: %s.",
			ui.Count(lines, "line"), ui.Count(len(warning.Files), "file"), where)
	}
	if _, isWritten := forecast.Written[warning.Paths[0]]; isWritten {
		return fmt.Sprintf("sidecar: this call would drop %s of memory from %s.", ui.Count(lines, "line"), where)
	}
	return fmt.Sprintf("sidecar: this call would drop %s of memory by deleting %s.", ui.Count(lines, "line"), where)
}

func (t *turn) howToKeep(warning engine.Warning, forecast engine.Forecast) string {
	switch _, isWritten := forecast.Written[warning.Paths[0]]; {
	case !isWritten:
		return "To keep the text, append it to another note first, or move the file."
	case t.call.Command != "":
		return "To add to a file, append with >> in place of >."
	}
	return "To add to a file, append: read it, and edit it so that its lines stay, or use >> in a shell."
}

// noteMeant has the loss raise no alarm. One of very many files raises it all the same.
func (t *turn) noteMeant(files []history.Meant) {
	const most = 100
	for _, meant := range files[:min(len(files), most)] {
		meant.Caller = t.caller
		if t.call.Command != "" { // what a shell writes is known only roughly
			meant.To, meant.Size = event.Digest{}, 0
		}
		t.notes = append(t.notes, history.Note{Meant: &meant})
	}
}

// forecast returns what the call would do to watched files, and whether any line might go.
func (t *turn) forecast() (f engine.Forecast, mayLose bool) {
	if len(t.advice.Watched) == 0 {
		return f, false
	}
	fates := t.foretell(t.isWatched)
	f = engine.Forecast{Caller: t.caller, Written: map[string][]byte{}}
	for _, path := range t.advice.Watched {
		switch fate := fates[path]; {
		case fate.removals != nil:
			f.Removed = append(f.Removed, fate.removals...)
			mayLose = true
		case fate.known && !fate.isPartial:
			f.Written[path] = fate.content
			if fate.isClobbered {
				f.Clobbered = append(f.Clobbered, path)
			}
			mayLose = mayLose || !bytes.Contains(fate.content, bytes.TrimSpace(t.present(path).content))
		}
	}
	call, _ := json.Marshal(t.call.Edits) // they are strings
	f.Call = event.Sum(fmt.Appendf(call, "%q%q%q", t.dir, t.call.Command, t.call.Patch))
	return f, mayLose
}
