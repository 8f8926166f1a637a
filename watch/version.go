package watch

import (
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/memory/pin"
)

// Reasons for which a recorded name's content is not stored.
const (
	ReasonSymlink  = "symlink"
	ReasonHardLink = "hard link"
	ReasonOversize = "larger than history.max_file"
)

// DefaultMaxFile is the length of the longest file that is stored, unless
// configured otherwise. Pinned blocks are found in files this long in any case.
const DefaultMaxFile = 32 << 20

// file reads a regular file or a link, unless its stamp shows that it need not.
func (w *walk) file(e entry) error {
	name := w.root.name(e.rel)
	if e.was != nil && e.was.Stamp == e.info.Stamp() && !w.reread(name) &&
		(e.was.Withheld != ReasonOversize || e.was.Size > w.maxFile) {
		return nil
	}
	var (
		file    history.File
		content []byte
		err     error
	)
	if e.info.Kind == confine.Symlink {
		file, err = w.readLink(name, e)
	} else {
		file, content, err = w.readFile(name, e)
	}
	if err != nil {
		return w.failed(e, err)
	}
	if e.info.Kind == confine.Regular {
		if err := w.store(&file, content, e); err != nil {
			return err
		}
	}
	isNews := e.was == nil || !e.was.Same(file)
	if !isNews && e.was.Stamp == file.Stamp {
		return nil
	}
	return w.tell(finding{change: history.Change{File: file, Created: e.was == nil, Initial: !w.root.Scanned}, isNews: isNews})
}

func newVersion(name string, hash event.Digest, info confine.Info, fresh bool) history.File {
	file := history.File{Ref: history.FileRef(name, hash, false), Size: info.Size, Mode: info.Mode, ModTime: info.ModTime.UTC()}
	if year := file.ModTime.Year(); year < 0 || year > 9999 {
		file.ModTime = time.Unix(0, 0).UTC() // RFC 3339 cannot say it
	}
	if !fresh {
		file.Stamp = info.Stamp()
	}
	return file
}

func (w *walk) readLink(name string, e entry) (history.File, error) {
	target, err := w.door.Load().ReadLink(e.rel)
	file := newVersion(name, event.Sum([]byte(target)), e.info, e.info.Fresh())
	file.Link, file.Size = event.Text(target), int64(len(target))
	return file, err
}

// readFile fingerprints a file. Withheld is set provisionally if it has hard links.
func (w *walk) readFile(name string, e entry) (history.File, []byte, error) {
	keep := w.maxFile
	if pin.IsMarkdown(name) {
		keep = max(keep, DefaultMaxFile)
	}
	content, err := w.door.Load().Read(e.rel, keep)
	if err != nil {
		return history.File{}, nil, err
	}
	file := newVersion(name, content.Hash, content.Info, content.Fresh)
	if pin.IsMarkdown(name) {
		for _, block := range pin.Blocks(content.Bytes) {
			file.Blocks = append(file.Blocks, event.Sum(content.Bytes[block.Start:block.End]))
		}
	}
	switch info := content.Info; {
	case e.was != nil && e.was.Ref.Stored && e.was.SameContent(file):
	case info.Size > w.maxFile:
		file.Withheld = ReasonOversize
	case info.Links > 1 && w.census()[info.ID] < info.Links:
		file.Withheld = ReasonHardLink
	}
	return file, content.Bytes, nil
}

// store keeps a file's content unless it must be withheld.
func (w *walk) store(file *history.File, content []byte, e entry) error {
	if file.Withheld == ReasonHardLink {
		approved, err := history.Ask(w.past, func(s *history.Snapshot) bool { return s.LinkApproved(*file) })
		if err != nil || !approved {
			return err
		}
		file.Withheld = ""
	}
	file.Ref.Stored = file.Withheld == ""
	// With no stamp the index may be new, and the store may have lost the content.
	knownStored := e.was != nil && e.was.Stamp != 0 && e.was.Ref == file.Ref
	if !file.Ref.Stored || knownStored || content == nil || w.ctx.Err() != nil {
		return w.ctx.Err()
	}
	return w.keep(*file, content)
}

// countHardLinks counts the selected names of each file that has more than one.
// If they are fewer than its links, it can be reached from outside the roots.
func (s *scan) countHardLinks() map[confine.ID]uint64 {
	counts := map[confine.ID]uint64{}
	s.layout.eachSelected(func(info confine.Info) bool {
		s.counted.Add(1)
		if info.Kind == confine.Regular && info.Links > 1 {
			counts[info.ID]++
		}
		return true
	})
	return counts
}

// eachSelected describes the selected files that can be seen, until see returns false.
func (l *layout) eachSelected(see func(confine.Info) bool) {
	more := true
	var descend func(r *root, door *confine.Root, rel string)
	descend = func(r *root, door *confine.Root, rel string) {
		dir, err := door.OpenDir(rel)
		if err != nil {
			return
		}
		entries, _ := admitted(r, dir, rel)
		dir.Close()
		for _, e := range entries {
			switch {
			case e.err != nil || !more:
			case e.info.Kind == confine.Directory:
				descend(r, door, e.rel)
			case r.files.Selects(e.rel):
				more = see(e.info)
			}
		}
	}
	for _, r := range l.roots {
		if door, err := confine.Open(r.files.Dir); err == nil {
			descend(r, door, "")
			door.Close()
		}
	}
}
