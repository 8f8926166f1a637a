package purge

import (
	"bytes"
	"errors"

	"sidecar/chain/blob"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/database"
	"sidecar/memory/plain"
	"sidecar/watch/view"
)

// holding returns the choice of every stored version that has a text, whatever its encoding and line ends.
func holding(v view.View, secret []byte) (c choice) {
	series := v.Past.NewSeries()
	defer series.Close()
	holds := map[event.Digest]bool{}
	c.asked = history.Names{}
	for file := range v.AllStored() {
		if !v.Available(file) {
			continue
		}
		if _, known := holds[file.Ref.Hash]; !known {
			content, err := series.Read(file)
			holds[file.Ref.Hash] = has(content, secret)
			if err != nil && !errors.Is(err, blob.ErrNoKey) {
				c.unread++
			}
		}
		if holds[file.Ref.Hash] {
			c.asked[file.Name()] = true
		}
	}
	c.includes = func(file history.File) bool { return holds[file.Ref.Hash] }
	return c
}

// has reads a database's rows too, since a long value is spread over its pages.
func has(content, secret []byte) bool {
	if database.Is(content) {
		return bytes.Contains(content, secret) || database.Holds(content, secret)
	}
	return bytes.Contains(content, secret) || bytes.Contains(plain.Text(content), secret)
}
