package history

import (
	"errors"
	"io/fs"
	"sync"

	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// keyring lists the records of each stored content, from the key files alone.
type keyring map[event.Digest][]blob.Place

func readKeyring(dir string, from blob.Place) (keyring, error) {
	k := keyring{}
	for stored, err := range blob.Keys(blobsDir(dir), from) {
		if err != nil {
			return nil, err
		}
		k[stored.Digest] = append(k[stored.Digest], stored.Place)
	}
	return k, nil
}

func (k keyring) find(digest event.Digest) []blob.Place { return k[digest] }

// Contents reads stored content from the key files alone, so it needs neither
// the index nor the lock. It is safe for concurrent use, and beside a writer.
type Contents struct {
	state string

	mu   sync.Mutex
	keys keyring
	end  blob.Place // of the keys, just before they were listed
}

// OpenContents lists what a state folder has stored.
func OpenContents(dir string) (*Contents, error) {
	c := &Contents{state: dir}
	return c, c.list()
}

func (c *Contents) list() (err error) {
	c.end = blob.End(blobsDir(c.state))
	c.keys, err = readKeyring(c.state, blob.Place{})
	return err
}

func (c *Contents) listed() (keyring, blob.Place) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.keys, c.end
}

// Read returns the content that has a digest. The error is [fs.ErrNotExist] if
// it has no key, and [blob.ErrDamaged] if its keys do not lead to it.
func (c *Contents) Read(digest event.Digest) ([]byte, error) {
	content, err := c.read(digest)
	if errors.Is(err, blob.ErrDamaged) && !c.hasKey(digest) {
		return nil, fs.ErrNotExist
	}
	return content, err
}

// read lists the keys again if it fails and a writer has added some, which may be for records that it moved.
func (c *Contents) read(digest event.Digest) ([]byte, error) {
	packs := blob.OpenPacks(blobsDir(c.state))
	defer packs.Close()
	for try := 1; ; try++ {
		keys, end := c.listed()
		content, err := packs.Read(digest, keys.find)
		if !errors.Is(err, blob.ErrDamaged) || blob.End(blobsDir(c.state)) == end || try == mostTries {
			return content, err
		}
		if err := c.listAgain(end); err != nil {
			return nil, err
		}
	}
}

func (c *Contents) listAgain(stale blob.Place) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.end != stale {
		return nil
	}
	return c.list()
}

// hasKey reports false for content that was shredded since it was listed.
func (c *Contents) hasKey(digest event.Digest) bool {
	keys, _ := c.listed()
	for _, at := range keys[digest] {
		for stored, err := range blob.Keys(blobsDir(c.state), at) {
			if err != nil || stored.Place == at {
				return true
			}
			break
		}
	}
	return false
}
