package room

import (
	"strings"
	"time"
)

// parseDate reads an ISO 8601 date or time. As in JavaScript, a date alone is in UTC and a time with no offset
// is in the local zone.
func parseDate(text string, local *time.Location) (time.Time, bool) {
	date, clock, hasClock := strings.Cut(text, "T")
	if !hasClock {
		return parseAny(text, time.UTC, time.DateOnly, "2006-01", "2006")
	}
	if strings.IndexByte(clock, ':') != len("15") { // Go would take an hour of one digit
		return time.Time{}, false
	}
	if rest, ok := strings.CutPrefix(clock, "24:00"); ok { // the end of the day, which Go does not know
		start, ok := parseDate(date+"T00:00"+rest, local)
		return start.AddDate(0, 0, 1), ok && start.Second() == 0 && start.Nanosecond() == 0
	}
	const minutes, seconds = "2006-01-02T15:04", "2006-01-02T15:04:05"
	return parseAny(text, local, seconds+"Z07:00", seconds+"Z0700", seconds, minutes+"Z07:00", minutes+"Z0700", minutes)
}

func parseAny(text string, zone *time.Location, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
