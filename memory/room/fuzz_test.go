package room

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzIdentity(f *testing.F)  { fuzzFile(f, "a/"+identityFile) }
func FuzzState(f *testing.F)     { fuzzFile(f, "a/"+stateFile) }
func FuzzReasoning(f *testing.F) { fuzzFile(f, "a/"+reasoningFile) }
func FuzzBrain(f *testing.F)     { fuzzFile(f, "a/"+brainFile) }
func FuzzPending(f *testing.F)   { fuzzFile(f, pendingPath) }
func FuzzStale(f *testing.F)     { fuzzFile(f, stalePath) }

// fuzzFile tries any content at one path, starting from the vectors' files of that name.
func fuzzFile(f *testing.F, target string) {
	seeds := map[string]bool{}
	for _, v := range roomVectors(f) {
		for name, content := range v.Files {
			if path.Base(name) == path.Base(target) && !seeds[content] {
				seeds[content] = true
				f.Add(content, uint16(400))
			}
		}
	}
	f.Fuzz(func(t *testing.T, content string, budget uint16) {
		all := files{"a/ROOM.md": "# A"}
		all[target] = content
		room := all.read()
		requireSound(t, room, int(budget))
		require.InDelta(t, 0.5, room.Sections[0].Reasoning.Score.Value, 0.5)
		require.Equal(t, asJSON(t, room), asJSON(t, throughGob(t, room)))

		isUTF16 := strings.HasPrefix(content, "\xff\xfe") || strings.HasPrefix(content, "\xfe\xff")
		if !isUTF16 && !strings.HasPrefix(content, "\ufeff") && !strings.Contains(content, "\r") {
			all[target] = "\ufeff" + strings.ReplaceAll(content+"\n\n", "\n", "\r\n")
			require.Equal(t, room, all.read())
		}
	})
}
