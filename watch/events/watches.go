package events

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/watch/roots"
)

// Listener queues the names that the kernel notifies. fsnotify watches single
// folders by path, so this keeps track of which inode each path was.
//
// A watch is added by path and so could be led astray by a link. That is
// harmless: it only queues names, and the swap is itself reported.
//
// The methods that a pass calls accept a nil listener, which has heard nothing.
type Listener struct {
	kernel     *fsnotify.Watcher // nil if it could not be had
	queue      *Queue
	layout     func() *roots.Layout
	overflowed atomic.Bool
	stopped    chan struct{}

	writers *writers // nil without the privilege
	calls   calls
	mounts  *mounts

	cookie     string // a file of our own, touched to mark a place in the queue
	cookieMu   sync.Mutex
	cookieSeen chan struct{}

	mu     sync.Mutex
	ids    map[string]confine.ID
	paths  map[confine.ID]string
	polled map[string]error // the roots with a folder that could not be watched, and why
	missed history.Names    // those where that has happened since their last whole scan began
	broken error            // why there is no kernel
}

// Listen starts with no folder watched. The cookie is a file outside the roots that may be touched.
func Listen(cookie string, queue *Queue, layout func() *roots.Layout) *Listener {
	w := &Listener{
		queue: queue, layout: layout, stopped: make(chan struct{}), cookieSeen: make(chan struct{}, 1),
		ids: map[string]confine.ID{}, paths: map[confine.ID]string{}, polled: map[string]error{}, missed: history.Names{},
	}
	w.writers = startWriters()
	w.mounts = watchMounts()
	w.kernel, w.broken = newWatcher()
	if w.broken != nil {
		close(w.stopped)
		return w
	}
	if w.kernel.Add(cookie) == nil {
		w.cookie = cookie
	}
	go w.listen()
	return w
}

// Close stops listening.
func (w *Listener) Close() {
	if w.kernel != nil {
		_ = w.kernel.Close()
	}
	w.writers.close()
	w.mounts.close()
	<-w.stopped
}

func (w *Listener) listen() {
	defer close(w.stopped)
	for {
		var names []string
		select {
		case e, open := <-w.kernel.Events:
			if !open {
				return
			}
			if e.Name == w.cookie {
				signal(w.cookieSeen)
				continue
			}
			names = w.layout().NamesAt(filepath.Clean(e.Name))
		case err, open := <-w.kernel.Errors:
			if !open {
				return
			}
			if errors.Is(err, syscall.EINVAL) {
				continue // fsnotify removing a watch that has already ended
			}
			w.overflowed.Store(true)
			names = w.layout().RootNames()
		}
		for _, name := range names {
			w.queue.Add(name, time.Now())
		}
	}
}

// NoticeMounts queues each mount that has come or gone.
func (w *Listener) NoticeMounts() {
	w.mounts.eachChanged(func(point string) {
		for _, name := range w.layout().NamesAt(point) {
			w.queue.Add(name, time.Now())
		}
	})
}

// Drain returns once every notification raised before the call is in the
// queue. It reports false if it cannot be sure of that.
func (w *Listener) Drain() bool {
	w.NoticeMounts()
	w.cookieMu.Lock()
	defer w.cookieMu.Unlock()
	select {
	case <-w.cookieSeen:
	default:
	}
	if w.cookie == "" || os.Chmod(w.cookie, 0o600) != nil {
		return false
	}
	select {
	case <-w.cookieSeen:
		return true
	case <-time.After(time.Second): // lost in an overflow
		return false
	}
}

// Add watches a folder, and marks its root for polling if that is not enough.
func (w *Listener) Add(r *roots.Root, path string, id confine.ID) {
	isInside := history.Within(path, r.Files.Dir)
	shared := SharedAt(path) // outside the lock, since a server may be slow to answer
	w.mu.Lock()
	defer w.mu.Unlock()
	if isInside && shared != "" {
		w.poll(r, shared)
	}
	if known, ok := w.ids[path]; ok && known == id {
		return
	}
	// A folder that was moved would go on reporting under its old path.
	w.remove(w.paths[id])
	w.remove(path)
	err := w.broken
	if err == nil {
		err = w.kernel.Add(path)
	}
	switch {
	case err == nil:
		w.ids[path], w.paths[id] = id, path
		if isInside {
			_ = w.writers.mark(path, id.Device) // doctor tries the same, and tells
		}
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		// Gone already, or a parent that may not be read. Its own parent, or the probe, will tell.
	default:
		w.poll(r, err)
	}
}

func (w *Listener) poll(r *roots.Root, cause error) {
	w.polled[r.NameOf("")], w.missed[r.NameOf("")] = cause, true
}

func (w *Listener) remove(path string) {
	if id, ok := w.ids[path]; ok {
		_ = w.kernel.Remove(path) // it may have ended with its folder
		w.writers.unmark(path)
		delete(w.ids, path)
		delete(w.paths, id)
	}
}

// Anchor starts a scan of a whole root. It watches the root's parent, which is
// where the root's own removal or return is reported.
func (w *Listener) Anchor(r *roots.Root, moved bool) {
	if moved {
		w.Forget([]string{string(r.Name)})
	}
	w.mu.Lock()
	delete(w.missed, r.NameOf(""))
	w.mu.Unlock()
	if parent, err := confine.Locate(filepath.Dir(r.Files.Dir)); err == nil {
		w.Add(r, parent.Existing, parent.ID)
	}
}

// Scanned ends a scan. It stops polling the roots whose whole scan found a watch for every folder.
func (w *Listener) Scanned(covered history.Names, started time.Time) {
	if w == nil {
		return
	}
	w.writers.expire(started)
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.polled, func(root string, _ error) bool { return covered[root] && !w.missed[root] })
}

// Forget drops the watches at and below some names, ahead of a scan that adds
// those that are still wanted. An inode number may be reused, so a folder that
// something has happened to cannot be trusted to be the same one.
func (w *Listener) Forget(names []string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	paths := history.Names{}
	for _, name := range names {
		root, rel := w.layout().Find(name)
		if root == nil {
			continue
		}
		if _, watched := w.ids[root.RealPath(rel)]; watched {
			paths[root.RealPath(rel)] = true
		}
	}
	if len(paths) == 0 {
		return
	}
	for path := range w.ids {
		if paths.Covers(path) {
			w.remove(path)
		}
	}
}

// Polled returns the roots that notifications do not cover.
func (w *Listener) Polled() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(w.layout().RootNames(), func(root string) bool { return w.polled[root] == nil })
}

// Overflowed reports whether notifications have been lost since it was last called.
func (w *Listener) Overflowed() bool { return w != nil && w.overflowed.Swap(false) }

// Settled returns a time by which every change made so far is queued and due.
func (w *Listener) Settled() time.Time {
	if w != nil {
		w.Drain()
	}
	return time.Now().Add(maxSettle + graceTime)
}
