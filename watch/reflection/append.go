package reflection

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"

	"sidecar/chain/durable"
	"sidecar/memory/confine"
	"sidecar/memory/rime"
)

// Append adds a level in our schema to the session in dir, making that if need
// be, and returns its number and its center's name. It keeps the response's
// digest and length, never its text. The center is durable before its index row,
// and appends from many processes take turns.
func Append(dir string, response io.Reader) (level int, name string, err error) {
	digest := sha256.New()
	length, err := io.Copy(digest, response)
	if err == nil {
		err = durable.MkdirAll(dir)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return 0, "", err
	}
	door, err := confine.Open(dir)
	if err != nil {
		return 0, "", err
	}
	defer door.Close()
	err = door.Extend(rime.IndexName, func(tail []byte) (keep int, row string, err error) {
		keep = bytes.LastIndexByte(tail, '\n') + 1 // what follows is a row that a crash tore
		prev := rime.Genesis
		if level = 1; len(tail) > 0 {
			rows, _ := rime.Parse(bytes.ToValidUTF8(tail[:keep], nil))
			if len(rows) == 0 || rows[len(rows)-1].Get("schema") != rime.Schema || rows[len(rows)-1].Int("level") < 1 {
				return 0, "", fmt.Errorf("it is not in the schema %s, so another writer owns this session", rime.Schema)
			}
			level, prev = rows[len(rows)-1].Int("level")+1, rows[len(rows)-1].Get("sha256")
		}
		if level > MaxLevels {
			return 0, "", fmt.Errorf("it has %d levels, the ceiling; start another session", MaxLevels)
		}
		var center string
		name, center, row = rime.NewLevel(level, prev, hex.EncodeToString(digest.Sum(nil)), length)
		displaced, err := door.Replace(name, confine.Version{Content: []byte(center), Mode: 0o644})
		if err == nil && displaced { // by an append that died before its index row
			err = door.Remove(confine.Displaced(name))
		}
		return keep, row, err
	})
	return level, name, err
}
