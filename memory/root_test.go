package memory

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"sidecar/memory/host"
)

func alone(root Root) *Selection { return Select([]Root{root}, nil)[0] }

func records(s *Selection, rel string) bool { return s.Reaches(rel) && s.Selects(rel, false) }

// assertSplits checks a predicate against two lists of space-separated paths.
func assertSplits(t *testing.T, holds func(string) bool, yes, no string) {
	t.Helper()
	for _, path := range strings.Fields(yes) {
		assert.True(t, holds(path), path)
	}
	for _, path := range strings.Fields(no) {
		assert.False(t, holds(path), path)
	}
}

func TestWholeRootSelectsAllThatIsNotExcluded(t *testing.T) {
	s := alone(Root{Dir: "/shop", Exclude: Globs{"drafts/**", "**/*.log", "old"}})
	assertSplits(t, func(rel string) bool { return records(s, rel) },
		"MEMORY.md a/b/c.json .hidden no-extension drafts.md a/drafts/x.md a/old/x.md",
		"drafts/x.md drafts/a/x.md x.log a/b/x.log old old/a/x.md")
}

func TestAllowlistEntersOnlyFoldersThatCanHoldAMatch(t *testing.T) {
	s := alone(Root{Dir: "/p", Only: Globs{"CLAUDE.md", "projects/*/memory/**/*.md", "{docs,notes}/*.md"}})
	assertSplits(t, s.Reaches,
		"projects projects/x projects/x/memory projects/x/memory/a/b docs notes",
		"src src/CLAUDE.md projects/x/other docs/deeper projects/x/memory/node_modules")
	assertSplits(t, func(rel string) bool { return records(s, rel) },
		"CLAUDE.md projects/x/memory/a.md projects/x/memory/a/b/c.md notes/a.md",
		"README.md projects projects/x/memory/a.txt projects/x/a.md notes/a/b.md")
}

func TestEachFileBelongsToOneRootAtMost(t *testing.T) {
	names := []string{"outer", "nested", "list", "twin", "beside"}
	selections := Select([]Root{
		{Dir: "/w"},
		{Dir: "/w/nested"},
		{Dir: "/w/p", Only: Globs{"CLAUDE.md", "memory/**"}},
		{Dir: "/w/p", Only: Globs{"CLAUDE.md", "AGENTS.md"}},
		{Dir: "/w", Only: Globs{"SOUL.md"}},
	}, []string{"/w/state", "/w/nested/mount"})
	for path, want := range map[string]string{
		"/w/a.md":              "outer",
		"/w/nested/a/b.md":     "nested",
		"/w/nested2/a.md":      "outer",
		"/w/p/CLAUDE.md":       "list", // of two lists, the first
		"/w/p/memory/a.md":     "list",
		"/w/p/AGENTS.md":       "twin",
		"/w/p/other.md":        "outer",
		"/w/SOUL.md":           "beside",
		"/w/state/log/0.jsonl": "",
		"/w/nested/mount/a.md": "",
		"/w/statement.md":      "outer",
		"/w2/a.md":             "",
	} {
		var owners []string
		for i, s := range selections {
			if rel, ok := s.Rel(path); ok && records(s, rel) {
				owners = append(owners, names[i])
			}
		}
		assert.Equal(t, want, strings.Join(owners, " "), path)
	}
}

func TestDefaultPins(t *testing.T) {
	root := Root{Dir: "/p", Homes: host.Homes{"/p/moved": "claude"}}
	assertSplits(t, root.Pins,
		`CLAUDE.md CLAUDE.local.md AGENTS.md AGENTS.override.md GEMINI.md SOUL.md IDENTITY.md a/b/CLAUDE.md
		pinned/a.txt a/pinned/b/c.md .claude/rules/a.md .cursor/rules/a/b.mdc .clinerules .clinerules/a.md moved/rules/a.md`,
		"MEMORY.md NOT-CLAUDE.md CLAUDE.md.bak pinned.md unpinned/a.md a/unpinned/b.md rules/a.md .claude/rules.md")
	assert.True(t, Root{Dir: "/p/pinned"}.Pins("a.md"))
	assert.True(t, Root{Dir: "/p/.claude/rules"}.Pins("a.md"))
}

func TestPinPatternThatMatchesAFolderPinsAllInIt(t *testing.T) {
	assertSplits(t, Root{Dir: "/p", Pin: Globs{"owner", "*.rules"}}.Pins,
		"owner owner/a/b.md a.rules CLAUDE.md", "owners/a.md a/owner/b.md a/b.rules")
}
