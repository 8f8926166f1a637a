package room

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

var (
	saved   = time.Date(2026, 5, 18, 9, 0, 0, 0, time.UTC)
	offline = Options{Now: saved.Add(48 * time.Hour)}
)

// files is a room's content by path.
type files map[string]string

// source gives every file the time saved, but for those in modTimes.
func (f files) source(modTimes map[string]time.Time) Source {
	source := Source{Read: func(path string) ([]byte, error) { return []byte(f[path]), nil }}
	for _, path := range slices.Sorted(maps.Keys(f)) {
		modTime, ok := modTimes[path]
		if !ok {
			modTime = saved
		}
		source.Files = append(source.Files, File{path, modTime})
	}
	return source
}

func (f files) read() Room { return Read(f.source(nil), offline) }

// with returns a room of one section that has this file.
func with(name, content string) files {
	f := files{"a/ROOM.md": "# A\n"}
	f["a/"+name] = content
	return f
}

func sectionWith(name, content string) Section { return with(name, content).read().Sections[0] }

// minto returns a MINTO.md that is not stale, with more front matter and a body.
func minto(front, body string) string {
	return "---\nlast_generated_at: 2026-05-18\n" + front + "\n---\n" + body
}

func asJSON(t *testing.T, room Room) string {
	t.Helper()
	data, err := json.Marshal(room)
	require.NoError(t, err)
	return string(data)
}

func throughGob(t *testing.T, room Room) (decoded Room) {
	t.Helper()
	var wire bytes.Buffer
	require.NoError(t, gob.NewEncoder(&wire).Encode(room))
	require.NoError(t, gob.NewDecoder(&wire).Decode(&decoded))
	return decoded
}

// blockShape is the grammar of a block. A line that a file forged would be out of its place.
var blockShape = regexp.MustCompile(strings.ReplaceAll(`^(|> NOTE: …|## ACTIVE ROOM MEMORY \(per-section triple\)\n`+
	`(\n### …/\nIdentity: …\nReferences: …\nState: …\nReasoning:\n  governing thought: …\n(  arguments …\n)?`+
	`(Brain derivation: …\n)?(Decision log:\n(  - …\n){1,3}(  \[\+\d+ older\]\n)?)?)*`+
	`(\n> NOTE: …){0,4})$`, "…", `[^\p{Cc}\p{Zl}\p{Zp}]*`))

// requireSound checks what holds for any room and any budget.
func requireSound(t *testing.T, room Room, budget int) {
	t.Helper()
	text := room.Format(budget)
	require.LessOrEqual(t, len(utf16.Encode([]rune(text))), 4*max(budget, 0), "%q", text)
	require.True(t, utf8.ValidString(text), "%q", text)
	require.True(t, blockShape.MatchString(text), "%q", text)
	require.LessOrEqual(t, strings.Count(text, "\n### "), len(room.Sections), "%q", text)
}
