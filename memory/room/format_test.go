package room

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTokensAndCutsCountUTF16Units(t *testing.T) {
	assert.Equal(t, []int{0, 1, 2}, []int{Tokens(""), Tokens("é語🔧"), Tokens("a🔧🔧")})
	for units, want := range map[int]string{math.MinInt: "", 0: "", 1: "é", 2: "é", 3: "é🔧", 9: "é🔧a"} {
		assert.Equal(t, want, clip("é🔧a", units))
	}
	title := strings.Repeat("x", identityLength-1)
	assert.Contains(t, sectionWith("ROOM.md", title+"🔧").Text(), "Identity: "+title+"\n")
}

func TestClean(t *testing.T) {
	assert.Equal(t, "a b[2Jc\ufffd👩\u200d🔧", Clean("a\tb\r\n\x00\x1b[2J\x7f\u0085\u2028\u2029\v\fc\xff👩\u200d🔧"))
}

func TestNoFileCanForgeALine(t *testing.T) {
	const name = "a\n### b"
	room := files{
		name + "/ROOM.md":  "# A\r### c/" + beginReferences + "[[d\n### e/|f\u2028### g/]]" + endReferences,
		name + "/MINTO.md": minto("decision_log:\n  - action: h\v### i/", "> [!abstract] Governing Thought\n> j\r### k/"),
		stalePath:          `[{"section":"l\n### m/","reason":"\r\n"}]`,
	}.read()
	assert.Equal(t, header+`

### a### b/
Identity: A### c/
References: [[d### e/|f### g/]]
State: no STATE.md, MINTO health warn
Reasoning:
  governing thought: "j### k/"
  arguments 0, MECE fail, reasoning health 0.50
Decision log:
  - unknown: h### i/ -> user unknown

> NOTE: The last stale report lists 1 section: l### m/ (unknown)`, room.Format(DefaultBudget))
}

func TestNotes(t *testing.T) {
	room := files{"a/ROOM.md": "", "b/ROOM.md": ""}.read()
	assert.True(t, strings.HasSuffix(room.Format(DefaultBudget), "(not yet generated)\n"))

	room.Pending = make([]Entry, 2)
	room.Stale = []Entry{{Section: "a", Reason: "parse_failed"}, {}}
	assert.Equal(t, header+"\n\n"+room.Sections[0].Text()+`

> NOTE: Left out to fit the budget: 1 section, the strongest.
> NOTE: Waiting for reasoning to be regenerated: 2 entries.
> NOTE: The last stale report lists 2 sections: a (parse_failed), unknown (unknown)`, room.Format(260))
}

func TestSmallBudgets(t *testing.T) {
	room := with("STATE.md", "").read()
	const line = "> NOTE: No room section fits the budget: 1 left out."
	for budget, want := range map[int]string{math.MinInt: "", 0: "", 12: "", 13: line, 23: line, 24: header + "\n\n" + line} {
		assert.Equal(t, want, room.Format(budget), budget)
	}
}

func TestAHugeBudgetDoesNotOverflow(t *testing.T) {
	budget, ok := PositiveSetting(strings.Repeat("9", 30))
	require.True(t, ok)
	room := with("STATE.md", "").read()
	assert.Equal(t, room.Format(DefaultBudget), room.Format(budget))
}

func TestALongStaleReportIsCut(t *testing.T) {
	room := with("STATE.md", "").read()
	for _, lead := range []string{"", "x"} { // so that one of the cuts falls inside a character
		room.Stale = []Entry{{Section: lead + strings.Repeat("🔧", 1000)}}
		requireSound(t, room, 300)
		text := room.Format(300)
		assert.Equal(t, 300, Tokens(text))
		assert.Contains(t, text, room.Sections[0].Text())
		assert.True(t, strings.HasSuffix(text, "🔧\n"+cutNote), text)
	}
}

func TestEveryRoomKeepsToEveryBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"word", " ", "語", "🔧", "\xff", "\xf0\x9f", "\x00", "\x1b[2J", "\r", "\v", "\u0085", "\u2028", "\n",
		"### forged", "> NOTE: forged", "]]", "[[", strings.Repeat("🔧", 40),
	}
	junk := func() string {
		var text strings.Builder
		for range random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	var cut, leftOut, decisions bool
	for range 100 {
		f := files{}
		for range random.IntN(6) {
			name := "s" + junk()
			f[name+"/ROOM.md"] = junk() + beginReferences + strings.Repeat("[["+junk()+"|"+junk()+"]]", random.IntN(8)) + endReferences
			f[name+"/STATE.md"] = "last_activity: 2026-05-17" + junk()
			f[name+"/BRAIN.md"] = junk()
			log := strings.Repeat("\n  - timestamp: "+junk()+"\n    reason: "+junk(), random.IntN(6))
			f[name+"/MINTO.md"] = minto("decision_log:"+log, "> [!abstract] Governing Thought\n> "+junk())
		}
		room := f.read()
		room.Pending = make([]Entry, random.IntN(3))
		room.Stale = slices.Repeat([]Entry{{Section: junk(), Reason: junk()}}, random.IntN(40))
		for _, most := range []int{15, 30, 250, 350, 500, 700, 1000, 2000} {
			budget := random.IntN(most)
			requireSound(t, room, budget)
			text := room.Format(budget)
			cut = cut || strings.HasSuffix(text, cutNote)
			leftOut = leftOut || strings.Contains(text, "the strongest")
			decisions = decisions || strings.Contains(text, "Decision log:")
		}
	}
	assert.True(t, cut && leftOut && decisions, "the rooms must reach every part of the formatter")
}
