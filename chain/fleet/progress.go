package fleet

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"sidecar/chain/durable"
)

// Progress is how far a state has been shipped. It is kept in the state's cache:
// without it, a shipper starts from the top until the collector says otherwise.
type Progress struct {
	URL      string    `json:"url"` // without secrets
	Name     string    `json:"name"`
	Chain    string    `json:"chain"`
	Verified int64     `json:"verified"` // receipts of that chain that the collector has made durable
	Epoch    int       `json:"epoch"`
	Contact  time.Time `json:"contact"` // of the collector's last answer
	Problem  string    `json:"problem"`
}

func progressPath(state string) string { return filepath.Join(state, "cache", "shipped") }

// ReadProgress returns what the last shipper noted in a state, if any did.
func ReadProgress(state string) (p Progress, ok bool) {
	p = jottedJSON[Progress](progressPath(state))
	return p, p.URL != ""
}

// DropProgress notes that a state is no longer shipped.
func DropProgress(state string) { _ = os.Remove(progressPath(state)) }

// readJSON leaves value alone if there is no such file.
func readJSON[T any](path string, value *T) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(text, value); err != nil {
		return &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return nil
}

// saveJSON replaces a file durably. A crash leaves the old one or the new.
func saveJSON[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := durable.WriteFile(path+".next", append(text, '\n')); err != nil {
		return err
	}
	return durable.Rename(path+".next", path)
}

// jotJSON is for what changes with every message, and what a loss of power may take.
func jotJSON[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return durable.Jot(path, text)
}

// jottedJSON returns the zero value if nothing whole is there.
func jottedJSON[T any](path string) (value T) {
	_ = json.Unmarshal(durable.Jotted(path), &value)
	return value
}
