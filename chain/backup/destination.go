package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// object is a file in a destination. Its name is a path with one folder at most.
type object struct {
	name string
	size int64
}

// objects is a folder, or a prefix in a bucket.
type objects interface {
	// prepare makes the folder or the bucket if need be.
	prepare(ctx context.Context) error
	// put returns once an object is durable. It appears whole or not at all.
	put(ctx context.Context, name string, data []byte) error
	// get fails with [fs.ErrNotExist] if there is no such object.
	get(ctx context.Context, name string) ([]byte, error)
	// list returns the objects in one folder, or with "" in all of them.
	list(ctx context.Context, folder string) ([]object, error)
	// remove succeeds if there is no such object.
	remove(ctx context.Context, name string) error
	// settle makes durable the removals from a folder, which a run that was cut short may not have done.
	settle(ctx context.Context, folder string) error
}

// Destination is where copies are kept. It holds no secret.
type Destination struct {
	Address string `json:"address"` // an absolute path, or s3://BUCKET/PREFIX
	S3      S3     `json:"s3,omitzero"`
}

const s3Scheme = "s3://"

// IsS3 reports whether an address is that of a bucket.
func IsS3(address string) bool { return strings.HasPrefix(strings.ToLower(address), s3Scheme) }

// NewDestination takes how to reach a bucket from the environment.
func NewDestination(address string) (Destination, error) {
	if !IsS3(address) {
		return Destination{Address: address}, nil
	}
	s3, err := s3FromEnvironment()
	return Destination{Address: s3Scheme + strings.TrimRight(address[len(s3Scheme):], "/"), S3: s3}, err
}

func (d Destination) connect() (objects, error) {
	if IsS3(d.Address) {
		return d.S3.connect(d.Address[len(s3Scheme):])
	}
	return folder(d.Address), nil
}

// The mark tells a destination from an empty mount point. Only [Destination.Mark] writes it.
const (
	markName = "sidecar-backup.txt"
	markText = "Each folder here is a copy of a record of sidecar's, encrypted with age.\nTo read one: sidecar adopt FOLDER --identity FILE, where FOLDER holds this file.\n"
)

// ErrNoMark means that no copy has been set up in a destination, or that its disk is away.
var ErrNoMark = errors.New("is not there, is not mounted, or is not what backup init was given: it has no " + markName)

// open fails unless the destination is marked.
func (d Destination) open(ctx context.Context) (objects, error) {
	store, err := d.connect()
	if err != nil {
		return nil, err
	}
	_, err = store.get(ctx, markName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s %w", d.Address, ErrNoMark)
	}
	return store, err
}

// Mark makes a destination ready for copies, if it is not.
func (d Destination) Mark(ctx context.Context) error {
	store, err := d.connect()
	if err != nil {
		return err
	}
	if err := store.prepare(ctx); err != nil {
		return err
	}
	_, err = store.get(ctx, markName)
	if errors.Is(err, fs.ErrNotExist) {
		return store.put(ctx, markName, []byte(markText))
	}
	return err
}
