package replay

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"sidecar/chain/event"
)

const (
	turnEnded         event.Type = "turn.ended"
	capabilityInvoked event.Type = "capability.invoked"
	privacyEgress     event.Type = "privacy.egress"

	// A longer string in an assistant's event is taken for content. In UTF-16 code units.
	longestLabel = 200
)

func isAssistant(t event.Type) bool { return strings.HasPrefix(string(t), "assistant.") }
func isData(t event.Type) bool      { return strings.HasPrefix(string(t), "data.") }

// facts is what the checks need of a payload.
type facts struct {
	ref      string   // as JSON: that of an assistant.* or data.* event
	payload  string   // of a context.assembled
	turn     string   // the turn that was assembled, or that ended having stepped
	stream   string   // its streamId
	content  []string // the keys of an assistant.* event that hold content
	shredded bool
	sends    bool // an invocation with egress
	unsafe   bool // an invocation with effects and no idempotency key
}

func factsOf(e event.Stored) *facts {
	var ref, turn, stream, stepped, shredded, egress, effects, key gjson.Result
	e.Payload.ForEach(func(name, value gjson.Result) bool {
		switch name.Str {
		case "ref":
			ref = value
		case "turnId":
			turn = value
		case "streamId":
			stream = value
		case "stepped":
			stepped = value
		case "shredded":
			shredded = value
		case "egress":
			egress = value
		case "effects":
			effects = value
		case "idempotencyKey":
			key = value
		}
		return true
	})
	f := facts{stream: streamName(stream)}
	switch {
	case isAssistant(e.Type):
		f.ref, f.content = strings.Clone(ref.Raw), contentKeys(e.Payload)
	case isData(e.Type):
		f.ref, f.shredded = strings.Clone(ref.Raw), e.Type == event.DataDeleted && shredded.Bool()
	case e.Type == event.ContextAssembled:
		f.payload, f.turn = strings.Clone(e.Payload.Raw), strings.Clone(turn.Str)
	case e.Type == turnEnded && stepped.Type != gjson.False:
		f.turn = strings.Clone(turn.Str)
	case e.Type == capabilityInvoked:
		f.sends, f.unsafe = truthy(egress) && egress.Str != "none", effects.Str != "pure" && !truthy(key)
	case f.stream == "":
		return nil
	}
	return new(f)
}

func truthy(v gjson.Result) bool {
	return v.Type == gjson.True || v.Type == gjson.JSON || v.Str != "" || v.Num != 0
}

func streamName(id gjson.Result) string {
	switch {
	case !truthy(id):
		return ""
	case id.Type == gjson.Number:
		return strconv.FormatFloat(id.Num, 'f', -1, 64)
	case id.Type == gjson.JSON:
		return strings.Clone(id.Get("@ugly").Raw)
	}
	return strings.Clone(id.String())
}

// contentKeys lists the keys of long strings, in the order of a JavaScript
// object: those that could index an array first, and then as they first appear.
func contentKeys(payload gjson.Result) (keys []string) {
	if len(payload.Raw) <= longestLabel {
		return nil
	}
	long := map[string]bool{}
	payload.ForEach(func(key, value gjson.Result) bool {
		if _, repeated := long[key.Str]; !repeated {
			keys = append(keys, key.Str)
		}
		long[key.Str] = codeUnits(value.Str) > longestLabel
		return true
	})
	keys = slices.DeleteFunc(keys, func(key string) bool { return !long[key] })
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(arrayIndex(a), arrayIndex(b)) })
	return append([]string(nil), keys...)
}

func arrayIndex(key string) uint64 {
	if n, err := strconv.ParseUint(key, 10, 32); err == nil && strconv.FormatUint(n, 10) == key {
		return n
	}
	return math.MaxUint32
}

func codeUnits(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}
