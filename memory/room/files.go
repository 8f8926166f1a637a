package room

import (
	"strings"
	"time"
)

const (
	identityFile  = "ROOM.md"
	stateFile     = "STATE.md"
	reasoningFile = "MINTO.md"
	brainFile     = "BRAIN.md"
	teamStateFile = "TEAM-STATE.md"
	pendingPath   = ".mindrian/pending-tier1-regen.json"
	stalePath     = ".mindrian/minto-stale.json"
)

// Marks reports whether a file at this path makes its folder a section, and so the folder above a room.
func Marks(path string) bool {
	_, name, ok := inSection(path)
	return ok && name == identityFile
}

// Matters reports whether a file at this path can affect the result, by its content or its time.
func Matters(path string) bool {
	_, name, ok := inSection(path)
	return ok && (isParsed(name) || isArtifact(name)) || path == pendingPath || path == stalePath
}

// Patterns returns globs for the files that matter in some sections, whose names are globs too.
func Patterns(sections []string) (globs []string) {
	for _, section := range sections {
		globs = append(globs, section+"/*.md")
	}
	if len(sections) > 0 {
		globs = append(globs, pendingPath, stalePath)
	}
	return globs
}

// inSection splits the path of a file that lies directly in a folder that could be a section.
func inSection(path string) (section, name string, ok bool) {
	section, name, _ = strings.Cut(path, "/")
	return section, name, isVisible(section) && isVisible(name) && !strings.Contains(name, "/")
}

func isVisible(name string) bool { return name != "" && name[0] != '.' }

func isParsed(name string) bool {
	return name == identityFile || name == stateFile || name == reasoningFile || name == brainFile
}

// isArtifact reports whether a file is the section's work, which its reasoning must keep up with.
func isArtifact(name string) bool {
	return strings.HasSuffix(name, ".md") && !isParsed(name) && name != teamStateFile
}

// listing is a source, indexed.
type listing struct {
	read           func(path string) ([]byte, error)
	modTimes       map[string]time.Time // by path
	sections       map[string]bool
	newestArtifact map[string]time.Time // by section
}

func list(source Source) listing {
	l := listing{source.Read, map[string]time.Time{}, map[string]bool{}, map[string]time.Time{}}
	for _, file := range source.Files {
		if !Matters(file.Path) {
			continue
		}
		section, name, _ := inSection(file.Path)
		if !isArtifact(name) {
			l.modTimes[file.Path] = file.ModTime
		} else if file.ModTime.After(l.newestArtifact[section]) {
			l.newestArtifact[section] = file.ModTime
		}
		if Marks(file.Path) {
			l.sections[section] = true
		}
	}
	return l
}

// document is a file's decoded content. The zero value is a file that is not there.
type document struct {
	text       string
	modTime    time.Time
	exists     bool // and was read
	unreadable bool
}

func (l listing) open(path string) document {
	modTime, listed := l.modTimes[path]
	if !listed {
		return document{}
	}
	data, err := l.read(path)
	if err != nil {
		return document{unreadable: true}
	}
	return document{text: decode(data), modTime: modTime, exists: true}
}
