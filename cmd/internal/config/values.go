package config

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"sidecar/chain/blob"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory"
)

// These types check themselves as they are decoded, so that an error has its line.

// Size is a number of bytes, written as "32MiB", "2 GB" or a plain number.
type Size struct {
	Bytes int64 `toml:"-"`
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	if err != nil || n == 0 || n > math.MaxInt64 || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is not a size; write it as in \"32MiB\" or \"1.5GB\"", text)
	}
	s.Bytes = int64(n)
	return nil
}

// FileSize is a [Size] that one stored version can have.
type FileSize struct {
	Bytes int64 `toml:"-"`
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *FileSize) UnmarshalText(text []byte) error {
	err := (*Size)(f).UnmarshalText(text)
	if err == nil && f.Bytes > blob.MaxSize {
		return fmt.Errorf("%s is more than 1GiB, the limit for one file", text)
	}
	return err
}

// Glob is a pattern relative to a root.
type Glob struct{ pattern string }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (g *Glob) UnmarshalText(text []byte) (err error) {
	g.pattern, err = memory.CleanGlob(string(text))
	return err
}

// Patterns returns globs as the log keeps them.
func Patterns(pin, exclude []Glob) (patterns history.Patterns) {
	for _, glob := range pin {
		patterns.Pin = append(patterns.Pin, event.Text(glob.pattern))
	}
	for _, glob := range exclude {
		patterns.Exclude = append(patterns.Exclude, event.Text(glob.pattern))
	}
	return patterns
}

// PinResponse is what follows when a pin changes: "alarm" or "restore".
type PinResponse struct {
	Restore bool `toml:"-"`
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *PinResponse) UnmarshalText(text []byte) error {
	word := strings.ToLower(strings.TrimSpace(string(text)))
	if p.Restore = word == "restore"; !p.Restore && word != "alarm" {
		return fmt.Errorf("%q is neither \"alarm\" nor \"restore\"", text)
	}
	return nil
}
