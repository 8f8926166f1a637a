package events

import (
	"errors"
	"fmt"
	"syscall"
)

// Shared names a filesystem or a system where notifications cannot be relied on. Polling there is no fault.
type Shared string

func (s Shared) Error() string { return "memory on " + string(s) + " is polled" }

// Polling says which fault has some folders polled rather than watched, or returns "".
func (w *Listener) Polling() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, root := range w.layout().RootNames() {
		if why := whyPolled(w.polled[root]); why != "" {
			return why
		}
	}
	return ""
}

// WouldPoll asks the kernel for one watch, and says which fault would have a run poll, or returns "".
func WouldPoll() string {
	kernel, err := newWatcher()
	if err == nil {
		defer kernel.Close()
		err = kernel.Add("/")
	}
	return whyPolled(err)
}

func whyPolled(cause error) string {
	switch {
	case cause == nil, errors.As(cause, new(Shared)):
		return ""
	case errors.Is(cause, syscall.ENOSPC):
		return "the kernel will watch no more folders, so the rest are polled; raise fs.inotify.max_user_watches"
	case errors.Is(cause, syscall.EMFILE):
		return "the kernel will give no more watchers, so all folders are polled; raise fs.inotify.max_user_instances"
	default:
		return fmt.Sprintf("some folders cannot be watched and are polled: %v", cause)
	}
}
