package pin

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	opener = "<!-- pinned -->\n"
	closer = "<!-- /pinned -->\n"
	block  = opener + "a\n" + closer
)

var blockTests = []struct {
	name, content string
	want          []string
}{
	{"no markers", "text\n<!-- comment -->\n", nil},
	{"two blocks", "x\n" + block + "y\n" + opener + "b\nc\n" + closer + "z", []string{"a\n", "b\nc\n"}},
	{"empty block", opener + closer, []string{""}},
	{"letter case", "<!-- PINNED -->\na\n<!-- /Pinned -->\nz", []string{"a\n"}},
	{"no spacing", "<!--pinned-->\na\n<!--/pinned-->\nz", []string{"a\n"}},
	{"wide spacing", " \t<!--\u00a0pinned\t--> \na\n  <!--  / pinned  -->\t\nz", []string{"a\n"}},
	{"CRLF", strings.ReplaceAll(block+"z", "\n", "\r\n"), []string{"a\r\n"}},
	{"CR", strings.ReplaceAll(block+"z", "\n", "\r"), []string{"a\r"}},
	{"BOM", "\ufeff" + block, []string{"a\n"}},
	{"no final newline", strings.TrimSpace(block), []string{"a\n"}},
	{"unclosed", opener + "a\nb", []string{"a\nb"}},
	{"opened at the end", strings.TrimSpace(opener), []string{""}},
	{"stray closer", closer + block + closer, []string{"a\n"}},
	{"second opener is text", opener + block + "z", []string{opener + "a\n"}},
	{"not alone on its line", "see " + opener + "<!-- pinned --> here\n<!-- unpinned -->\n", nil},
	{"backtick fence", "```md\n" + block + "```\n" + block, []string{"a\n"}},
	{"tilde fence", "~~~\n" + block + "~~~~\n" + block, []string{"a\n"}},
	{"shorter run closes no fence", "````\n```\n" + block, nil},
	{"other character closes no fence", "```\n~~~\n" + block, nil},
	{"run with text closes no fence", "```\n```go\n" + block, nil},
	{"code span is no fence", "```x```\n" + block, []string{"a\n"}},
	{"fenced closer is text", opener + "```\n" + closer + "```\n" + closer, []string{"```\n" + closer + "```\n"}},
}

func blockTexts(content string) (texts []string) {
	for _, b := range Blocks([]byte(content)) {
		texts = append(texts, content[b.Start:b.End])
	}
	return texts
}

func TestBlocks(t *testing.T) {
	for _, tt := range blockTests {
		assert.Equal(t, tt.want, blockTexts(tt.content), tt.name)
	}
}

func TestLastPermittedBlockGuardsTheRestOfTheFile(t *testing.T) {
	texts := blockTexts(strings.Repeat(block, maxBlocks+1))
	require.Len(t, texts, maxBlocks)
	assert.Equal(t, []string{"a\n", "a\n" + closer + block}, texts[maxBlocks-2:])
}

func TestOnlyMarkdownHoldsBlocks(t *testing.T) {
	for name, want := range map[string]bool{"a.md": true, "A.MD": true, "a.mdc": true, "a.txt": false, "a.md/b": false} {
		assert.Equal(t, want, IsMarkdown(name), name)
	}
}

func FuzzBlocks(f *testing.F) {
	for _, tt := range blockTests {
		f.Add(tt.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		end := 0
		for _, b := range Blocks([]byte(content)) {
			require.Less(t, end, b.Start)
			require.LessOrEqual(t, b.Start, b.End)
			require.LessOrEqual(t, b.End, len(content))
			require.Contains(t, strings.ToLower(content[end:b.Start]), "pinned")
			end = b.End
		}
		// An edit above the blocks must not change any of them.
		if !strings.HasPrefix(content, "\ufeff") {
			require.Equal(t, blockTexts(content), blockTexts("a new line\n"+content))
		}
	})
}
