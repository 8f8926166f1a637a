package blob

import "sidecar/chain/event"

// recent is the content that was rebuilt last. A nil one holds nothing.
type recent struct {
	contents map[event.Digest][]byte
	order    []event.Digest
	size     int
}

// Enough for the longest way to a version, or for the two last versions however long they are.
const (
	mostRecent  = 64
	recentBytes = 32 << 20
)

// KeepRecent has a file's versions, when they are read in turn, cost one delta each.
// What [Packs.Read] returns must then not be changed.
func (p *Packs) KeepRecent() { p.recent = &recent{contents: map[event.Digest][]byte{}} }

func (r *recent) get(digest event.Digest) (content []byte, found bool) {
	if r != nil {
		content, found = r.contents[digest]
	}
	return content, found
}

func (r *recent) add(digest event.Digest, content []byte) {
	if r == nil {
		return
	}
	r.contents[digest] = content
	r.order = append(r.order, digest)
	r.size += len(content)
	for len(r.order) > mostRecent || len(r.order) > 2 && r.size > recentBytes {
		r.size -= len(r.contents[r.order[0]])
		delete(r.contents, r.order[0])
		r.order = r.order[1:]
	}
}
