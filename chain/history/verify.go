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
	Verified int      `json:"verified"`
	Damaged  []Damage `json:"damaged"`
}

// keyring lists every copy of each stored content, from the key files alone.
type keyring struct {
	dir    string
	places map[event.Digest][]blob.Place
}

func readKeyring(dir string) (keyring, error) {
	k := keyring{blobsDir(dir), map[event.Digest][]blob.Place{}}
	for stored, err := range blob.Keys(k.dir, blob.Place{}) {
		if err != nil {
			return k, err
		}
		k.places[stored.Digest] = append(k.places[stored.Digest], stored.Place)
	}
	return k, nil
}

// check reads the copy that the index would: the last.
func (k keyring) check(digest event.Digest) error {
	places := k.places[digest]
	if len(places) == 0 {
		return errNoKey
	}
	_, err := blob.Read(k.dir, digest, places[len(places)-1])
	return err
}

// VerifyVersions reads back every version that the receipts under a verified
// head call stored. It trusts no cache.
func VerifyVersions(dir string, head chain.Head) (VersionReport, error) {
	report := VersionReport{Damaged: []Damage{}}
	keys, err := readKeyring(dir)
	if err != nil {
		return report, err
	}
	var (
		checks errgroup.Group
		mu     sync.Mutex
		seen   = map[event.Digest]bool{}
	)
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for r, err := range Receipts(dir, chain.Position{}, head.Size) {
		if err != nil {
			return report, errors.Join(err, checks.Wait())
		}
		change, ok := r.Record.(Change)
		if !ok || !change.Ref.Stored || seen[change.Ref.Hash] {
			continue
		}
		seen[change.Ref.Hash] = true
		checks.Go(func() error {
			err := keys.check(change.Ref.Hash)
			if !errors.Is(err, blob.ErrDamaged) {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			report.Damaged = append(report.Damaged, Damage{change.Ref.ID, change.Seq, change.Ref.Hash, err.Error()})
			return nil
		})
	}
	err = checks.Wait()
	report.Verified = len(seen) - len(report.Damaged)
	slices.SortFunc(report.Damaged, func(a, b Damage) int { return cmp.Compare(a.Seq, b.Seq) })
	return report, err
}
