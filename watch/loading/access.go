package loading

import (
	"os"
	"path"
	"sync"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"sidecar/chain/history"
	"sidecar/memory/account"
	"sidecar/memory/git"
	"sidecar/memory/host"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// gitTime is how long repositories are asked about in all. An agent's start may be waiting.
const gitTime = time.Second

// access implements [host.Access], with the rights of the user who is served.
type access struct {
	view.View
	about   map[string]Unloaded
	setting func(agent *host.Agent, home, project, key string) gjson.Result
	readers git.Readers
	since   time.Time
}

func (a *access) Setting(agent *host.Agent, home, project, key string) gjson.Result {
	defer account.Borrow()()
	return a.setting(agent, home, project, key)
}

func (*access) Resolve(path string) string {
	defer account.Borrow()()
	return roots.Resolved(path)
}

func (a *access) Beside(file host.File) (files []host.File) {
	folder := a.about[file.Name].folder
	for other := range a.Files(folder) {
		if path.Dir(other.Name()) != folder {
			continue
		}
		beside, base := file, path.Base(other.Name())
		beside.Name, beside.Path = path.Join(path.Dir(file.Name), base), path.Join(path.Dir(file.Path), base)
		beside.Real, beside.Size, beside.Read = a.RealPath(other.Name()), other.Size, reader(a.View, other)
		files = append(files, beside)
	}
	return files
}

func (a *access) IsLinked(file host.File) bool {
	if a.isStuck(file) {
		return false
	}
	defer account.Borrow()()
	info, err := os.Lstat(file.Path)
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return info.Mode()&os.ModeSymlink != 0 || ok && stat.Nlink > 1
}

func (a *access) IsUncommitted(file host.File, top string) bool {
	if a.isStuck(file) || time.Since(a.since) > gitTime {
		return false
	}
	repo := a.readers.For(file.Real)
	if repo == nil || repo.Top != top {
		return false
	}
	committed := repo.At("HEAD", repo.Rel(file.Real))
	return repo.Err() == nil && !committed.Is(file.Read(), true)
}

func (a *access) isStuck(file host.File) bool {
	root, _ := a.Layout.Find(file.Name)
	return root == nil || a.Places.IsStuck(root.Name)
}

// reader returns a function that reads a version at most once.
func reader(v view.View, file history.File) func() []byte {
	return sync.OnceValue(func() []byte {
		content, _ := v.Read(file)
		return content
	})
}
