package fleet

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"sidecar/chain/durable"
)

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
	return durable.Replace(path, append(text, '\n'))
}

// saveUnsyncedJSON is for what changes with every message, and what a loss of power may take.
func saveUnsyncedJSON[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return durable.WriteUnsynced(path, text)
}

// readUnsyncedJSON returns the zero value if nothing whole is there.
func readUnsyncedJSON[T any](path string) (value T) {
	_ = json.Unmarshal(durable.ReadUnsynced(path), &value)
	return value
}
