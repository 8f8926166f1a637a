package fs

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	scanAfter = 4                    // files in a row, with no other reader between them
	mostAhead = 64                   // entries
	smallFile = 64 << 10             // a larger one is worth a request of its own
	aheadFor  = 2 * time.Millisecond // after which the reader gets what it asked for
)

// scan follows a reader that goes from file to file, as grep -r does.
type scan struct {
	reader atomic.Uint32 // the thread that read last
	files  atomic.Uint32 // that it has begun since another one read

	// filling is held from reading a version to its being in the kernel's cache.
	// A request only ever tries it: whoever holds it may be waiting for that request's answer.
	filling sync.Mutex
}

// follow notes a read, and reports whether a lone reader has begun one more of many files.
func (s *scan) follow(thread uint32, offset uint64) bool {
	previous := s.reader.Swap(thread)
	if previous != thread || thread == 0 { // those of another PID namespace cannot be told apart
		s.files.Store(0)
	}
	return offset == 0 && s.files.Add(1) >= scanAfter
}

// wait returns once nothing that was read before the call is still on its way to the kernel.
func (s *scan) wait() {
	s.filling.Lock()
	defer s.filling.Unlock()
}

// readAhead gives the kernel the small files that were listed after one, which saves a request for each.
//
// It works only while a lone reader waits. Storing a page that someone is reading
// blocks until we have answered them, and a process killed just then could not exit.
func (k *kernel) readAhead(after *inode, thread uint32) {
	if !k.scan.filling.TryLock() {
		return
	}
	defer k.scan.filling.Unlock()
	unread := k.inodes.unreadAfter(after)
	half := len(unread) / 2
	var other sync.WaitGroup
	if half > 0 { // the reader's core is idle
		other.Go(func() { k.fill(unread[:half], thread) })
	}
	k.fill(unread[half:], thread)
	other.Wait()
}

// fill stores versions in the kernel's cache, until its time is up or another reader comes.
func (k *kernel) fill(unread []*inode, thread uint32) {
	batch := k.view.past.NewBatch()
	defer batch.Close()
	deadline := time.Now().Add(aheadFor)
	for _, in := range unread {
		content, err := batch.Read(in.file.(stored).version())
		if k.scan.reader.Load() != thread {
			return
		}
		if err == nil { // otherwise its own reader gets the error
			k.server.InodeNotifyStoreCache(in.id, 0, content)
		}
		in.wasRead.Store(true)
		if time.Now().After(deadline) {
			return
		}
	}
}

// unreadAfter returns the small versions that follow one in its folder. A listing numbers its entries in order.
func (t *inodes) unreadAfter(first *inode) (unread []*inode) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id := first.id + 1; id <= first.id+mostAhead; id++ {
		in := t.byID[id]
		if in == nil || in.parent != first.parent {
			break
		}
		_, isVersion := in.file.(stored)
		if isVersion && in.size <= smallFile && !in.wasRead.Load() {
			unread = append(unread, in)
		}
	}
	return unread
}
