package fs

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// How long the kernel may cache a name or its attributes. Commits cut that short.
const cacheFor = 24 * time.Hour

// kernel answers FUSE requests. Whatever it does not define is ENOSYS, and the
// mount's being read-only keeps writes from getting here at all.
type kernel struct {
	fuse.RawFileSystem
	view       *view
	inodes     *inodes
	owner      fuse.Owner
	hiddenBits uint32 // the bits of a mode that are never shown
	server     *fuse.Server
	scan       scan

	// Requests hold this from reading the history to entering the result in the
	// table, so that a refresh sees every node that was read before its commit.
	reading sync.RWMutex
}

func (k *kernel) Init(server *fuse.Server) {
	k.server, k.inodes.evict = server, k.evict
}

// evict has the kernel forget those that nothing uses. Before Linux 6.18 it can only be made to drop
// a name, used or not. That is kept to files, since a shell in a folder would lose its path.
func (k *kernel) evict(oldest []*inode) {
	ids := make([]uint64, len(oldest))
	for i, in := range oldest {
		ids[i] = in.id
	}
	pruned := k.server.PruneNotify(ids)
	if pruned.Ok() {
		return
	}
	for _, in := range oldest {
		if in.folder == nil {
			k.server.EntryNotify(in.parent.id, in.name)
		}
	}
}

// folder returns a folder's inode, and a function to call when done with it.
func (k *kernel) folder(id uint64) (dir *inode, done func(), err error) {
	dir, err = k.inodes.get(id)
	if err != nil || dir.folder == nil {
		return nil, nil, errStale
	}
	if dir.parent == nil {
		return dir, func() {}, nil // no commit changes the top, and its documents are slow
	}
	k.reading.RLock()
	return dir, k.reading.RUnlock, nil
}

func (k *kernel) Lookup(_ <-chan struct{}, header *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	dir, done, err := k.folder(header.NodeId)
	if err != nil {
		return errno(err)
	}
	defer done()
	n, err := lookupIn(dir.folder, k.view, name)
	if err == nil {
		k.fillEntry(out, k.inodes.register(dir, name, n))
	}
	return errno(err)
}

func (k *kernel) Forget(id, lookups uint64) { k.inodes.forget(id, lookups) }

func (k *kernel) fillEntry(out *fuse.EntryOut, in *inode) {
	out.NodeId = in.id
	k.fillAttr(&out.Attr, in)
	out.SetAttrTimeout(cacheFor)
	if !in.uncached {
		out.SetEntryTimeout(cacheFor)
	}
}

func (k *kernel) fillAttr(attr *fuse.Attr, in *inode) {
	modTime := in.modTime
	if modTime.IsZero() {
		k.inodes.withLock(func() { modTime = in.changed })
	}
	*attr = fuse.Attr{
		Ino: in.serial, Mode: in.fileType() | in.mode&^k.hiddenBits, Nlink: 1, Owner: k.owner,
		Size: uint64(in.size), Blocks: uint64(in.size+511) / 512,
	}
	attr.SetTimes(&modTime, &modTime, &modTime)
}

func (k *kernel) GetAttr(_ <-chan struct{}, request *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	in, err := k.inodes.get(request.NodeId)
	if err == nil {
		k.fillAttr(&out.Attr, in)
		out.SetTimeout(cacheFor)
	}
	return errno(err)
}

// Open and OpenDir answer ENOSYS, which tells the kernel never to ask again.

func (k *kernel) Open(_ <-chan struct{}, _ *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	out.OpenFlags = fuse.FOPEN_KEEP_CACHE
	return k.declineIf(fuse.CAP_NO_OPEN_SUPPORT)
}

func (k *kernel) OpenDir(<-chan struct{}, *fuse.OpenIn, *fuse.OpenOut) fuse.Status {
	return k.declineIf(capNoOpenDir)
}

func (k *kernel) declineIf(capability uint64) fuse.Status {
	if k.server.KernelSettings().Flags64()&capability != 0 {
		return fuse.ENOSYS
	}
	return fuse.OK
}

func (k *kernel) Flush(<-chan struct{}, *fuse.FlushIn) fuse.Status { return fuse.ENOSYS }

func (k *kernel) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	*out = fuse.StatfsOut{Bsize: 4096, Frsize: 4096, NameLen: 255}
	return fuse.OK
}

func (k *kernel) Read(_ <-chan struct{}, request *fuse.ReadIn, buf []byte) (fuse.ReadResult, fuse.Status) {
	in, err := k.inodes.get(request.NodeId)
	if err != nil || in.file == nil {
		return nil, errno(errStale)
	}
	in.wasRead.Store(true)
	isScan := k.scan.follow(request.Pid, request.Offset)
	if isScan {
		k.readAhead(in, request.Pid)
	}
	data, err := in.file.read(k.view, buf[:request.Size], int64(request.Offset))
	if err != nil {
		return nil, errno(err) // beside any result, go-fuse would drop the error
	}
	return fuse.ReadResultData(data), fuse.OK
}

// listed is a child at its offset in a listing. With no handle to hold a
// reader's place, the offset is a hash of the name: entries that come and go
// then move no other entry.
type listed struct {
	child
	offset uint64
}

func (k *kernel) ReadDir(_ <-chan struct{}, request *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return errno(k.readDir(request, func(_ *inode, entry fuse.DirEntry, _ node) bool { return out.AddDirEntry(entry) }))
}

func (k *kernel) ReadDirPlus(_ <-chan struct{}, request *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return errno(k.readDir(request, func(dir *inode, entry fuse.DirEntry, n node) bool {
		looked := out.AddDirLookupEntry(entry)
		if looked != nil && !n.uncached {
			k.fillEntry(looked, k.inodes.register(dir, entry.Name, n))
		}
		return looked != nil
	}))
}

func (k *kernel) readDir(request *fuse.ReadIn, add func(dir *inode, entry fuse.DirEntry, n node) bool) error {
	dir, done, err := k.folder(request.NodeId)
	if err != nil {
		return err
	}
	defer done()
	var listing []listed
	k.inodes.withLock(func() { listing = dir.listing })
	if listing == nil || request.Offset == 0 {
		if listing, err = k.list(dir); err != nil {
			return err
		}
	}
	next, _ := slices.BinarySearchFunc(listing, request.Offset+1, func(l listed, offset uint64) int {
		return cmp.Compare(l.offset, offset)
	})
	for _, l := range listing[next:] {
		entry := fuse.DirEntry{Name: l.name, Ino: k.inodes.serial(dir, l.child), Mode: l.node.fileType(), Off: l.offset}
		fitted := add(dir, entry, l.node)
		if !fitted {
			break
		}
	}
	if next == len(listing) {
		listing = nil // the reader has reached the end
	}
	k.inodes.withLock(func() { dir.listing = listing })
	return nil
}

func (k *kernel) list(dir *inode) ([]listed, error) {
	children, err := dir.folder.list(k.view)
	dots := node{folder: dir.folder, uncached: true}
	listing := append(make([]listed, 0, len(children)+2), listed{child{".", dots}, 1}, listed{child{"..", dots}, 2})
	for _, c := range children {
		listing = append(listing, listed{c, 3 + maphash.String(k.inodes.seed, c.name)>>2})
	}
	slices.SortFunc(listing, func(a, b listed) int { return cmp.Compare(a.offset, b.offset) })
	return listing, err
}
