package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"sidecar/chain"
	"sidecar/chain/durable"
)

// Store is the folder in which a collector keeps everything:
//
//	collector.key           the seed of the key that signs its answers
//	hosts/NAME/             the copy of the host's log
//	notes/NAME/trust        its key and its open alarms
//	notes/NAME/contact      when it was last heard from, and what it said
//	notes/NAME/alarm-N/     the evidence for an alarm, which outlasts it
//	notes/NAME/earlier-N/   a copy that was replaced
type Store struct{ dir string }

// StoreIn returns the store of a state folder, which may hold a record of its own too.
func StoreIn(state string) Store { return Store{filepath.Join(state, "fleet")} }

func (s Store) copyDir(name string) string { return filepath.Join(s.dir, "hosts", name) }

func (s Store) notesPath(name, file string) string { return filepath.Join(s.dir, "notes", name, file) }

// lock makes the caller the store's one collector.
func (s Store) lock() (*chain.Lock, error) {
	// A state is known by its lock file. This also refuses a folder that holds something else.
	if state, err := chain.TryLock(filepath.Dir(s.dir)); err == nil {
		_ = state.Close()
	} else if !errors.Is(err, chain.ErrLocked) {
		return nil, err
	}
	lock, err := chain.TryLock(s.dir)
	if errors.Is(err, chain.ErrLocked) {
		return nil, fmt.Errorf("another sidecar is collecting into %s", s.dir)
	}
	return lock, err
}

// trust is what has been decided about a host. It is always durable.
type trust struct {
	Key       string  `json:"key"`
	Epoch     int     `json:"epoch"` // how often the copy was replaced; messages from before that are void
	Alarms    []Alarm `json:"alarms"`
	LastAlarm int     `json:"last_alarm"`
	Forgotten bool    `json:"forgotten"`
}

// contact is the last that was heard from a host. Each heartbeat replaces it, with no sync.
type contact struct {
	At      time.Time `json:"at"`
	Size    int64     `json:"size"` // of the host's own log
	Summary Summary   `json:"summary"`
	Failure string    `json:"failure"`           // why the collector could not store what came since
	Refused string    `json:"refused,omitempty"` // the key that it has come with since, while the allowlist lacks it
}

func (s Store) readContact(name string) contact {
	return readUnsyncedJSON[contact](s.notesPath(name, "contact"))
}

// hostFiles are one host's files, locked against the collector and the operator alike.
type hostFiles struct {
	Store
	trust
	name   string
	folder *os.File
}

// open waits for the lock on a host's files. A host that is not known has no key, and is an error unless it is to be enrolled.
func (s Store) open(name string, enrol bool) (d *hostFiles, err error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	d = &hostFiles{Store: s, name: name}
	if enrol {
		err = durable.MkdirAll(d.path(""))
	}
	if err == nil {
		d.folder, err = os.Open(d.path(""))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no host named %s has been collected", name)
	} else if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(d.folder.Fd()), unix.LOCK_EX)
	}
	if err == nil {
		err = readJSON(d.path("trust"), &d.trust)
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (d *hostFiles) close()                  { _ = d.folder.Close() }
func (d *hostFiles) path(file string) string { return d.notesPath(d.name, file) }
func (d *hostFiles) save() error             { return saveJSON(d.path("trust"), d.trust) }

func (d *hostFiles) hasCopy() bool {
	_, err := os.Lstat(d.copyDir(d.name))
	return err == nil
}

// retire moves the copy, whole, among the notes, and returns where. The next epoch starts first,
// so that after a crash no old message can fill the empty place.
func (d *hostFiles) retire() (string, error) {
	d.Epoch++
	if err := d.save(); err != nil || !d.hasCopy() {
		return "", err
	}
	earlier := d.path(fmt.Sprint("earlier-", d.Epoch))
	return earlier, durable.Rename(d.copyDir(d.name), earlier)
}
