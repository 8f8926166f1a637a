// Package service is sidecar as systemd or launchd runs it: the units, their installation,
// and the places by which a system service and its user find each other.
package service

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"sidecar/chain/durable"
	"sidecar/memory/account"
)

// inSystem places one of the machine's own paths. The variable is for tests and images.
func inSystem(path string) string {
	return filepath.Join(cmp.Or(os.Getenv("SIDECAR_SYSTEM_ROOT"), "/"), path)
}

// DefaultState returns where a daemon that allows a user keeps its record.
func DefaultState() string { return inSystem("var/lib/sidecar") }

// DefaultConfig returns that daemon's configuration file.
func DefaultConfig() string { return inSystem("etc/sidecar/sidecar.toml") }

// SocketDir returns the folder in which a user finds the daemon that allows them.
func SocketDir(uid int) string { return inSystem("run/sidecar/" + strconv.Itoa(uid)) }

// RuntimeDir returns the folder that logind gives a user as XDG_RUNTIME_DIR.
func RuntimeDir(uid int) string { return inSystem("run/user/" + strconv.Itoa(uid)) }

// System describes a daemon that is root and allows a user.
type System struct {
	User   account.User `json:"user"`
	State  string       `json:"state"`
	Config string       `json:"config"`
}

// RunFlags returns those with which run serves the user.
func (s System) RunFlags() []string {
	flags := []string{"--allow", s.User.Name}
	if listed, _ := account.Find(s.User.Name); listed.Home != s.User.Home {
		flags = append(flags, "--home", s.User.Home)
	}
	return flags
}

// Find returns the system service that a user's commands would turn to, or nil.
// For root that is the one in the default state, or else the only one that has run since the boot.
func Find(uid int) *System {
	if uid != 0 {
		s, _ := Read(SocketDir(uid))
		return s
	}
	s, _ := Read(DefaultState())
	if others := socketDirs(); s == nil && len(others) == 1 {
		s, _ = Read(others[0])
	}
	return s
}

func socketDirs() (dirs []string) {
	parent := filepath.Dir(SocketDir(0))
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		dirs = append(dirs, filepath.Join(parent, entry.Name()))
	}
	return dirs
}

const systemFile = "service.json"

// Read returns the system service that a state folder or a [SocketDir] belongs to, or nil.
func Read(dir string) (*System, error) {
	path := filepath.Join(dir, systemFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s := new(System)
	if err := json.Unmarshal(text, s); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); delete it, and start sidecar run --allow again", path, err)
	}
	return s, nil
}

// Publish notes the service in its state, so that root's commands keep to the user's
// rights while it is stopped, and where the user looks for it. The caller holds the state's lock.
func (s System) Publish() error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	public := SocketDir(s.User.UID)
	if err := os.MkdirAll(public, 0o755); err != nil {
		return err
	}
	for _, dir := range []string{s.State, public} {
		path := filepath.Join(dir, systemFile)
		draft := path + ".new"
		_ = os.Remove(draft)
		if err := durable.WriteFile(draft, text); err != nil {
			return err
		}
		if err := os.Chmod(draft, 0o644); err != nil {
			return err
		}
		if err := durable.Rename(draft, path); err != nil {
			return err
		}
	}
	return errors.Join(os.Chmod(filepath.Dir(public), 0o755), os.Chmod(public, 0o755)) // whatever the umask
}
