// Package room reads a Mindrian room and renders it within a budget of tokens.
//
// A room is a folder of sections. A section is a folder with a ROOM.md (what it is) and, if it likes, a STATE.md
// (how far it has come), a MINTO.md (its reasoning) and a BRAIN.md (what was derived from that). Reading never
// fails: a file that is missing or malformed shows as such in the result.
//
// The format was defined by a JavaScript program. So lengths and order are by UTF-16 units, white space is
// JavaScript's, and the front matter only resembles YAML.
//
// The package does no I/O and reads neither the clock nor the environment. Its cost is linear in the bytes read.
package room

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
)

// File is a regular file in a room.
type File struct {
	Path    string // relative to the room, with slashes
	ModTime time.Time
}

// Source is a room's files. Those for which [Matters] is false may be left out.
type Source struct {
	Files []File
	// Read is called at most once for a file, and only if it is listed and its content is needed.
	Read func(path string) ([]byte, error)
}

// Options are what a BRAIN.md is judged against.
type Options struct {
	Now          time.Time // its zone is also that of times written with no offset
	GraphVersion *float64  // of the Brain service; nil means that the service is offline
	MaxAgeDays   int       // 0 means 7
	SkipBrain    bool
}

// Room is what a room holds.
type Room struct {
	Sections Sections `json:"sections"`
	Pending  []Entry  `json:"pendingTier1"` // waiting for their reasoning to be regenerated
	Stale    []Entry  `json:"staleReport"`  // as reported when a session last ended
}

// Sections are in order of health, weakest first. In JSON they are an object keyed by name.
type Sections []Section

// Section is one folder of a room.
type Section struct {
	Name      string    `json:"-"` // the folder's name, not cleaned
	Identity  Identity  `json:"room"`
	State     State     `json:"state"`
	Reasoning Reasoning `json:"reasoning"`
	Brain     *Brain    `json:"brain,omitempty"` // nil unless some section of the room has a BRAIN.md
}

// Read parses a room.
func Read(source Source, options Options) Room {
	all := list(source)
	var room Room
	for name := range all.sections {
		room.Sections = append(room.Sections, all.section(name))
	}
	room.Sections.sort()
	if !options.SkipBrain {
		all.addBrains(room.Sections, options)
	}
	room.Pending = parseEntries(all.open(pendingPath).text, "pending")
	room.Stale = parseEntries(all.open(stalePath).text, "sections")
	return room
}

func (l listing) section(name string) Section {
	return Section{
		Name:      name,
		Identity:  parseIdentity(l.open(name + "/" + identityFile)),
		State:     parseState(l.open(name + "/" + stateFile)),
		Reasoning: parseReasoning(l.open(name+"/"+reasoningFile), l.newestArtifact[name]),
	}
}

// addBrains judges every section's BRAIN.md, unless the room makes no use of them.
func (l listing) addBrains(sections Sections, options Options) {
	brains := make([]Brain, len(sections))
	for i, s := range sections {
		brains[i] = parseBrain(l.open(s.Name+"/"+brainFile), string(s.Reasoning.GoverningThought), options)
	}
	if slices.ContainsFunc(brains, func(b Brain) bool { return b.Exists }) {
		for i := range sections {
			sections[i].Brain = &brains[i]
		}
	}
}

func (s Sections) sort() {
	slices.SortFunc(s, func(a, b Section) int {
		if order := cmp.Compare(a.Reasoning.Score.or(-1), b.Reasoning.Score.or(-1)); order != 0 {
			return order
		}
		return cmp.Or(
			slices.Compare(utf16.Encode([]rune(a.Name)), utf16.Encode([]rune(b.Name))),
			strings.Compare(a.Name, b.Name), // for names that differ only in bytes that are not UTF-8
		)
	})
}
