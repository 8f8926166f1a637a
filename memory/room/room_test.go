package room

import (
	"io/fs"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	utf "golang.org/x/text/encoding/unicode"
)

func TestWhichPathsMatterAndMark(t *testing.T) {
	for _, path := range []string{"a/ROOM.md", "_x/STATE.md", "a/MINTO.md", "a/BRAIN.md", "a/notes.md", "a/room.md", pendingPath, stalePath} {
		assert.True(t, Matters(path), path)
		assert.Equal(t, path == "a/ROOM.md", Marks(path), path)
	}
	for _, path := range []string{
		"", "ROOM.md", "/ROOM.md", ".a/ROOM.md", "a/b/ROOM.md", "a/.draft.md", "a/notes.MD", "a/data.csv",
		"a/TEAM-STATE.md", ".mindrian/session-snapshot.json", "a/" + stalePath,
	} {
		assert.False(t, Matters(path), path)
		assert.False(t, Marks(path), path)
	}
}

func TestOnlyWhatIsNeededIsRead(t *testing.T) {
	source := files{
		"a/ROOM.md": "", "a/MINTO.md": "", "a/BRAIN.md": "", "a/notes.md": "", "loose/STATE.md": "", stalePath: "",
	}.source(nil)
	var read []string
	source.Read = func(path string) ([]byte, error) {
		read = append(read, path)
		return []byte("text"), nil
	}
	assert.NotNil(t, Read(source, offline).Sections[0].Brain)
	assert.ElementsMatch(t, []string{"a/ROOM.md", "a/MINTO.md", "a/BRAIN.md", stalePath}, read)

	read = nil
	assert.Nil(t, Read(source, Options{SkipBrain: true}).Sections[0].Brain)
	assert.ElementsMatch(t, []string{"a/ROOM.md", "a/MINTO.md", stalePath}, read)
}

func TestTheSessionSnapshotIsIgnored(t *testing.T) {
	f := with("STATE.md", "artifacts: 2")
	want := f.read()
	f[".mindrian/session-snapshot.json"] = `{"version":1,"sections":{"old":{"room":{"exists":true}}}}`
	assert.Equal(t, want, f.read())
}

// A caller leaves a link out of the list, or refuses to read it.
func TestFilesThatAreRefusedCountAsAbsent(t *testing.T) {
	source := files{"a/ROOM.md": "", "a/STATE.md": "", "a/MINTO.md": "", "a/BRAIN.md": ""}.source(nil)
	source.Read = func(string) ([]byte, error) { return []byte("partial"), fs.ErrPermission }
	assert.Equal(t, `### a/
Identity: (no ROOM.md)
References: (none)
State: no STATE.md, MINTO health low (stale: never_generated)
Reasoning:
  governing thought: (not yet generated)
Brain derivation: stale (parse failed, pending Brain connection)`, Read(source, offline).Sections[0].Text())
}

func TestBrainIsNotAnArtifact(t *testing.T) {
	reason := func(name string, after time.Duration) NullString {
		f := with("MINTO.md", minto("", ""))
		f[name] = "text"
		return Read(f.source(map[string]time.Time{name: saved.Add(after)}), offline).Sections[0].Reasoning.StaleReason
	}
	assert.Empty(t, reason("a/BRAIN.md", time.Hour))
	assert.Empty(t, reason("b/notes.md", time.Hour))
	assert.EqualValues(t, "artifacts_newer_than_minto", reason("a/notes.md", time.Second+time.Microsecond))
}

func TestFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	ways := map[string]func(string) string{
		"CRLF":             crlf,
		"BOM":              func(s string) string { return "\ufeff" + s },
		"blank lines":      func(s string) string { return s + "\n \n\n" },
		"no final newline": func(s string) string { return strings.TrimRight(s, "\n") },
		"all at once":      func(s string) string { return "\ufeff" + crlf(s+"\n\n") },
		"UTF-16": func(s string) string {
			s, err := utf.UTF16(utf.LittleEndian, utf.UseBOM).NewEncoder().String(crlf(s))
			require.NoError(t, err)
			return s
		},
	}
	vectors := append(roomVectors(t), roomVector{Name: "front matter alone", Files: files{
		"a/ROOM.md":  "---\ntype: room\n---\n",
		"a/MINTO.md": minto("governing_thought: Lend.", ""),
		"b/ROOM.md":  "---\ntype: room\n---\n# B\n",
		"b/MINTO.md": minto("", "## MECE Issue Tree\n-\n"),
	}})
	for name, save := range ways {
		t.Run(name, func(t *testing.T) {
			for _, v := range vectors {
				resaved := maps.Clone(v.Files)
				for path, content := range resaved {
					resaved[path] = save(strings.ReplaceAll(content, "\r\n", "\n"))
				}
				assert.Equal(t, v.read(v.Files), v.read(resaved), v.Name)
			}
		})
	}
}
