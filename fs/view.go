package fs

import (
	_ "embed" // for the README
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
)

//go:embed README.txt
var readme string

// Documents are the files at the top of the mount that are rendered, by name,
// each time that they are looked up.
type Documents map[string]func() ([]byte, error)

// Rendered is what the mount shows besides the record.
type Rendered struct {
	Documents Documents
	// Room returns the files of a root that is a room, by name, and none for another root.
	Room        func(root string) (map[string]string, error)
	Reflections Reflections
}

// view is what the nodes read from.
type view struct {
	past *history.Reader
	Rendered

	mu     sync.Mutex
	recent []decoded // the long versions read last, since the kernel asks for them in pieces
}

type decoded struct {
	digest  event.Digest
	content []byte
}

// The folders at the top of the mount.
const (
	currentDir    = "current"
	pinnedDir     = "pinned"
	historyDir    = "history"
	atDir         = "at"
	reflectionDir = "reflection"
	roomsDir      = "rooms"
	receiptsDir   = "receipts"
)

// top is the mount's own folder.
type top struct{}

func (top) list(v *view) ([]child, error) {
	children := []child{
		{"README", textNode(readme)},
		{currentDir, folderNode(treeFolder{tree: currentTree{}})},
		{pinnedDir, folderNode(treeFolder{tree: approvedTree{}})},
		{historyDir, folderNode(versionsFolder{})},
		{atDir, folderNode(points{})},
		{reflectionDir, folderNode(sessionsFolder{})},
		{roomsDir, folderNode(roomsFolder{})},
		{receiptsDir, folderNode(receipts{})},
	}
	for name := range v.Documents {
		children = append(children, child{name, node{uncached: true}})
	}
	return children, nil
}

func (t top) lookup(v *view, name string) (node, error) {
	render, isDocument := v.Documents[name]
	if !isDocument {
		return findChild(t, v, name)
	}
	content, err := render()
	return textNode(string(content)).asUncached(), err
}

// receipts is the folder of the committed log and its checkpoint.
type receipts struct{}

func (r receipts) lookup(v *view, name string) (node, error) { return findChild(r, v, name) }

func (receipts) list(v *view) ([]child, error) {
	type committed struct {
		end        chain.Position
		checkpoint string
	}
	log, err := history.Ask(v.past, func(s *history.Snapshot) committed { return committed{s.End(), s.Checkpoint()} })
	if err != nil {
		return nil, err
	}
	children := []child{{"checkpoint", textNode(log.checkpoint)}}
	segments, err := chain.Segments(v.past.Dir(), log.end)
	for _, s := range segments {
		children = append(children, child{filepath.Base(s.Path), node{file: segment(s), size: s.Size, mode: 0o444}})
	}
	for i := range children {
		children[i].node.uncached = true
	}
	return children, err
}

// segment is the committed start of a file of the log, which only ever grows.
type segment chain.Segment

func (s segment) read(_ *view, buf []byte, offset int64) ([]byte, error) {
	f, err := os.Open(s.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	buf = buf[:max(0, min(int64(len(buf)), s.Size-offset))]
	_, err = io.ReadFull(io.NewSectionReader(f, offset, s.Size), buf)
	return buf, err
}

// stored is a version in the store.
type stored struct {
	digest event.Digest
	seq    int64 // a purge takes the versions up to it, and no later one that has the same bytes
}

func (s stored) version() history.File {
	return history.File{Ref: event.Ref{Hash: s.digest}, Seq: s.seq}
}

func (s stored) read(v *view, buf []byte, offset int64) ([]byte, error) {
	content, err := v.content(s.version(), len(buf))
	content = content[min(offset, int64(len(content))):]
	return content[:min(len(buf), len(content))], err
}

// content returns a version, and remembers it if one piece is not all of it.
func (v *view) content(version history.File, piece int) ([]byte, error) {
	digest := version.Ref.Hash
	v.mu.Lock()
	recent := v.recent
	v.mu.Unlock()
	if i := slices.IndexFunc(recent, func(d decoded) bool { return d.digest == digest }); i >= 0 {
		shredded, err := history.Ask(v.past, func(s *history.Snapshot) bool { return s.Shredded(version) != "" })
		if err == nil && !shredded {
			return recent[i].content, nil
		}
	}
	content, err := v.past.Read(version)
	if len(content) > piece {
		const remembered, budget = 8, 32 << 20
		v.mu.Lock()
		defer v.mu.Unlock()
		kept, size := []decoded{{digest, content}}, 0
		for _, d := range v.recent {
			size += len(d.content)
			if len(kept) < remembered && size <= budget {
				kept = append(kept, d)
			}
		}
		v.recent = kept
	}
	return content, err
}
