package history

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// Damage is a version that a receipt calls stored and the store cannot give back.
type Damage struct {
	Name   event.Text   `json:"name"`
	Seq    int64        `json:"seq"`
	Hash   event.Digest `json:"hash"`
	Reason string       `json:"reason"`
}

// VersionReport is the result of [VerifyVersions]. Equal content counts once.
type VersionReport struct {
	Verified    int      `json:"verified"`
	Unavailable int      `json:"unavailable"` // shredded: their receipts verify, and their content is gone
	Damaged     []Damage `json:"damaged"`
}

// VerifyVersions reads back every version that the receipts under a verified
// head call stored. It trusts no cache.
func VerifyVersions(dir string, head chain.Head) (VersionReport, error) {
	return VerifyCopied(dir, dir, head)
}

// VerifyCopied is [VerifyVersions] for a log in one state folder, and versions in another.
func VerifyCopied(logState, dir string, head chain.Head) (VersionReport, error) {
	report := VersionReport{Damaged: []Damage{}}
	stored, shredded := map[event.Digest]Damage{}, map[event.Digest]bool{}
	for r, err := range Receipts(logState, chain.Position{}, head.Size) {
		if err != nil {
			return report, err
		}
		var ref event.Ref
		switch record := r.Record.(type) {
		case Change:
			ref = record.Ref
			ref.Stored = ref.Stored && !record.Deleted
		case Context:
			ref = record.Ref
		case Shred:
			delete(stored, record.Ref.Hash)
			shredded[record.Ref.Hash] = true
		}
		if _, seen := stored[ref.Hash]; ref.Stored && !seen {
			stored[ref.Hash] = Damage{Name: ref.ID, Seq: r.Seq, Hash: ref.Hash}
			delete(shredded, ref.Hash)
		}
	}
	if chain.IsMirror(dir) {
		report.Unavailable = len(stored) + len(shredded)
		return report, nil
	}
	contents, err := OpenContents(dir)
	if err != nil {
		return report, err
	}
	var (
		checks errgroup.Group
		mu     sync.Mutex
	)
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for digest, version := range stored {
		checks.Go(func() error {
			_, err := contents.read(digest)
			if !errors.Is(err, blob.ErrDamaged) {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			version.Reason = err.Error()
			report.Damaged = append(report.Damaged, version)
			return nil
		})
	}
	err = checks.Wait()
	report.Verified, report.Unavailable = len(stored)-len(report.Damaged), len(shredded)
	slices.SortFunc(report.Damaged, func(a, b Damage) int { return cmp.Compare(a.Seq, b.Seq) })
	return report, err
}
