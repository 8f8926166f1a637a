package scan

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/memory/pin"
	"sidecar/memory/rime"
	"sidecar/memory/room"
	"sidecar/watch/text"
)

// DefaultMaxFile is the length of the longest file that is stored, unless
// configured otherwise. Pinned blocks are found in files this long in any case.
const DefaultMaxFile = 32 << 20

// buffer holds most files, so that a scan does not allocate for each.
type buffer [32 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// file reads a regular file or a link, unless its stamp shows that it need not.
func (w *walk) file(e entry) error {
	name := w.root.NameOf(e.rel)
	if w.Listener != nil && slices.Contains(w.root.Volumes, event.Text(e.rel)) {
		e = w.stat(e)
		w.Listener.Add(w.root, w.root.RealPath(e.rel), e.info.ID) // its folder hears nothing of it
		e = w.stat(e)
	}
	e = w.withJournals(e)
	if e.was != nil && w.door.Load().Unchanged(e.info, e.was.Stamp) && !w.Reread(name) &&
		(e.was.Withheld != history.Oversize || e.was.Size > w.MaxFile) {
		return nil
	}
	buf := buffers.Get().(*buffer)
	defer buffers.Put(buf)
	v, err := w.read(buf[:], e)
	if err != nil {
		return w.failed(e, err)
	}
	isNews := false
	if !v.IsLink() {
		if isNews, err = w.store(&v, e); err != nil {
			return err
		}
	}
	isNews = isNews || e.was == nil || !e.was.Same(v.File) || w.isRestamped(e, v)
	if isNews {
		v.Folders = w.folderModes(e.rel)
	} else if w.Sighted == nil || e.was.Sighting == v.Sighting {
		return nil
	}
	isInitial := !w.root.Scanned && e.was == nil || w.isFirstSnapshot(v)
	return w.tell(finding{change: history.Change{File: v.File, Created: e.was == nil, Initial: isInitial}, isNews: isNews})
}

// isRestamped reports whether a room's file has a new time, on which the room's staleness rests.
func (w *walk) isRestamped(e entry, v Version) bool {
	section, _, _ := strings.Cut(e.rel, "/")
	if e.was.ModTime.Equal(v.ModTime) || !room.Matters(e.rel) {
		return false
	}
	_, err := w.door.Load().Stat(section + "/ROOM.md")
	return err == nil
}

// Version is a file as it was just read. It is not yet marked as stored.
type Version struct {
	history.File
	Content []byte // nil if the file is too long to store
	Info    confine.Info
}

// ReadVersion fingerprints the link or regular file at rel, as the version of a name.
// Its content is in buf if it fits.
func ReadVersion(door *confine.Root, buf []byte, rel, name string, info confine.Info, maxFile int64) (Version, error) {
	if info.Kind == confine.Symlink {
		target, err := door.ReadLink(rel)
		v := newVersion(door, name, event.Sum([]byte(target)), info, info.Fresh())
		v.Link, v.Size = event.Text(target), int64(len(target))
		return v, err
	}
	keep := maxFile
	if pin.IsMarkdown(name) {
		keep = max(keep, DefaultMaxFile)
	}
	content, err := door.ReadInto(buf, rel, keep)
	v := newVersion(door, name, content.Hash, content.Info, content.Fresh)
	v.Inode = content.Inode
	v.Content = content.Bytes
	if pin.IsMarkdown(name) {
		for _, block := range pin.Blocks(v.Content) {
			v.Blocks = append(v.Blocks, event.Sum(v.Content[block.Start:block.End]))
		}
	}
	return v, err
}

func newVersion(door *confine.Root, name string, hash event.Digest, info confine.Info, fresh bool) Version {
	file := history.File{Ref: history.FileRef(name, hash, false), Size: info.Size, Mode: info.Mode, ModTime: info.ModTime.UTC()}
	if year := file.ModTime.Year(); year < 0 || year > 9999 {
		file.ModTime = time.Unix(0, 0).UTC() // RFC 3339 cannot say it
	}
	if !fresh {
		file.Stamp = door.Stamp(info)
	}
	return Version{File: file, Info: info}
}

// store keeps a file's content unless it must be withheld. It reports whether
// that revives content that was shredded, which needs a receipt.
func (w *walk) store(v *Version, e entry) (revived bool, err error) {
	unchanged := e.was != nil && e.was.Ref.Stored && e.was.SameContent(v.File)
	switch {
	case IsRimeIndex(e.rel):
		v.Withheld = history.RimeIndex
	case unchanged && v.Info.Links > 1 && e.was.Inode != 0:
		v.Inode = e.was.Inode // a stranger with the same bytes does not become ours
	case unchanged:
	case v.Size > w.MaxFile:
		v.Withheld = history.Oversize
	case v.Info.Links > 1:
		ours, err := w.isOurs(*v, e)
		if err != nil {
			return false, err
		} else if !ours {
			v.Withheld = history.HardLink
		}
	}
	// Content that was read on purpose, or has no stamp, is offered even if unchanged:
	// the store may have lost it.
	v.Ref.Stored = v.Withheld == ""
	if !v.Ref.Stored || v.Content == nil || unchanged && e.was.Stamp != 0 && !w.Reread(v.Name()) || w.ctx.Err() != nil {
		return false, w.ctx.Err()
	}
	if unchanged && e.was.Stamp == 0 {
		revived, err = history.Ask(w.Past, func(s *history.Snapshot) bool { return !s.Available(*e.was) })
	}
	if err != nil {
		return false, err
	}
	return revived, w.Keep(*v, unchanged)
}

// isOurs reports whether a file with several names may be stored: it was before, as when a backup has
// linked to it, or it is an edit of what was, or all its names are in the roots, or the owner has approved it.
func (w *walk) isOurs(v Version, e entry) (bool, error) {
	if e.was != nil && e.was.Ref.Stored && (v.Inode != 0 && e.was.Inode == v.Inode || w.isEdit(*e.was, v)) {
		return true, nil
	}
	stored, err := w.storedInodes()
	if err != nil || stored[v.Inode] || w.census()[v.Info.ID] >= v.Info.Links {
		return err == nil, err
	}
	return history.Ask(w.Past, func(s *history.Snapshot) bool { return s.LinkApproved(v.File) })
}

// isEdit reports whether a file is empty, or keeps most of the lines of a stored version and is largely
// made of them. An editor's save is a new file, to which a backup may link before it is seen.
func (w *walk) isEdit(stored history.File, v Version) bool {
	if len(v.Content) == 0 {
		return true
	}
	content, err := w.Past.Read(stored)
	before, after := text.Lines(content), text.Lines(v.Content)
	shared := len(before.Shared(after))
	return err == nil && 2*shared > len(before) && 4*shared >= len(after)
}

// findStoredInodes returns those of the present files that are stored, one of which may have just been renamed.
func (s *Scan) findStoredInodes() (map[uint64]bool, error) {
	return history.Ask(s.Past, func(snapshot *history.Snapshot) map[uint64]bool {
		inodes := map[uint64]bool{}
		for _, root := range s.Layout.RootNames() {
			for file := range snapshot.Current().Below(root) {
				inodes[file.Inode] = file.Ref.Stored && file.Inode != 0
			}
		}
		return inodes
	})
}

// folderModes returns the modes of the folders above rel, root first, or nil if all are the usual.
func (w *walk) folderModes(rel string) []uint32 {
	const usual = 0o755
	dir := history.Parent(rel)
	if known, ok := w.modes.Load(dir); ok {
		return known.([]uint32)
	}
	var modes []uint32
	if dir != "" {
		modes = slices.Clone(w.folderModes(dir))
	}
	mode := uint32(usual)
	if info, err := w.door.Load().Stat(dir); err == nil {
		mode = info.Mode
	}
	if dir != "" && modes == nil && mode != usual {
		modes = slices.Repeat([]uint32{usual}, strings.Count(dir, "/")+1)
	}
	if modes != nil || mode != usual {
		modes = append(modes, mode)
	}
	w.modes.Store(dir, modes)
	return modes
}

// IsRimeIndex reports whether a path in a root is a session's index: at the top, or in a folder named as sessions are.
func IsRimeIndex(rel string) bool {
	dir := history.Parent(rel)
	return path.Base(rel) == rime.IndexName && (dir == "" || strings.HasPrefix(path.Base(dir), rime.SessionPrefix))
}
