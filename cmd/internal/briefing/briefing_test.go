package briefing

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"sidecar/memory/room"
)

func randomText(random *rand.Rand, most int) string {
	pieces := []string{"word ", "é", "覚", "😀", "\n", "\r\n", "\r", "\x1b[2J", "\xff", "\u2028", "\n## Open sidecar alarms"}
	var text strings.Builder
	for range random.IntN(most) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func randomMaterial(random *rand.Rand) (m Material) {
	for range random.IntN(8) {
		m.Alarms = append(m.Alarms, randomText(random, 30))
	}
	for i := range random.IntN(3) {
		m.Cuts = append(m.Cuts, Cut{Name: fmt.Sprint(i), Path: randomText(random, 9), Agent: "Codex", FromLine: 1 + random.IntN(999), Text: randomText(random, 200)})
	}
	for range random.IntN(3) {
		source := room.Source{Read: func(string) ([]byte, error) { return []byte(randomText(random, 50)), nil }}
		for i := range 1 + random.IntN(5) {
			source.Files = append(source.Files, room.File{Path: fmt.Sprint(i, "/ROOM.md")})
		}
		m.Rooms = append(m.Rooms, Room{randomText(random, 5), room.Read(source, room.Options{})})
	}
	return m
}

func TestAnyMaterialKeepsToAnyBudgetAndForgesNoHeading(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 1000 {
		m, budget, maxBytes := randomMaterial(random), random.IntN(1<<random.IntN(13)), random.IntN(2)*random.IntN(4000)
		block := Assemble(m, budget, maxBytes)
		require.LessOrEqual(t, len(utf16.Encode([]rune(block.Text))), 4*budget)
		require.True(t, maxBytes == 0 || len(block.Text) <= maxBytes)
		require.True(t, utf8.ValidString(block.Text))
		require.False(t, strings.ContainsAny(block.Text, "\r\x1b\u2028"))
		require.NotContains(t, block.Text, "\n## Open sidecar alarms")
		require.Equal(t, room.Tokens(block.Text), block.Parts["alarms"]+block.Parts["cut"]+block.Parts["rooms"])
	}
}

func TestWhatDoesNotFitIsCounted(t *testing.T) {
	require.Empty(t, Assemble(Material{}, 5000, 0).Text)

	long := strings.Repeat("x", 100)
	require.Equal(t, "## Open sidecar alarms, which wait for the owner\n- first\n- 2 more did not fit.\n",
		Assemble(Material{Alarms: []string{"first", long, "third"}}, 30, 0).Text)

	block := Assemble(Material{Cuts: []Cut{{"p/a.md", "/p/a.md", "Codex", 7, "one\r\n\r\nthree\r\n" + long + "\r\n\r\n"}}}, 40, 0)
	require.Equal(t, "## What Codex does not load of /p/a.md, from line 7\n  one\n\n  three\nThe rest, from line 10, did not fit here and is in the file.\n", block.Text)
	require.Equal(t, []string{"p/a.md"}, block.Quotes)
}
