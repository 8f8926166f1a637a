package history

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"sidecar/chain"
	"sidecar/chain/event"
)

// Adopted says that the first receipts of the log were transcribed, one for one, from a copy of another record.
type Adopted struct {
	Key        string `json:"key"`        // that record's
	Receipts   int64  `json:"receipts"`   // that the copy had
	Checkpoint string `json:"checkpoint"` // which signs them as they were
	Machine    string `json:"machine"`
	Moves      []Move `json:"moves"`
}

// Move is a folder of the other machine, and its place on this one.
type Move struct {
	From event.Text `json:"from"`
	To   event.Text `json:"to"`
}

func (Adopted) kind() kind { return kind{event.AutomationFired, "adopted"} }

// Transcribe starts a chain, under a new key, with the receipts of a verified log in another folder.
// Each keeps its number and its time, so all that they say of each other still holds.
func Transcribe(lock *chain.Lock, from string, size int64, translate func(payload []byte) []byte) (err error) {
	const batchSize = 4096
	log, err := chain.Open(lock)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	space := uuid.New()
	newID := func(old string) string { return uuid.NewSHA1(space, []byte(old)).String() }
	var batch []chain.Entry
	for line, err := range chain.Lines(from, chain.Position{}, size) {
		if err != nil {
			return err
		}
		e, err := event.Parse(bytes.Clone(line.Bytes))
		if err != nil {
			return fmt.Errorf("receipt %d: %w", line.Seq, err)
		}
		entry := chain.Entry{ID: newID(e.ID), Type: e.Type, At: e.At, Payload: translate(e.Payload), Vouched: true}
		for _, cause := range e.Causes {
			entry.Causes = append(entry.Causes, newID(cause))
		}
		batch = append(batch, entry)
		if len(batch) < batchSize && line.Seq < size-1 {
			continue
		}
		if _, err := log.Append(batch...); err != nil {
			return err
		}
		batch = batch[:0]
	}
	return nil
}

// Moves returns those of each adoption in turn, and within one the most particular first.
func (s *Snapshot) Moves() []Move { return s.progress().Moves }

// IsAwaited reports whether an open incident waits for a name from another machine, and this one has never had it.
func (s *Snapshot) IsAwaited(name string) bool {
	latest, _ := s.Ever().File(name)
	return latest.Deleted && slices.ContainsFunc(s.OpenIncidents(), func(i Incident) bool {
		return i.Loss.Adopted && Within(name, string(i.Loss.Root)) && latest.Seq <= i.Loss.Through
	})
}

func (f *fold) applyAdopted(adopted Adopted) {
	moves := slices.SortedStableFunc(slices.Values(adopted.Moves), func(a, b Move) int { return len(b.From) - len(a.From) })
	f.progress().Moves = append(f.progress().Moves, moves...)
	// What happens on this machine is no part of a burst of the other.
	for _, root := range f.Roots() {
		for _, b := range slices.Clone(f.burstsIn(string(root.Name))) {
			f.forgetBurst(b)
		}
	}
}
