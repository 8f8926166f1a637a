package event

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Stored is an event as any writer may have left it. Its strings are parts of its line.
type Stored struct {
	ID, Host string
	Seq      float64 // other writers' numbers need not fit an int64
	Causes   []string
	Type     Type
	Payload  gjson.Result
	Whole    gjson.Result
}

// Upcast raises a stored event to version 1 and validates it. There has been no
// other version, so any other fails. With an [*Error] comes what could be read.
func Upcast(line string) (Stored, error) {
	e, err := readEnvelope(line)
	if err != nil {
		return Stored{}, err
	}
	stored := Stored{ID: e.id.Str, Host: e.host.Str, Seq: e.seq.Num, Type: Type(e.typ.Str), Payload: e.payload, Whole: e.whole}
	for _, cause := range e.causes.Array() {
		stored.Causes = append(stored.Causes, cause.Str)
	}
	switch version := asNumber(e.v); {
	case version < 1:
		return stored, invalid("UPCAST", "the event's version is older than any that is known", e.v)
	case version > 1:
		return stored, invalid("UPCAST", "the event's version is newer than 1, the last that this sidecar reads", e.v)
	}
	return stored, e.validate()
}

// asNumber converts a value as JavaScript does to compare it with a number,
// so that a bad version gets the same code here as from the format's own library.
func asNumber(v gjson.Result) float64 {
	switch {
	case !v.Exists() || v.IsObject():
		return math.NaN()
	case v.IsArray():
		items := v.Array()
		if len(items) == 0 {
			return 0
		} else if len(items) > 1 || items[0].IsBool() {
			return math.NaN()
		}
		return asNumber(items[0])
	case v.Type == gjson.String:
		return parseNumber(strings.TrimSpace(v.Str))
	}
	return v.Float()
}

func parseNumber(text string) float64 {
	if text == "" {
		return 0
	}
	if strings.Trim(text, "0123456789.eE+-") == "" || strings.TrimLeft(text, "+-") == "Infinity" {
		if n, err := strconv.ParseFloat(text, 64); !errors.Is(err, strconv.ErrSyntax) {
			return n
		}
	} else if n, err := strconv.ParseUint(text, 0, 64); !errors.Is(err, strconv.ErrSyntax) && !strings.Contains(text, "_") {
		return float64(n) // 0x, 0o or 0b
	}
	return math.NaN()
}
