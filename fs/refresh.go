package fs

import (
	"maps"
	"slices"
	"strings"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// Changed makes a commit visible. When it returns, the kernel serves nothing older.
func (s *Server) Changed(receipts []history.Receipt) {
	s.refresh(func(r *refresh) { r.find(receipts) })
}

func (s *Server) refresh(find func(*refresh)) {
	k := s.kernel
	r := &refresh{kernel: k, listings: map[*inode]bool{}, checked: map[*inode]bool{}, swept: map[*inode]bool{}, shredded: map[event.Digest]bool{}}
	k.reading.Lock()
	find(r)
	k.reading.Unlock()

	// Notifying waits for requests in flight, so no lock of ours may be held.
	if len(r.emptied) > 0 {
		k.scan.wait() // or it could put back what is about to be dropped
	}
	for _, in := range r.replaced {
		k.server.EntryNotify(in.parent.id, in.name)
	}
	for _, in := range slices.AppendSeq(r.emptied, maps.Keys(r.listings)) {
		k.server.InodeNotify(in.id, 0, 0)
	}
}

// refresh finds what the kernel has cached that a commit has outdated.
type refresh struct {
	*kernel
	replaced []*inode        // their names lead elsewhere now, or nowhere
	listings map[*inode]bool // folders whose entries may have changed
	checked  map[*inode]bool // compared with what their names lead to now
	swept    map[*inode]bool // folders that were refreshed whole

	shredded map[event.Digest]bool
	emptied  []*inode // their content is shredded, whether or not a name still leads to them
}

func (r *refresh) find(receipts []history.Receipt) {
	r.path(receiptsDir, "")
	r.path(atDir, "")
	r.rooms()
	// What a link shows depends on other files.
	names, _ := history.Ask(r.view.past, func(s *history.Snapshot) (names []string) {
		for _, file := range s.Unstored() {
			if file.IsLink() {
				names = append(names, file.Name())
			}
		}
		return names
	})
	for _, receipt := range receipts {
		switch record := receipt.Record.(type) {
		case history.Change:
			names = append(names, record.Name())
		case history.Shred:
			r.shredded[record.Ref.Hash] = true
		case history.Approval:
			r.subtree(r.cached(r.inodes.root, pinnedDir))
		case history.RootChange:
			r.subtree(r.cached(r.inodes.root, currentDir))
			r.subtree(r.cached(r.inodes.root, pinnedDir))
			r.path(historyDir, "")
		}
	}
	// Shredding changes the past, and so does storing the same content again.
	if len(r.shredded) > 0 || slices.ContainsFunc(receipts, func(r history.Receipt) bool { return r.Revives }) {
		for _, top := range []string{currentDir, pinnedDir, historyDir, atDir} {
			r.subtree(r.cached(r.inodes.root, top))
		}
		r.findShredded()
	}
	for _, name := range names {
		r.path(currentDir, name)
		r.path(pinnedDir, name)
		r.path(historyDir, name+"/")
	}
}

// findShredded has the kernel drop the pages of shredded content, so that an open descriptor cannot read it.
func (r *refresh) findShredded() {
	r.view.mu.Lock()
	r.view.recent = nil
	r.view.mu.Unlock()
	r.inodes.withLock(func() {
		for _, in := range r.inodes.byID {
			if content, ok := in.file.(stored); ok && r.shredded[content.digest] {
				r.emptied = append(r.emptied, in)
			}
		}
	})
}

// cached returns what the kernel may have cached under a name in dir, or nil.
func (r *refresh) cached(dir *inode, name string) (in *inode) {
	r.inodes.withLock(func() { in = dir.children[name] })
	return in
}

// path refreshes each step of a name below a top folder, as far as the kernel knows it.
func (r *refresh) path(top, name string) {
	in := r.cached(r.inodes.root, top)
	for part := range strings.SplitSeq(name, "/") {
		if in == nil || in.folder == nil {
			return
		}
		r.relist(in)
		in = r.cached(in, part)
		if in != nil {
			r.check(in)
		}
	}
}

// subtree refreshes all that the kernel knows below a folder.
func (r *refresh) subtree(dir *inode) {
	if dir == nil || dir.folder == nil || r.swept[dir] {
		return
	}
	r.swept[dir] = true
	r.relist(dir)
	for _, in := range r.children(dir) {
		r.check(in)
		r.subtree(in)
	}
}

func (r *refresh) children(dir *inode) (children []*inode) {
	r.inodes.withLock(func() { children = slices.Collect(maps.Values(dir.children)) })
	return children
}

// relist has the kernel read a folder's entries anew.
func (r *refresh) relist(dir *inode) {
	if !r.listings[dir] {
		r.listings[dir] = true
		r.inodes.withLock(func() { dir.listing, dir.changed = nil, time.Now() })
	}
}

// check retires an inode that is no longer what its name leads to. A folder stays
// in the table, so that a shell which stands in it goes on seeing the truth.
func (r *refresh) check(in *inode) {
	if r.checked[in] {
		return
	}
	r.checked[in] = true
	if now, err := in.parent.folder.lookup(r.view, in.name); err == nil && now == in.node {
		return
	}
	r.replaced = append(r.replaced, in)
	if in.folder == nil {
		r.inodes.withLock(func() { in.parent.drop(in.name) })
	}
}
