package history

import (
	"errors"
	"io/fs"
	"sync"

	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// Contents reads stored content from the key files alone, so it needs neither
// the index nor the lock. It is safe for concurrent use, and beside a writer.
type Contents struct {
	state string
	mu    sync.Mutex
	keys  *keyring
}

// OpenContents lists what a state folder has stored.
func OpenContents(dir string) (*Contents, error) {
	c := &Contents{state: dir}
	_, err := c.newerThan(nil)
	return c, err
}

// newerThan returns the list of keys, which it reads again if it is still the stale one.
func (c *Contents) newerThan(stale *keyring) (*keyring, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keys == stale {
		keys, err := readKeyring(c.state)
		if err != nil {
			return nil, err
		}
		c.keys = &keys
	}
	return c.keys, nil
}

// Read returns the content that has a digest. The error is [fs.ErrNotExist] if
// it has no key, and [blob.ErrDamaged] if its key does not lead to it.
func (c *Contents) Read(digest event.Digest) ([]byte, error) {
	for keys, err := c.newerThan(nil); ; keys, err = c.newerThan(keys) {
		if err != nil {
			return nil, err
		}
		places := keys.places[digest]
		if len(places) == 0 {
			return nil, fs.ErrNotExist
		}
		at := places[len(places)-1]
		// If the key has gone since it was listed, a writer shredded or moved the content.
		if content, err := blob.Read(keys.dir, digest, at); !errors.Is(err, blob.ErrDamaged) || keys.stillHas(at) {
			return content, err
		}
	}
}

func (k keyring) stillHas(at blob.Place) bool {
	for stored, err := range blob.Keys(k.dir, at) {
		return err != nil || stored.Place == at
	}
	return false
}
