package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"filippo.io/age"
)

// Source reads the copies in a destination.
type Source struct {
	address    string
	store      objects
	identities []age.Identity
}

// Open returns a reader of a destination. With no identity it can only check points against their names.
func Open(ctx context.Context, from Destination, identities []age.Identity) (*Source, error) {
	store, err := from.open(ctx)
	return &Source{from.Address, store, identities}, err
}

// Copy is one that an identity opens.
type Copy struct {
	ID     string
	Header // of its last point that opens
	points []point
}

// Copies returns those that the identities open, the fullest first. It fails if there is none.
func (s *Source) Copies(ctx context.Context) (copies []Copy, err error) {
	listed, err := s.store.list(ctx, "")
	if err != nil {
		return nil, err
	}
	byID := map[string][]point{}
	for _, p := range pointsIn(listed) {
		byID[p.copy] = append(byID[p.copy], p)
	}
	whyNone := fmt.Errorf("nothing has been copied to %s yet", s.address)
	for id, points := range byID {
		header, err := s.lastHeader(ctx, points)
		switch {
		case err == nil:
			copies = append(copies, Copy{id, header, points})
		case errors.As(err, new(*DamageError)):
			whyNone = err
		case !errors.Is(err, ErrWrongIdentity):
			return nil, err
		case !errors.As(whyNone, new(*DamageError)):
			whyNone = err
		}
	}
	if len(copies) == 0 {
		return nil, whyNone
	}
	slices.SortFunc(copies, func(a, b Copy) int { return cmp.Or(cmp.Compare(b.Receipts, a.Receipts), b.At.Compare(a.At)) })
	return copies, nil
}

func (s *Source) lastHeader(ctx context.Context, points []point) (header Header, err error) {
	for _, p := range slices.Backward(points) {
		var r *pointReader
		r, err = s.open(ctx, p)
		if err == nil {
			r.zstd.Close()
			return r.Header, nil
		} else if !errors.As(err, new(*DamageError)) {
			break
		}
	}
	return Header{}, err
}

// fetch returns a point's bytes, if they are those that its name says.
func (s *Source) fetch(ctx context.Context, p point) ([]byte, error) {
	encrypted, err := s.store.get(ctx, p.name())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, damaged("%s is missing", p.name())
	case err == nil && sumOf(encrypted) != p.sum:
		return nil, damaged("%s has been changed, or cut short", p.name())
	}
	return encrypted, err
}

func (s *Source) open(ctx context.Context, p point) (*pointReader, error) {
	encrypted, err := s.fetch(ctx, p)
	if err != nil {
		return nil, err
	}
	return openPoint(p, encrypted, s.identities)
}

// Choose returns the copy to adopt: the fullest, if all are of one machine. A copy from which another
// of them was adopted does not count, unless it has grown since.
func Choose(copies []Copy) (Copy, bool) {
	current := slices.DeleteFunc(slices.Clone(copies), func(c Copy) bool {
		return slices.ContainsFunc(copies, func(later Copy) bool {
			return later.Adopted.Key == c.Key && later.Adopted.Receipts >= c.Receipts
		})
	})
	if len(current) == 0 || slices.ContainsFunc(current, func(c Copy) bool { return c.Machine != current[0].Machine }) {
		return Copy{}, false
	}
	return current[0], true
}
