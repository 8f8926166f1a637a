package events

import "github.com/fsnotify/fsnotify"

// newWatcher gives none. With kqueue it would open every file in a watched folder, credentials included.
func newWatcher() (*fsnotify.Watcher, error) { return nil, SharedAt("/") }

// SharedAt returns why notifications cannot tell of every write to a folder.
func SharedAt(string) Shared { return "macOS" }

// mounts has nothing to notice, since everything is polled.
type mounts struct{}

func watchMounts() *mounts               { return nil }
func (*mounts) close()                   {}
func (*mounts) eachChanged(func(string)) {}
