package events

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// writers learns from fanotify which process changed each name. It only
// listens, on the watched folders alone, and never holds a write up.
//
// A nil *writers knows nothing.
type writers struct {
	reading sync.WaitGroup

	mu      sync.Mutex
	groups  map[uint64]*os.File // by device: the kernel will not put a btrfs subvolume or FUSE in a group with another
	buf     []byte
	folders map[handle]string // its path
	handles map[string]handle // the reverse
	seen    map[string]sighting
	lastPID sighting // the last process that could still be asked
}

// handle is how fanotify names a folder.
type handle struct {
	device uint64
	kind   int32
	bytes  string
}

type sighting struct {
	writer *history.Writer
	at     time.Time
	folder bool // a folder was moved or removed, with all that is below it
}

// A sighting older than this at the start of a pass is not of the change that the pass finds.
const sightingLife = maxSettle + graceTime + 2*time.Second

func openFanotify() (fd int, err error) {
	// Unlimited marks need CAP_SYS_ADMIN, as the ids do.
	const flags = unix.FAN_CLASS_NOTIF | unix.FAN_REPORT_DFID_NAME | unix.FAN_UNLIMITED_MARKS | unix.FAN_NONBLOCK | unix.FAN_CLOEXEC
	return unix.FanotifyInit(flags, unix.O_RDONLY)
}

// CheckAttribution returns why this process could not learn who writes a file, anywhere or in some folders.
func CheckAttribution(dirs ...string) error {
	fd, err := openFanotify()
	if err != nil {
		return err
	}
	_ = unix.Close(fd)
	for _, dir := range dirs {
		w := newWriters()
		err := w.mark(dir, 0)
		w.close()
		if err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) {
			return &fs.PathError{Op: "mark", Path: dir, Err: err}
		}
	}
	return nil
}

// startWriters returns nil without the privilege to learn other processes' ids.
func startWriters() *writers {
	if CheckAttribution() != nil {
		return nil
	}
	return newWriters()
}

func newWriters() *writers {
	return &writers{
		groups: map[uint64]*os.File{}, buf: make([]byte, 64<<10),
		folders: map[handle]string{}, handles: map[string]handle{}, seen: map[string]sighting{},
	}
}

// groupFor returns the group that listens to a device, which it starts if need be.
func (w *writers) groupFor(device uint64) (syscall.RawConn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if group := w.groups[device]; group != nil {
		return group.SyscallConn()
	}
	fd, err := openFanotify()
	if err != nil {
		return nil, err
	}
	w.groups[device] = os.NewFile(uintptr(fd), "fanotify")
	conn, err := w.groups[device].SyscallConn()
	if err != nil {
		return nil, err
	}
	w.reading.Go(func() {
		// It reads at once, since a short-lived writer must be asked before it exits.
		_ = conn.Read(func(fd uintptr) bool {
			w.drain(fd, device)
			return false
		})
	})
	return conn, nil
}

func (w *writers) allGroups() map[uint64]*os.File {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.groups)
}

func (w *writers) close() {
	if w == nil {
		return
	}
	for _, group := range w.allGroups() {
		_ = group.Close()
	}
	w.reading.Wait()
}

// mark listens to a folder, or says why its filesystem does not allow that.
func (w *writers) mark(path string, device uint64) error {
	if w == nil {
		return nil
	}
	const onlyToCompare = 0x200 // AT_HANDLE_FID, without which overlayfs gives no handle
	found, _, err := unix.NameToHandleAt(unix.AT_FDCWD, path, onlyToCompare)
	if errors.Is(err, unix.EINVAL) { // before Linux 6.5
		found, _, err = unix.NameToHandleAt(unix.AT_FDCWD, path, 0)
	}
	if err != nil {
		return err
	}
	group, err := w.groupFor(device)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	key := handle{device, found.Type(), string(found.Bytes())}
	w.folders[key], w.handles[path] = path, key
	_ = group.Control(func(fd uintptr) {
		const events = unix.FAN_MODIFY | unix.FAN_ATTRIB | unix.FAN_CREATE | unix.FAN_DELETE | unix.FAN_MOVE | unix.FAN_EVENT_ON_CHILD | unix.FAN_ONDIR
		err = unix.FanotifyMark(int(fd), unix.FAN_MARK_ADD|unix.FAN_MARK_ONLYDIR|unix.FAN_MARK_DONT_FOLLOW, events, unix.AT_FDCWD, path)
	})
	return err
}

// catchUp hears all that has been said so far.
func (w *writers) catchUp() {
	for device, group := range w.allGroups() {
		if conn, err := group.SyscallConn(); err == nil {
			_ = conn.Control(func(fd uintptr) { w.drain(fd, device) })
		}
	}
}

// unmark stops heeding a folder, having heard what was already said of it.
func (w *writers) unmark(path string) {
	if w == nil {
		return
	}
	w.catchUp()
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.folders, w.handles[path])
	delete(w.handles, path)
}

func (w *writers) drain(fd uintptr, device uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		n, err := unix.Read(int(fd), w.buf)
		if err != nil || n == 0 {
			return
		}
		asked := map[int]*history.Writer{}
		for events := w.buf[:n]; len(events) > 0; {
			length := binary.NativeEndian.Uint32(events)
			w.note(events[:length], device, asked)
			events = events[length:]
		}
	}
}

// note takes one event: a fanotify_event_metadata, and a fanotify_event_info_fid that ends in a name.
func (w *writers) note(event []byte, device uint64, asked map[int]*history.Writer) {
	const maskAt, pidAt, handleLengthAt, handleTypeAt, handleAt = 8, 20, 36, 40, 44
	number := func(at int) int { return int(int32(binary.NativeEndian.Uint32(event[at:]))) }
	if len(event) <= handleAt {
		clear(w.seen) // an overflow: someone else may have written since
		return
	}
	nameAt := handleAt + number(handleLengthAt)
	folder, ours := w.folders[handle{device, int32(number(handleTypeAt)), string(event[handleAt:nameAt])}]
	mask, pid := binary.NativeEndian.Uint64(event[maskAt:]), number(pidAt)
	isFolder := mask&unix.FAN_ONDIR != 0
	if !ours || isFolder && mask&(unix.FAN_MOVE|unix.FAN_DELETE) == 0 {
		return
	}
	path := folder + "/" + unix.ByteSliceToString(event[nameAt:])
	if pid == 0 || pid == os.Getpid() { // in another namespace, or a restore
		delete(w.seen, path)
		return
	}
	if asked[pid] == nil {
		asked[pid] = w.identify(pid)
	}
	w.seen[path] = sighting{asked[pid], time.Now(), isFolder}
}

// identify asks /proc about a process.
func (w *writers) identify(pid int) *history.Writer {
	writer, proc := &history.Writer{PID: pid, UID: -1, Source: history.SeenByKernel}, fmt.Sprint("/proc/", pid)
	title, _ := os.ReadFile(proc + "/comm")
	status, _ := os.ReadFile(proc + "/status")
	realUID, _, _ := strings.Cut(statusField(status, "Uid"), "\t")
	uid, err := strconv.Atoi(realUID)
	if len(title) == 0 || err != nil {
		if last := w.lastPID; last.writer != nil && last.writer.PID == pid && time.Since(last.at) < sightingLife {
			return last.writer
		}
		return writer
	}
	// The kernel cuts a title at 15 bytes, and a program may put its arguments in one.
	program, _, _ := strings.Cut(strings.TrimSpace(string(title)), " ")
	if exe, _ := os.Readlink(proc + "/exe"); len(program) == 15 && strings.HasPrefix(filepath.Base(exe), program) {
		program = filepath.Base(exe)
	}
	writer.Program = event.Text(program)
	writer.UID = uid
	if last := w.lastPID.writer; last != nil && last.PID == pid && last.Program == writer.Program {
		writer.Agent = last.Agent
	} else {
		writer.Agent = agentAbove(pid, status)
	}
	w.lastPID = sighting{writer: writer, at: time.Now()}
	return writer
}

// take returns the last process to change a path, for a pass that started at some time.
func (w *writers) take(path string, started time.Time) *history.Writer {
	if w == nil {
		return nil
	}
	w.catchUp()
	w.mu.Lock()
	defer w.mu.Unlock()
	last := w.seen[path]
	delete(w.seen, path)
	for dir := history.Parent(path); dir != "" && last.writer == nil; dir = history.Parent(dir) {
		if above := w.seen[dir]; above.folder {
			last = above
		}
	}
	if started.Sub(last.at) > sightingLife {
		return nil
	}
	return last.writer
}

// expire forgets the sightings that no pass after this one could use.
func (w *writers) expire(started time.Time) {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		maps.DeleteFunc(w.seen, func(_ string, s sighting) bool { return started.Sub(s.at) > sightingLife })
	}
}
