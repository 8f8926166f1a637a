package page

import (
	"html/template"
	"strings"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

	"sidecar/cmd/internal/ui"
	"sidecar/memory/secret"
	"sidecar/watch/text"
)

// Past these a note is shown as plain text, since parsing can cost the square of either.
const (
	longestRendered = 256 << 10
	deepestRendered = 100 // bytes of indent and markers at the start of a line
)

// newParser knows nothing of HTML, links, images or their definitions. So they stay
// the text that the agent reads: none of it can run or load, and none is hidden.
func newParser() parser.Parser {
	var blocks []util.PrioritizedValue[parser.BlockParser]
	for i, block := range []parser.BlockParser{
		parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(), parser.NewCodeBlockParser(),
		parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(), parser.NewParagraphParser(),
	} {
		blocks = append(blocks, util.Prioritized(block, i))
	}
	inlines := parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 0), util.Prioritized(parser.NewEmphasisParser(), 1))
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(blocks...), inlines, parser.WithExtensions(extension.NewTableParser()))
}

// renderText parts a version into what is shown as it is, and what is shown as Markdown.
func renderText(content string, isMarkdown bool) (plain string, _ template.HTML, _ error) {
	if !isMarkdown || len(content) > longestRendered || nestsDeeply(content) {
		return safeLines(content), "", nil
	}
	content = secret.Mask(content)
	_, body, _ := text.SplitFrontMatter([]byte(content))
	var out strings.Builder
	tables := extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignNone)) // the policy allows no style
	err := html.New(html.WithHardWraps(), html.WithExtensions(tables)).Render(&out, body, newParser().Parse(body))
	// Hidden characters are made to show afterwards, since an entity may stand for one.
	return showHidden(content[:len(content)-len(body)]), template.HTML(showHidden(out.String())), err
}

func nestsDeeply(content string) bool {
	for line := range strings.Lines(content) {
		if len(line)-len(strings.TrimLeft(line, " \t>-+*.)0123456789")) > deepestRendered && strings.ContainsAny(line, " >") {
			return true
		}
	}
	return false
}

func safeLines(content string) string { return showHidden(secret.Mask(content)) }

func showHidden(content string) string {
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		lines[i] = ui.EscapeKeepingTabs(line)
	}
	return strings.Join(lines, "\n")
}
