package event

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// CodeSyntax is the [Error.Code] of a line that is not JSON at all.
const CodeSyntax = "JSON_SYNTAX"

// Error says why a line is not an event.
type Error struct {
	Code    string          `json:"code"` // such as JSON_SYNTAX, SHAPE, UPCAST, VERSION, TYPE or PAYLOAD
	Message string          `json:"message"`
	Detail  json.RawMessage `json:"detail"` // the offending value, where the code has one
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

func invalid(code, message string, detail gjson.Result) *Error {
	err := &Error{Code: code, Message: message}
	if detail.Exists() {
		err.Detail = json.RawMessage(detail.Raw)
	}
	return err
}

func misshapen(message string) *Error { return &Error{Code: "SHAPE", Message: message} }

// Validate returns an [*Error] for the first requirement that line fails.
func Validate(line []byte) error {
	_, err := validEnvelope(line)
	return err
}

func validEnvelope(line []byte) (envelope, error) {
	e, err := readEnvelope(string(line))
	if err != nil {
		return e, err
	}
	return e, e.validate()
}

func readEnvelope(line string) (envelope, error) {
	if tooDeep(line) {
		return envelope{}, &Error{Code: CodeSyntax, Message: fmt.Sprintf("values are nested more than %d deep, the limit", maxDepth)}
	}
	if !gjson.Valid(line) {
		return envelope{}, &Error{Code: CodeSyntax, Message: "the line is not JSON"}
	}
	whole := gjson.Parse(line)
	if !container(whole) {
		return envelope{}, misshapen("an event is a JSON object")
	}
	return splitEnvelope(whole), nil
}

// maxDepth bounds the recursion of whatever walks an event.
const maxDepth = 256

func tooDeep(line string) bool {
	if strings.Count(line, "{")+strings.Count(line, "[") <= maxDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(line) && depth <= maxDepth; i++ {
		switch c := line[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == '{' || c == '['):
			depth++
		case !quoted && (c == '}' || c == ']'):
			depth--
		}
	}
	return depth > maxDepth
}

func (e *envelope) validate() error {
	_, known := payloads[Type(e.typ.Str)]
	switch {
	case !number(e.v) || e.v.Num != 1:
		return invalid("VERSION", "v must be the number 1", e.v)
	case !text(e.id):
		return misshapen("id must be text")
	case !text(e.host):
		return misshapen("host must be text")
	case !number(e.seq) || e.seq.Num < 0 || e.seq.Num != math.Trunc(e.seq.Num):
		return misshapen("seq must be a whole number, 0 or more")
	case !listOf(text)(e.causes):
		return misshapen("causes must be a list of ids")
	case !number(e.at):
		return misshapen("at must be a number")
	case !known:
		return invalid("TYPE", fmt.Sprintf("%.60q is not a type of event", e.typ.String()), e.typ)
	case !container(e.payload):
		return misshapen("payload must be an object")
	}
	if names := unmet(Type(e.typ.Str), e.payload); names != nil {
		return invalid("PAYLOAD", "the payload of "+e.typ.Str+" has no valid "+strings.Join(names, " or "), e.typ)
	}
	return nil
}

// A check reports whether a JSON value has some shape.
type check func(gjson.Result) bool

// keys maps the keys that an object must have to the shapes of their values.
type keys map[string]check

func text(v gjson.Result) bool      { return v.Type == gjson.String && v.Str != "" }
func number(v gjson.Result) bool    { return v.Type == gjson.Number && !math.IsInf(v.Num, 0) }
func boolean(v gjson.Result) bool   { return v.IsBool() }
func container(v gjson.Result) bool { return v.Type == gjson.JSON }
func present(v gjson.Result) bool   { return v.Exists() }

func oneOf(words ...string) check {
	return func(v gjson.Result) bool { return slices.Contains(words, v.Str) }
}

func holding(each check) check {
	return func(v gjson.Result) bool {
		ok := container(v)
		v.ForEach(func(_, item gjson.Result) bool {
			ok = ok && each(item)
			return ok
		})
		return ok
	}
}

func listOf(each check) check {
	holds := holding(each)
	return func(v gjson.Result) bool { return v.IsArray() && holds(v) }
}

func object(required keys) check {
	return func(v gjson.Result) bool {
		for key, isValid := range required {
			if !isValid(Member(v, key)) {
				return false
			}
		}
		return true
	}
}

// Member returns the last value of a key, as JavaScript's parser would.
func Member(v gjson.Result, name string) (found gjson.Result) {
	v.ForEach(func(key, value gjson.Result) bool {
		if key.Str == name {
			found = value
		}
		return true
	})
	return found
}

var (
	actor = object(keys{"kind": oneOf("user", "rule", "schedule", "model", "agent", "channel"), "id": text})
	scope = object(keys{"kind": oneOf("global", "site", "tab", "session", "agent"), "id": text})
	class = oneOf("R", "M", "L", "C", "A", "X", "H")
	ref   = object(keys{
		"kind": oneOf("note", "meeting", "chat", "page", "result", "blob", "memory", "brief"),
		"id":   text,
		"hash": text,
	})
)

const capabilityInvoked Type = "capability.invoked"

// unmet names the keys that a payload lacks, or has in another shape than its type requires.
func unmet(t Type, payload gjson.Result) (names []string) {
	for key, isValid := range payloads[t] {
		if !isValid(Member(payload, key)) {
			names = append(names, key)
		}
	}
	if t == capabilityInvoked && Member(payload, "effects").Str != "pure" && !text(Member(payload, "idempotencyKey")) {
		names = append(names, "idempotencyKey")
	}
	slices.Sort(names)
	return names
}

var payloads = map[Type]keys{
	"turn.started":        {"turnId": text},
	"turn.ended":          {"turnId": text},
	"assistant.prompted":  {"turnId": text, "ref": ref},
	"assistant.message":   {"turnId": text, "ref": ref},
	"assistant.reasoning": {"turnId": text, "ref": ref},
	ContextAssembled: {
		"budget": number, "used": number, "reachableCount": number, "parts": container, "resident": listOf(ref),
	},
	"context.attached":   {"ref": ref},
	"context.expanded":   {"ref": ref, "tokens": number},
	"capability.offered": {"capability": text, "reason": text},
	"capability.granted": {"capability": text, "actor": actor},
	"capability.denied":  {"capability": text, "actor": actor},
	CapabilityActivated:  {"capability": text, "classUsed": class},
	CapabilityRevoked:    {"capability": text, "cause": text},
	capabilityInvoked: {
		"capability": text, "actor": actor, "scope": scope,
		"effects": oneOf("pure", "idempotent", "replay-safe", "non-replayable"),
	},
	CapabilityResulted: {
		"capability": text, "ok": boolean, "classUsed": class, "cost": object(keys{"ms": number}),
	},
	"privacy.redacted":   {"counts": holding(number)},
	"privacy.egress":     {"host": text, "redacted": boolean, "controlled": boolean},
	PolicyChanged:        {"dial": text, "actor": actor, "from": present, "to": present},
	PolicyGuardDenied:    {"capability": text, "reason": text},
	DataCreated:          {"ref": ref},
	DataUpdated:          {"ref": ref},
	DataDeleted:          {"ref": ref, "shredded": boolean},
	AutomationFired:      {"ruleId": text, "classUsed": class},
	AutomationSuppressed: {"ruleId": text, "reason": text},
}
