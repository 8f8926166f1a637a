//go:build linux

package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// handedOver returns the payload of each context receipt.
func (w *world) handedOver() (payloads []gjson.Result) {
	w.Helper()
	w.ok("sync")
	for line := range strings.Lines(w.ok("log", "--json")) {
		if gjson.Get(line, "type").Str == "context.assembled" {
			payloads = append(payloads, gjson.Get(line, "payload"))
		}
	}
	return payloads
}

func TestABlockOfAlarmsAloneGetsItsReceipt(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write("CLAUDE.md", instructions)
		begin()
		require.Empty(w, w.ok("context", "--host", "codex"), "there is nothing to say")
		w.write("CLAUDE.md", tampered)
		block := w.ok("context", "--host", "codex")
		require.Contains(w, block, "The pin shop/CLAUDE.md has changed")
		require.Equal(w, block, w.ok("context"), "which is handed to nobody")

		handed := w.handedOver()
		require.Len(w, handed, 1)
		require.Equal(w, "codex", handed[0].Get("agent").Str)
		require.Equal(w, digest(block), handed[0].Get("ref.hash").Str)
		require.Equal(w, "[]", handed[0].Get("resident").Raw)
		w.ok("verify")
	})
}
