package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/cmd/internal/exit"
	"sidecar/memory/plain"
)

// readCheckpoint returns a saved checkpoint, or nil if there is no path.
func readCheckpoint(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	return readSigned("checkpoint", path, 1<<20) // room for a hundred witnesses' signatures, of any algorithm
}

// readSigned returns a file as sidecar printed it, however it has been saved
// since. If it was printed with --json, what is also its key. The path "-" is standard input.
func readSigned(what, path string, limit int) (_ []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, exit.Usagef("cannot read the %s: %v", what, err)
		}
		defer file.Close()
	}
	saved, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err == nil && len(saved) > limit {
		err = fmt.Errorf("it is longer than %d KiB, the limit", limit>>10)
	}
	if err != nil {
		return nil, exit.Usagef("cannot read the %s %s: %v", what, path, err)
	}
	saved = plain.Text(saved)
	if inJSON := gjson.GetBytes(saved, what); gjson.ValidBytes(saved) && inJSON.Type == gjson.String {
		saved = []byte(inJSON.Str)
	}
	var signed strings.Builder
	for line := range strings.Lines(strings.TrimSpace(string(saved))) {
		signed.WriteString(strings.TrimSpace(line) + "\n")
	}
	return []byte(cmp.Or(signed.String(), "\n")), nil
}
