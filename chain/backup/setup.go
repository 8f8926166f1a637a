package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/sys/unix"

	"sidecar/chain"
	"sidecar/chain/durable"
	"sidecar/chain/event"
)

// In a state's folder of this name are the file of its Setup, the ledger, and their lock.
const stateFolder = "backup"

func inState(state, name string) string { return filepath.Join(state, stateFolder, name) }

// Setup is where a record is copied to, and how far that has got.
type Setup struct {
	Destination Destination `json:"destination"`
	Recipient   string      `json:"recipient"`
	Machine     Machine     `json:"machine"`
	Since       time.Time   `json:"since"`

	Copy      ownCopy   `json:"copy,omitzero"`
	Replaces  []ownCopy `json:"replaces,omitempty"`  // earlier ones of the same record, to remove once Copy has all of it
	Abandoned []string  `json:"abandoned,omitempty"` // where the copies are that no purge reaches any more

	Purged      chain.Position `json:"purged,omitzero"` // each purge before this has reached the destination
	LastSuccess time.Time      `json:"last_success,omitzero"`
	Problem     string         `json:"problem,omitempty"`
}

// ownCopy is one that this record has written.
type ownCopy struct {
	ID      string   `json:"id"`
	Points  int      `json:"points"`
	Last    string   `json:"last"`              // the sum of the last point
	Pending []string `json:"pending,omitempty"` // the names of points that may have been stored, and are not in the run
	Damaged bool     `json:"damaged,omitempty"`

	Chain string         `json:"chain"` // the log's host id
	End   chain.Position `json:"end"`   // of the receipts that it holds
	Root  tlog.Hash      `json:"root"`  // of those
	Began int64          `json:"began"` // the log's size then; it never had what was purged before

	Sent    int64          `json:"sent"`              // entries of the ledger
	Lacking []event.Digest `json:"lacking,omitempty"` // content that it should hold, and that could not be read
	Adopted Origin         `json:"adopted,omitzero"`

	Cost      int64 `json:"cost"`                 // in bytes, with an allowance for each object
	FirstCost int64 `json:"first_cost,omitempty"` // when it first held the whole record
}

// ErrNotSetUp means that no copy is kept.
var ErrNotSetUp = errors.New("no copy is set up")

// outlasting returns the file that says where a state is copied to even once it has been deleted, or "".
func outlasting(state string) string { return chain.Outlasting(state, "backup") }

// ReadSetup returns a state's, or [ErrNotSetUp].
func ReadSetup(state string) (s Setup, err error) {
	path := inState(state, "setup.json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		path = outlasting(state)
		text, err = os.ReadFile(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return s, ErrNotSetUp
	} else if err != nil {
		return s, err
	}
	if json.Unmarshal(text, &s) != nil || s.Destination.Address == "" {
		return Setup{}, fmt.Errorf("%s is damaged; set the copy up again with backup init", path)
	}
	return s, nil
}

func (s Setup) save(state string) error {
	if path := outlasting(state); path != "" && durable.MkdirAll(filepath.Dir(path)) == nil {
		_ = s.withoutItsState().saveAs(path) // copying goes on where the user's home cannot be written
	}
	return s.saveAs(inState(state, "setup.json"))
}

// withoutItsState is what holds once the state is deleted: copying starts afresh, and no purge reaches the copies so far.
func (s Setup) withoutItsState() Setup {
	s.abandon()
	return Setup{Destination: s.Destination, Recipient: s.Recipient, Machine: s.Machine, Since: s.Since, Abandoned: s.Abandoned}
}

func (s Setup) saveAs(path string) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return durable.Replace(path, text)
}

var errBusy = errors.New("another sidecar is working on the copy")

// lock makes no state that is gone.
func lock(ctx context.Context, state string, wait bool) (unlock func(), err error) {
	if _, err := ReadSetup(state); err == nil {
		_ = os.Mkdir(inState(state, ""), 0o700) // as after the state was deleted, and recovered
	}
	file, err := os.OpenFile(inState(state, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotSetUp
	} else if err != nil {
		return nil, err
	}
	for {
		err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return func() { _ = file.Close() }, nil
		}
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = errBusy
		}
		if !errors.Is(err, errBusy) || !wait || ctx.Err() != nil {
			return nil, errors.Join(err, file.Close())
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// Init has a state copied to a marked destination from now on. With the same destination and recipient as before, the copy goes on.
func Init(ctx context.Context, state string, wanted Setup) error {
	if err := durable.MkdirAll(inState(state, "")); err != nil {
		return err
	}
	unlock, err := lock(ctx, state, true)
	if err != nil {
		return err
	}
	defer unlock()
	s, _ := ReadSetup(state) // one that cannot be read is replaced
	if was, to := s.Destination, wanted.Destination; was.Address != to.Address || was.S3.Endpoint != to.S3.Endpoint || s.Recipient != wanted.Recipient {
		s.abandon()
		s = Setup{Since: wanted.Since, Abandoned: s.Abandoned}
	}
	s.Destination, s.Recipient, s.Machine = wanted.Destination, wanted.Recipient, wanted.Machine
	return s.save(state)
}

// Stop has a state copied no more. What is in the destination stays.
func Stop(ctx context.Context, state string) (Setup, error) {
	unlock, err := lock(ctx, state, true)
	if err != nil {
		return Setup{}, err
	}
	defer unlock()
	s, _ := ReadSetup(state) // one that cannot be read goes too
	if err := os.RemoveAll(outlasting(state)); err != nil {
		return s, err
	}
	return s, os.RemoveAll(inState(state, ""))
}

// abandon leaves the copies as they are for good, since they may hold what this record lacks.
func (s *Setup) abandon() {
	for _, c := range append(s.Replaces, s.Copy) {
		if c.Points+len(c.Pending) > 0 {
			s.Abandoned = append(s.Abandoned, s.Destination.Address+"/"+c.ID)
		}
	}
	s.Copy, s.Replaces, s.Purged = ownCopy{}, nil, chain.Position{}
}

// renew has the record copied afresh, in place of the present copy.
func (s *Setup) renew() {
	s.Replaces, s.Copy = append(s.Replaces, s.Copy), ownCopy{}
}
