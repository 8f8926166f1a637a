package host

import (
	"bytes"
	"path"
	"strings"
	"unicode"
)

// MaxImports is the number of imports that are followed from one file.
const MaxImports = 256

// ImportDepth returns through how many imports an agent follows the file at an absolute path.
func (homes Homes) ImportDepth(realPath string) int {
	switch base := path.Base(realPath); {
	case base == "GEMINI.md":
		return DeepestImport
	case base == "CLAUDE.md", base == "CLAUDE.local.md", homes.rulesOf(realPath) == Claude:
		return 4
	}
	return 0
}

// DeepestImport is the depth of Gemini CLI, which no agent passes.
const DeepestImport = 5

// Imports returns the paths that a Markdown file names with @, outside code, as they are written.
func Imports(content []byte) (paths []string) {
	fence, seen := "", map[string]bool{}
	for line := range strings.Lines(string(bytes.TrimPrefix(content, bom))) {
		text := strings.TrimSpace(line)
		marks := text[:len(text)-len(strings.TrimLeft(text, "`~"))]
		switch {
		case fence != "":
			if strings.HasPrefix(marks, fence) && marks == text {
				fence = ""
			}
		case strings.HasPrefix(marks, "~~~"), strings.HasPrefix(marks, "```") && !strings.Contains(text[len(marks):], "`"):
			fence = marks
		case strings.Contains(text, "@"):
			for _, found := range importsInLine(text) {
				if !seen[found] && len(paths) < MaxImports {
					paths, seen[found] = append(paths, found), true
				}
			}
		}
	}
	return paths
}

func importsInLine(line string) (paths []string) {
	const escapedSpace, longestPath = "\x00", 1024
	line = strings.ReplaceAll(withoutCodeSpans(strings.ReplaceAll(line, escapedSpace, " ")), `\ `, escapedSpace)
	for word := range strings.FieldsFuncSeq(line, unicode.IsSpace) {
		target, isImport := strings.CutPrefix(strings.TrimLeft(word, "*_("), "@")
		target, _, _ = strings.Cut(target, "#")
		// A sentence may end just after an import.
		if target = strings.TrimRight(target, ".,;:!?)*_"); isImport && target != "" && len(target) <= longestPath {
			paths = append(paths, strings.ReplaceAll(target, escapedSpace, " "))
		}
	}
	return paths
}

// withoutCodeSpans drops what lies between two equal runs of backticks.
func withoutCodeSpans(line string) string {
	var prose strings.Builder
	unclosed := map[string]bool{}
	for {
		start := strings.IndexByte(line, '`')
		if start < 0 {
			return prose.String() + line
		}
		prose.WriteString(line[:start] + " ")
		rest := strings.TrimLeft(line[start:], "`")
		run := line[start : len(line)-len(rest)]
		if line = rest; unclosed[run] {
			continue
		}
		if _, after, closed := strings.Cut(rest, run); closed {
			line = after
		} else {
			unclosed[run] = true
		}
	}
}
