package page

import (
	"html/template"
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

	"sidecar/cmd/internal/ui"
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

// rendered is a version as the page shows it.
type rendered struct {
	Plain   string // the front matter, or all that is no Markdown
	HTML    template.HTML
	LeftOut string // the lines of which Markdown drops a part, such as a table's surplus cells
}

// renderText takes a text whose credentials are masked.
func renderText(content string, isMarkdown bool) (rendered, error) {
	if !isMarkdown || len(content) > longestRendered || nestsDeeply(content) {
		return rendered{Plain: showHidden(content)}, nil
	}
	_, body, _ := text.SplitFrontMatter([]byte(content))
	var out strings.Builder
	tables := extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignNone)) // the policy allows no style
	err := html.New(html.WithHardWraps(), html.WithExtensions(tables)).Render(&out, body, newParser().Parse(body))
	// Hidden characters are made to show afterwards, since an entity may stand for one.
	return rendered{showHidden(content[:len(content)-len(body)]), template.HTML(showHidden(out.String())), showHidden(leftOut(string(body), out.String()))}, err
}

// leftOut returns the lines of a source that have a word which is not in what was made of it.
func leftOut(source, markup string) string {
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	}
	shown := map[string]int{}
	for _, word := range words(regexp.MustCompile(`<[^>]*>|&(?:lt|gt|amp|quot);`).ReplaceAllString(markup, " ")) {
		shown[word]++
	}
	plainFence := regexp.MustCompile("^[\\s>]*(?:```|~~~)[`~]* ?[\\w+#-]{0,12}\\s*$")
	var lines strings.Builder
	for line := range strings.Lines(source) {
		if plainFence.MatchString(line) {
			continue
		}
		isWhole := true
		for _, word := range words(line) {
			shown[word]--
			isWhole = isWhole && shown[word] >= 0
		}
		if !isWhole {
			lines.WriteString(line)
		}
	}
	return lines.String()
}

func nestsDeeply(content string) bool {
	for line := range strings.Lines(content) {
		if len(line)-len(strings.TrimLeft(line, " \t>-+*.)0123456789")) > deepestRendered && strings.ContainsAny(line, " >") {
			return true
		}
	}
	return false
}

func showHidden(content string) string {
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		lines[i] = ui.EscapeKeepingTabs(line)
	}
	return strings.Join(lines, "\n")
}
