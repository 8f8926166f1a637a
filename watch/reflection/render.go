package reflection

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/rime"
)

// A session's own files. Their bytes are part of the stored format, since the
// writer compares what it finds with what the log says should be there.
const (
	rollingFile = "ROLLING.hbi"
	statusFile  = "STATUS.hbp"
	cyclesDir   = "cycles"
	nextSuffix  = ".next"

	schema = "sidecar.reflection.v1"
)

func cycleFile(number int) string { return fmt.Sprintf("%s/%08d-CYCLE.hbp", cyclesDir, number) }

// row returns a row that says what its cycle saw, and what it did not.
func row(tag string, session event.Text, c history.Cycle, more ...string) string {
	return rime.Format(tag, slices.Concat([]string{"schema", schema, "session", string(session)}, more, []string{
		"cycle", strconv.Itoa(c.Number), "levels", strconv.Itoa(c.Levels), "window", strconv.Itoa(c.Window),
		"forward", c.Forward, "backward", c.Backward, "self_reduction", c.SelfReduction, "commitments", c.Commitments,
		"center_membership", rime.Membership, "center_traversal", rime.Traversal,
		"scope", "OBSERVED_WINDOW_ONLY", "fabricated_future", "0", "raw_messages_read", "0",
	})...)
}

func renderCycle(session event.Text, c history.Cycle) string {
	return row("CYCLE", session, c, "prev", c.Prev, "at", c.At.UTC().Format(time.RFC3339), "index_sha256", c.Index)
}

// CycleDigest returns what the next cycle names as prev.
func CycleDigest(session event.Text, c history.Cycle) string {
	if c.Number == 0 {
		return rime.Genesis
	}
	return rime.Hash(renderCycle(session, c))
}

// renderRolling and renderStatus return "" where there should be no file.

func renderRolling(session event.Text, r history.Reflection) string {
	if r.Cycle.Number == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(row("ROLLING", session, r.Cycle, "cycle_sha256", CycleDigest(session, r.Cycle)))
	for i, leaf := range r.Window {
		level := r.Cycle.Levels - len(r.Window) + i + 1
		text.WriteString(rime.Format("LEAF", "level", strconv.Itoa(level), "center", string(leaf.Center), "sha256", leaf.Hash))
	}
	return text.String()
}

func renderStatus(session event.Text, r history.Reflection) string {
	if r.Run.State == "" {
		return ""
	}
	return row("STATUS", session, r.Cycle, "state", r.Run.State, "reason", string(r.Run.Reason),
		"requested_duration_seconds", strconv.FormatInt(r.Run.Requested, 10), "elapsed_monotonic_seconds", strconv.FormatInt(r.Run.Elapsed, 10),
		"clock_basis", r.Run.Clock, "completion_reason", r.Run.Completion, "runtime_live_inferred", "0",
		"cycle_sha256", CycleDigest(session, r.Cycle), "rolling_sha256", rime.Hash(renderRolling(session, r)))
}

// parseCycle reads back what [row] wrote.
func parseCycle(r rime.Row) history.Cycle {
	at, _ := time.Parse(time.RFC3339, r.Get("at")) // only a cycle's own file has it
	return history.Cycle{
		Number: r.Int("cycle"), Prev: r.Get("prev"), At: at, Levels: r.Int("levels"), Window: r.Int("window"), Index: r.Get("index_sha256"),
		Forward: r.Get("forward"), Backward: r.Get("backward"), SelfReduction: r.Get("self_reduction"), Commitments: r.Get("commitments"),
	}
}

func parseRun(r rime.Row) history.ReflectRun {
	return history.ReflectRun{
		State: r.Get("state"), Reason: event.Text(r.Get("reason")), Clock: r.Get("clock_basis"), Completion: r.Get("completion_reason"),
		Requested: int64(r.Int("requested_duration_seconds")), Elapsed: int64(r.Int("elapsed_monotonic_seconds")),
	}
}
