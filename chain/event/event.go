// Package event is the envelope that every receipt is written in: one JSON
// line in the format of @chatpanel/events 0.2.0.
//
// [Validate] checks a line from any writer. [Parse] reads the envelope of a
// valid one, and [Upcast] reads one that was stored in any version. Keys are
// case-sensitive, so none of them uses encoding/json.
package event

import (
	"time"

	"github.com/tidwall/gjson"
)

// Type says what an event reports and which keys its payload must have.
type Type string

// The types that sidecar writes. [Validate] knows all 24.
const (
	DataCreated          Type = "data.created"
	DataUpdated          Type = "data.updated"
	DataDeleted          Type = "data.deleted"
	PolicyChanged        Type = "policy.changed"
	PolicyGuardDenied    Type = "policy.guard_denied"
	AutomationFired      Type = "automation.fired"
	AutomationSuppressed Type = "automation.suppressed"
	CapabilityActivated  Type = "capability.activated"
	CapabilityRevoked    Type = "capability.revoked"
	CapabilityResulted   Type = "capability.resulted"
	ContextAssembled     Type = "context.assembled"
)

// Event is an envelope, with its payload still in JSON.
type Event struct {
	ID      string
	Host    string
	Seq     int64
	Causes  []string
	At      time.Time // for display; it never decides order
	Type    Type
	Payload []byte
}

// Parse reads one line, which must pass [Validate].
func Parse(line []byte) (Event, error) {
	e, err := validEnvelope(line)
	if err != nil {
		return Event{}, err
	}
	var causes []string
	for _, cause := range e.causes.Array() {
		causes = append(causes, cause.Str)
	}
	return Event{
		ID:      e.id.Str,
		Host:    e.host.Str,
		Seq:     e.seq.Int(),
		Causes:  causes,
		At:      time.UnixMilli(e.at.Int()),
		Type:    Type(e.typ.Str),
		Payload: []byte(e.payload.Raw),
	}, nil
}

// envelope holds a line's top-level values before they are judged.
type envelope struct {
	whole gjson.Result

	v, id, host, seq, causes, at, typ, payload gjson.Result
}

func splitEnvelope(line gjson.Result) (e envelope) {
	e.whole = line
	line.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "v":
			e.v = value
		case "id":
			e.id = value
		case "host":
			e.host = value
		case "seq":
			e.seq = value
		case "causes":
			e.causes = value
		case "at":
			e.at = value
		case "type":
			e.typ = value
		case "payload":
			e.payload = value
		}
		return true
	})
	return e
}
