package alarm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func stamped(name string, stamp int) string {
	return fmt.Sprintf("---\nupdated: %s at %d\n---\n", name, stamp) + lines(name, 0, 8)
}

func TestTidyingIsNoLoss(t *testing.T) {
	for name, tidy := range map[string]func(r *root, name, text string){
		"rename": func(r *root, name, text string) { r.remove(name); r.write("old/"+name, text) },
		"rename with a restamp": func(r *root, name, _ string) {
			r.remove(name)
			r.write("old/"+name, stamped(name, 1))
		},
		"reordering": func(r *root, name, text string) {
			all := slices.Collect(strings.Lines(text))
			slices.Reverse(all)
			r.write(name, strings.Join(all, ""))
		},
		"merged into one file":  func(r *root, name, text string) { r.remove(name); r.write("all.md", r.text("all.md")+text) },
		"moved to another file": func(r *root, name, text string) { r.write(name, ""); r.write("all.md", r.text("all.md")+text) },
		"CRLF and a BOM":        func(r *root, name, text string) { r.write(name, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")) },
		"CR":                    func(r *root, name, text string) { r.write(name, strings.ReplaceAll(text, "\n", "\r")) },
		"indented":              func(r *root, name, text string) { r.write(name, strings.ReplaceAll(text, "\n", " \n\t")) },
		"truncated and written": func(r *root, name, text string) { r.write(name, ""); r.write(name, text) },
		"deleted and written":   func(r *root, name, text string) { r.remove(name); r.write(name, text+"more\n") },
		"restamped often": func(r *root, name, _ string) {
			for stamp := range 50 {
				r.write(name, stamped(name, stamp))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRoot()
			r.write("all.md", "")
			for i := range 12 {
				r.write(note(i), stamped(note(i), 0))
			}
			r.pause()
			for i := range 12 {
				tidy(r, note(i), r.text(note(i)))
			}
			assert.Empty(t, r.judge())
		})
	}
}

func TestRenamingManyNotesWithARestampIsNoLoss(t *testing.T) {
	r := newRoot()
	for i := range 40 {
		r.write(note(i), stamped(note(i), 0))
	}
	r.pause()
	for i := range 40 {
		r.remove(note(i))
		r.write("old/"+note(i), stamped(note(i), 1))
	}
	assert.Empty(t, r.lostNames())
}

func TestBOMIsNoPartOfTheFirstLine(t *testing.T) {
	r := newRoot()
	r.writeNotes(5, 1)
	r.pause()
	r.removeNotes(5)
	for i := range 5 {
		r.write("old/"+note(i), "\ufeff"+r.text(note(i)))
	}
	assert.Empty(t, r.judge())
}

func TestAnyRedistributionOfLinesIsNoLoss(t *testing.T) {
	for seed := range uint64(100) {
		random, r := rand.New(rand.NewPCG(seed, 0)), newRoot()
		r.writeNotes(10, 10)
		r.pause()
		texts := map[string]string{}
		for i := range 10 {
			for line := range strings.Lines(r.text(note(i))) {
				texts[note(5+random.IntN(10))] += line
			}
		}
		r.removeNotes(10)
		for name, text := range texts {
			r.write(name, text)
		}
		require.Empty(t, r.judge(), "seed %d", seed)
	}
}

func TestRenamesSpreadOverADayAreNoLoss(t *testing.T) {
	r := newRoot()
	r.writeNotes(8, 3)
	for i := range 8 {
		r.pause()
		r.remove(note(i))
		r.write("old/"+note(i), r.text(note(i)))
	}
	assert.Empty(t, r.judge())
}

func TestOverwritingWithAsMuchOtherTextIsALoss(t *testing.T) {
	r := newRoot()
	r.write("daily.md", lines("a", 0, 40))
	r.pause()
	r.write("daily.md", lines("b", 0, 40))
	assert.Equal(t, []string{"daily.md"}, r.lostNames())
}

func TestDuplicatesAreLostOnlyWithTheLastCopy(t *testing.T) {
	r := newRoot()
	for i := range 6 {
		r.write(note(i), lines("same", 0, 3))
	}
	r.pause()
	r.removeNotes(5)
	assert.Empty(t, r.judge())
	r.remove(note(5))
	assert.Len(t, r.judge(), 6)
}

func TestTemplateThatSurvivesDoesNotHideTheLossOfItsNotes(t *testing.T) {
	r := newRoot()
	for i := range 30 {
		r.write(note(i), lines("template", 0, 20)+lines(note(i), 0, 1))
	}
	r.pause()
	r.removeNotes(4)
	assert.Empty(t, r.judge(), "the template's lines are not lost")
	r.remove(note(4))
	assert.Len(t, r.judge(), 5)
}

func TestWhatIsNotTextCountsAsOneLineOfItsOwn(t *testing.T) {
	for name, write := range map[string]func(r *root, name, text string){
		"binary":     func(r *root, name, text string) { r.write(name, "\x00"+text) },
		"not stored": func(r *root, name, text string) { r.withhold(name, text) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRoot()
			for i := range 6 {
				write(r, note(i), lines(note(i), 0, 50))
			}
			r.pause()
			write(r, note(5), "rewritten")
			r.removeNotes(4)
			assert.Empty(t, r.judge())
			r.remove(note(4))
			assert.Subset(t, r.lostNames(), []string{note(0), note(4)})
			write(r, "renamed", lines(note(4), 0, 50))
			assert.Empty(t, r.judge())
		})
	}
}

func TestWhatTakesThePlaceOfTextDecidesWhetherItIsLost(t *testing.T) {
	for name, tt := range map[string]struct {
		replace func(*root)
		lost    int
	}{
		"nothing":            {func(r *root) { r.write(note(0), "") }, 1},
		"zeros":              {func(r *root) { r.write(note(0), "\x00\x00\x00") }, 1},
		"a link":             {func(r *root) { r.link(note(0), "elsewhere") }, 1},
		"too much to store":  {func(r *root) { r.withhold(note(0), strings.Repeat("it may all be here", 20)) }, 0},
		"far less, unstored": {func(r *root) { r.withhold(note(0), "it cannot be") }, 1},
	} {
		r := newRoot()
		r.writeNotes(1, 10)
		r.pause()
		tt.replace(r)
		assert.Len(t, r.judge(), tt.lost, name)
	}
}

func TestEmptyFilesAndLinksRaiseNothingButComeBackWithALoss(t *testing.T) {
	r := newRoot()
	r.write("long.md", lines("long", 0, 40))
	for i := range 5 {
		r.write(note(i), "")
		r.link(note(5+i), fmt.Sprint("target", i))
	}
	r.pause()
	r.removeNotes(10)
	assert.Empty(t, r.judge())
	r.remove("long.md")
	assert.Len(t, r.judge(), 11)
}

func TestVolatileFilesRaiseNothingAndComeBackOnlyWithAWholeRoot(t *testing.T) {
	r := newRoot()
	r.writeNotes(6, 1)
	r.write("volatile/removed.md", lines("removed", 0, 50))
	r.write("volatile/rewritten.md", lines("old", 0, 50))
	r.pause()
	r.remove("volatile/removed.md")
	r.write("volatile/rewritten.md", lines("new", 0, 50))
	assert.Empty(t, r.judge())
	r.removeNotes(5)
	assert.Len(t, r.judge(), 5)
	r.remove(note(5))
	r.remove("volatile/rewritten.md")
	assert.Len(t, r.judge(), 8)
}

func TestEmptyingALargeFileIsALossHoweverFewItsLines(t *testing.T) {
	database := "SQLite format 3\x00" + strings.Repeat("row", 1000)
	for _, tt := range []struct {
		name, before, after string
		lost                int
	}{
		{"memory.db", database, "", 1},
		{"memory.db", database, "\n", 1},
		{"memory.db", database, database[:100], 0},
		{"small.bin", database[:999], "", 0},
		{"paragraph.md", strings.Repeat("word ", 200), "", 1},
		{"paragraph.md", utf16Of(strings.Repeat("word ", 200)), utf16Of(""), 1},
		{"paragraph.md", utf16Of(strings.Repeat("word ", 199)), "", 0},
	} {
		r := newRoot()
		r.write(tt.name, tt.before)
		r.pause()
		r.write(tt.name, tt.after)
		assert.Len(t, r.judge(), tt.lost, "%s, from %d bytes to %d", tt.name, len(tt.before), len(tt.after))
		r.write("copy", tt.before)
		assert.Empty(t, r.judge(), "it was moved")
	}
}

func utf16Of(text string) string {
	saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return saved
}

func TestAUTF16NoteIsJudgedAsItsTwinIs(t *testing.T) {
	whole := stamped("a", 0) + lines("b", 0, 12)
	for name, tt := range map[string]struct {
		now  string
		lost int
	}{
		"emptied":     {"", 22},
		"overwritten": {utf16Of(lines("other", 0, 5)), 22},
		"cut":         {utf16Of(stamped("a", 1)), 12},
		"edited":      {utf16Of(stamped("a", 1) + lines("b", 3, 15)), 0},
		"converted":   {whole, 0},
	} {
		r, lost := newRoot(), 0
		r.write("a.md", utf16Of(whole))
		r.pause()
		r.write("a.md", tt.now)
		for _, file := range r.judge() {
			lost += file.Lines
		}
		assert.Equal(t, tt.lost, lost, name)
	}
}
