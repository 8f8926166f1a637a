package history

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Point is a moment in a history: just after a receipt, or a time.
type Point struct {
	Seq  int64
	Time time.Time // if not zero, Seq is unused
	Day  bool      // Time starts a day, and the point is that day's end
}

var (
	age     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{1,9}[smhdw])+$`) })
	agePart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\d+)(.)`) })
	units   = map[string]int64{"s": 1, "m": 60, "h": 60 * 60, "d": 24 * 60 * 60, "w": 7 * 24 * 60 * 60}
)

// CompactTime is the layout of a time inside a file name.
const CompactTime = "20060102T150405Z"

// ParsePoint reads a receipt's seq, an RFC 3339 time, a date, or an age such as
// 2h or 3d. Dates, and times with no offset, are in now's zone.
func ParsePoint(text string, now time.Time) (Point, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	if seq, err := strconv.ParseUint(strings.TrimPrefix(word, "#"), 10, 53); err == nil {
		return Point{Seq: int64(seq)}, nil
	}
	if age().MatchString(word) {
		seconds := now.Unix()
		for _, part := range agePart().FindAllStringSubmatch(word, -1) {
			n, _ := strconv.ParseInt(part[1], 10, 64) // the pattern bounds it
			seconds = max(seconds-n*units[part[2]], 0)
		}
		return Point{Time: time.Unix(seconds, int64(now.Nanosecond()))}, nil
	}
	word = strings.Replace(strings.ToUpper(word), " ", "T", 1)
	if t, err := time.Parse(CompactTime, word); err == nil {
		return Point{Time: t}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, word, now.Location()); err == nil && !t.IsZero() {
			return Point{Time: t, Day: layout == time.DateOnly}, nil
		}
	}
	return Point{}, fmt.Errorf("%q is not a point: give a receipt's number, a time such as 2026-01-31T09:00:00Z, a date, or an age such as 2h or 3d", text)
}

// Start returns the point just before a day begins. Any other point is its own start.
func (p Point) Start() Point {
	if p.Day {
		return Point{Time: p.Time.Add(-time.Millisecond)}
	}
	return p
}

// Resolve returns the last receipt at or before a point, or -1 if there is none.
func (s *Snapshot) Resolve(p Point) (int64, error) {
	switch {
	case p.Day:
		return s.SeqAt(p.Time.AddDate(0, 0, 1).Add(-time.Millisecond)), nil
	case !p.Time.IsZero():
		return s.SeqAt(p.Time), nil
	case p.Seq >= s.End().Seq:
		return 0, fmt.Errorf("there is no receipt %d; the last is %d", p.Seq, s.End().Seq-1)
	}
	return p.Seq, nil
}

// SeqAt is [Snapshot.Resolve] for a time.
func (s *Snapshot) SeqAt(t time.Time) int64 {
	if key, seq := s.bucket(timesBucket).seekBefore(int64Bytes(max(t.UnixMilli(), -1) + 1)); key != nil {
		return bytesInt64(seq)
	}
	return -1
}
