package host

import (
	"bytes"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sidecar/memory/markdown"
)

const agentsFile = "AGENTS.md"

var (
	claudeIndex = []measure{{200, Lines}, {25_000, utf16Units}}
	claudeFile  = limit{at: []measure{{4 << 20, Bytes}}, loses: Everything}

	// claudeOwn are the files of which one, in a folder or above it, keeps Claude Code from falling back on AGENTS.md.
	claudeOwn = []string{"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"}
)

func claudeUnloaded(j *judge, agent *Agent) {
	for _, file := range j.files {
		switch {
		case file.Homes.isClaudesIndex(file.Path):
			claudeNotes(j, file)
		case file.Homes.IsClaudesFallback(file.Path):
			claudeFallback(j, agent, file)
		case agent.isInstruction(file.Homes, file.Path):
			claudeInstruction(j, agent, file)
		}
	}
}

func claudeInstruction(j *judge, agent *Agent, file File) {
	switch {
	case anyMatch(j.Excludes, file.Path):
		j.whole(file, Claude, Excluded, agent.Settings.ExcludesKey)
	case !j.drop(file, Claude, savedAsUTF16):
		j.weigh(file, Claude, claudeFile, 0)
	}
}

// IsClaudesFallback reports whether an absolute path is an AGENTS.md that Claude Code loads unless it finds a file of its own.
func (homes Homes) IsClaudesFallback(realPath string) bool {
	return path.Base(realPath) == agentsFile && !homes.anyHome(realPath, func(h *home, rel string) bool {
		return anyMatch(h.Keeps, rel) && (h.Kind != Claude || rel != agentsFile)
	})
}

// HidersOf returns the paths at which a file that is not blank would hide a fallback from Claude Code, the nearest first. The user's own file hides none.
func HidersOf(fallback string) (paths []string) {
	own := []string{Dir(Claude), Expand("~/.claude")}
	for dir := strings.TrimSuffix(path.Dir(fallback), "/.claude"); dir != "/" && dir != ""; dir = path.Dir(dir) {
		for _, name := range claudeOwn {
			if hider := path.Join(dir, name); !slices.Contains(own, path.Dir(hider)) {
				paths = append(paths, hider)
			}
		}
	}
	return paths
}

// claudeFallback says nothing where the project has a CLAUDE.md: each agent then has the file that was written for it.
func claudeFallback(j *judge, agent *Agent, file File) {
	if !slices.Contains(j.Agents, Claude) || file.Size == 0 {
		return
	}
	var hiders []File
	for _, at := range HidersOf(file.Path) {
		hider := j.byPath[at]
		if !hider.hasText() {
			continue
		}
		isProjects := hider.Root == file.Root && path.Base(at) == "CLAUDE.md"
		if isProjects || hider.Real == file.Real || importsDirectly(hider, file) {
			return
		}
		hiders = append(hiders, hider)
	}
	if hiders == nil {
		claudeInstruction(j, agent, file)
		return
	}
	j.whole(file, Claude, Overridden, hiders[0].Name)
}

func importsDirectly(importer, file File) bool {
	return slices.ContainsFunc(Imports(importer.Read()), func(written string) bool {
		return Expand(written) == file.Path || path.Join(path.Dir(importer.Path), written) == file.Path
	})
}

func (homes Homes) isClaudesIndex(realPath string) bool {
	return path.Base(realPath) == "MEMORY.md" && homes.anyHome(realPath, func(h *home, rel string) bool {
		return h.agent == Claude && slices.ContainsFunc(h.limits, func(l limit) bool { return match(l.files, rel) })
	})
}

// claudeNotes sets an index of memory against the notes beside it. Only the index is loaded, so a note that it does not lead to is not found.
func claudeNotes(j *judge, index File) {
	content := index.Read()
	if content == nil && index.Size > 0 || j.drop(index, Claude, savedAsUTF16) {
		return
	}
	beside := j.Beside(index)
	exists := map[string]bool{}
	for _, file := range beside {
		exists[path.Base(file.Path)] = true
	}
	notes := slices.DeleteFunc(beside, func(f File) bool { return f.Path == index.Path || path.Ext(f.Path) != ".md" })
	for _, note := range unreached(content, notes) {
		if note.Size > 0 && !slices.Contains(Instructions, path.Base(note.Path)) {
			j.whole(note, Claude, Unlisted, index.Name)
		}
	}
	var fences markdown.Fences
	for number, line := range proseLines(content) {
		if fences.IsCode(bytes.TrimSpace(line)) {
			continue
		}
		for _, target := range linkedNotes(string(line)) {
			if !exists[target] {
				j.findings = append(j.findings, Finding{Name: index.Name, Agent: Claude, Reason: Dangling, By: target, Line: number})
			}
		}
	}
}

// unreached returns the notes that a text does not name, nor any note that it leads to.
func unreached(text []byte, notes []File) []File {
	var reached []File
	for {
		words := map[string]bool{}
		for word := range strings.FieldsFuncSeq(strings.ToLower(string(text)), func(r rune) bool { return strings.ContainsRune(nameEnds, r) }) {
			words[strings.Trim(word, "._")] = true
		}
		notes = slices.DeleteFunc(notes, func(note File) bool {
			named := isNamed(path.Base(note.Path), text, words)
			if named {
				reached = append(reached, note)
			}
			return named
		})
		if len(notes) == 0 || len(reached) == 0 {
			return notes
		}
		text = nil
		for _, note := range reached {
			text = append(append(text, note.Read()...), '\n')
		}
		reached = nil
	}
}

// nameEnds are the characters that part a file's name from the text round it.
const nameEnds = " \t\r\n/()[]<>`'\"*,:;|#@!?—"

// isNamed takes a name in any form that leads a reader to the file: a link, a wiki's link, or the bare name.
func isNamed(base string, text []byte, words map[string]bool) bool {
	stem := strings.TrimSuffix(base, ".md")
	has := func(word string) bool { return words[strings.Trim(strings.ToLower(word), "._")] }
	return has(base) || has(url.PathEscape(base)) || has(strings.ReplaceAll(base, " ", "%20")) ||
		has(stem) && (strings.ContainsAny(stem, "-_") || bytes.Contains(text, []byte("[["+stem))) ||
		strings.ContainsAny(base, nameEnds) && bytes.Contains(text, []byte(stem))
}

var noteLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\]\(<?([^()<>:#]+\.md)(?:#[^)]*)?>?\)`) })

// linkedNotes returns the files that a line links to, beside its own file. Other paths may be the project's.
func linkedNotes(line string) (targets []string) {
	for _, match := range noteLink().FindAllStringSubmatch(withoutCodeSpans(line), -1) {
		target, err := url.PathUnescape(match[1])
		if err == nil && !strings.Contains(path.Clean(target), "/") {
			targets = append(targets, path.Clean(target))
		}
	}
	return targets
}
