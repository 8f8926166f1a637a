package hook

import (
	"context"
	"encoding/json"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/watch/pins"
)

// callKey is the same before and after a tool's call. Where the host numbers none, the edits themselves tell it.
func (t *turn) callKey() string {
	if t.call.ToolUse != "" {
		return t.call.ToolUse
	}
	edits, _ := json.Marshal(t.call.Edits) // they are strings
	return event.Sum(edits).String()
}

// asksPerson reports whether a question surely reaches a person.
func (t *turn) asksPerson() bool {
	inMode := t.agent.Wire.AsksPerson
	return inMode != nil && inMode(t.call.Mode)
}

// reachesOwner reports whether a question is not known to be passed over.
func (t *turn) reachesOwner() bool { return t.asksPerson() || t.agent.Wire.CanAsk && t.call.Mode == "" }

// mayBeAllowed reports whether the call is an edit about which a person would be asked.
func (t *turn) mayBeAllowed() bool { return len(t.call.Edits) > 0 && t.asksPerson() }

// exactEdit returns what a call would do to a file, if that is known to the byte and a person would be asked about it.
func (t *turn) exactEdit(path string) (history.Consent, bool) {
	if !t.mayBeAllowed() {
		return history.Consent{}, false
	}
	after, _, known := t.outcome(path)
	edit := history.Consent{Path: event.Text(path), To: event.Sum(after)}
	if t.disk.exists(path) {
		edit.From = event.Sum(t.present(path).content)
	}
	return edit, known
}

// noteQuestion remembers the bytes that a call would give to pins, so that a Yes approves those.
// If that fails, the edit is an alarm as any other is.
func (t *turn) noteQuestion(ctx context.Context) {
	question := engine.Question{Caller: t.caller, Call: t.callKey()}
	for _, p := range t.advice.Protected {
		if edit, exact := t.exactEdit(p.Path); exact && p.Protection == pins.PinnedByDefault {
			question.Edits = append(question.Edits, edit)
		}
	}
	if len(question.Edits) > 0 {
		_, _ = Within(ctx, time.Second, func(ctx context.Context) (bool, error) {
			return client.Ask(ctx, t.Session, engine.NoteQuestion, question)
		})
	}
}
