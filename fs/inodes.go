package fs

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// inode is a node that the kernel knows by number. Numbers are never reused.
type inode struct {
	node    // never changes
	id      uint64
	serial  uint64 // what stat shows as its number
	parent  *inode
	name    string
	lookups uint64
	past    bool        // below history/ or at/
	queued  bool        // in inodes.past
	wasRead atomic.Bool // so the kernel probably has its content
	changed time.Time   // when it appeared or, for a folder, when its listing last changed

	children map[string]*inode // what the kernel may have cached under each name
	peak     int               // the most that this map has held
	listing  []listed          // kept while a listing is read in pieces
}

func (dir *inode) adopt(in *inode) {
	if dir.children == nil {
		dir.children = map[string]*inode{}
	}
	dir.children[in.name] = in
	dir.peak = max(dir.peak, len(dir.children))
}

// drop removes a child. A map never shrinks, so one that is mostly empty is made anew.
func (dir *inode) drop(name string) {
	delete(dir.children, name)
	if len(dir.children) < dir.peak/4 {
		dir.children, dir.peak = maps.Collect(maps.All(dir.children)), len(dir.children)
	}
}

// inodes is the table of what the kernel knows.
type inodes struct {
	mu     sync.Mutex
	root   *inode // never changes
	byID   map[uint64]*inode
	lastID uint64
	seed   maphash.Seed // for serials, and for offsets in listings

	past  []*inode       // those of the past, in the order in which the kernel learnt of them
	evict func([]*inode) // asks the kernel to forget them
}

// The kernel forgets only when it is short of memory itself, and the past grows with the log.
const maxPast = 16384

func newInodes() *inodes {
	root := &inode{node: folderNode(top{}), id: fuse.FUSE_ROOT_ID, serial: fuse.FUSE_ROOT_ID, lookups: 1, changed: time.Now()}
	return &inodes{root: root, byID: map[uint64]*inode{root.id: root}, lastID: root.id, seed: maphash.MakeSeed()}
}

func (t *inodes) get(id uint64) (*inode, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if in := t.byID[id]; in != nil {
		return in, nil
	}
	return nil, errStale
}

// register counts a look-up of a node that is about to be given to the kernel.
// The name keeps its number for as long as its node stays the same.
func (t *inodes) register(parent *inode, name string, n node) *inode {
	t.mu.Lock()
	defer t.mu.Unlock()
	in := parent.children[name]
	if in == nil || in.node != n {
		t.lastID++
		in = &inode{node: n, id: t.lastID, serial: t.serial(parent, child{name, n}), parent: parent, name: name, changed: time.Now()}
		in.past = parent.past || parent.parent == nil && (name == historyDir || name == atDir)
		parent.adopt(in)
		t.byID[in.id] = in
	}
	in.lookups++
	if in.past && !in.queued {
		t.enqueue(in)
	}
	return in
}

// serial is the number that stat and a listing show for an entry. It does not depend on the table,
// so it is the same after an eviction, or cp would skip a file "as it was replaced".
func (t *inodes) serial(dir *inode, c child) uint64 {
	switch c.name {
	case ".":
		return dir.serial
	case "..":
		return cmp.Or(dir.parent, dir).serial
	}
	type identity struct {
		dir uint64
		child
	}
	const aboveTheRoot = 1 << 62
	return aboveTheRoot | maphash.Comparable(t.seed, identity{dir.serial, c})>>2
}

// enqueue notes an inode of the past, and evicts the oldest eighth once there are too many.
func (t *inodes) enqueue(in *inode) {
	in.queued = true
	t.past = append(t.past, in)
	if len(t.past) < maxPast {
		return
	}
	oldest := slices.Clone(t.past[:maxPast/8])
	t.past = slices.Delete(t.past, 0, len(oldest))
	for _, in := range oldest {
		in.queued = false
	}
	go t.evict(oldest) // notifying waits for the request that we are in
}

func (t *inodes) forget(id, lookups uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	in := t.byID[id]
	if in == nil || in.parent == nil {
		return
	}
	in.lookups -= min(lookups, in.lookups)
	if in.lookups == 0 {
		delete(t.byID, id)
		if in.parent.children[in.name] == in {
			in.parent.drop(in.name)
		}
	}
}

// withLock runs use while the table is locked.
func (t *inodes) withLock(use func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	use()
}
