package pin

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxBlocks is how many pinned blocks a file can have. The last of that many
// runs to the end of the file, so that nothing goes unguarded.
const maxBlocks = 1000

// Block is the text between a line <!-- pinned --> and a line <!-- /pinned -->,
// as offsets into the file. The marker lines are outside it.
type Block struct{ Start, End int }

// WithMarkers returns the block together with its marker lines.
func (b Block) WithMarkers(content []byte) Block {
	start := bytes.LastIndexAny(bytes.TrimRight(content[:b.Start], "\r\n"), "\r\n") + 1
	if start == 0 && bytes.HasPrefix(content, []byte(bom)) {
		start = len(bom)
	}
	return Block{start, lineEnd(content, b.End)}
}

const bom = "\ufeff"

// IsMarkdown reports whether a file of this name can hold pinned blocks.
func IsMarkdown(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdc", ".mdx"}, strings.ToLower(path.Ext(name)))
}

var marker = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^<!--[\s\pZ]*(/?)[\s\pZ]*pinned[\s\pZ]*-->$`) })

// Blocks finds the pinned blocks of a Markdown file. Markers inside code fences
// are text, and a block that is not closed runs to the end of the file.
func Blocks(content []byte) []Block {
	if !bytes.Contains(content, []byte("<!--")) {
		return nil
	}
	var (
		blocks []Block
		inside bool
		fence  []byte // the run of ` or ~ that opened the code fence we are in
	)
	start := len(content) - len(bytes.TrimPrefix(content, []byte(bom)))
	for start < len(content) && len(blocks) < maxBlocks {
		end := lineEnd(content, start)
		line := bytes.TrimSpace(content[start:end])
		run, info := fenceRun(line)
		switch {
		case fence != nil:
			if bytes.HasPrefix(run, fence) && len(info) == 0 {
				fence = nil
			}
		case run != nil:
			fence = run
		case bytes.HasPrefix(line, []byte("<!--")):
			m := marker().FindSubmatch(line)
			if closing := m != nil && len(m[1]) > 0; closing && inside {
				blocks[len(blocks)-1].End, inside = start, false
			} else if m != nil && !closing && !inside {
				blocks, inside = append(blocks, Block{end, len(content)}), true
			}
		}
		start = end
	}
	return blocks
}

// lineEnd returns the offset after the next LF, CRLF or CR.
func lineEnd(content []byte, start int) int {
	i := bytes.IndexAny(content[start:], "\r\n")
	switch {
	case i < 0:
		return len(content)
	case bytes.HasPrefix(content[start+i:], []byte("\r\n")):
		return start + i + 2
	}
	return start + i + 1
}

// fenceRun splits a code fence's line into its run of ` or ~ and what follows.
func fenceRun(line []byte) (run, info []byte) {
	if !bytes.HasPrefix(line, []byte("```")) && !bytes.HasPrefix(line, []byte("~~~")) {
		return nil, nil
	}
	info = bytes.TrimLeft(line, string(line[:1]))
	if line[0] == '`' && bytes.IndexByte(info, '`') >= 0 {
		return nil, nil // a code span
	}
	return line[:len(line)-len(info)], info
}
