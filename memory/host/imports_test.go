package host

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var importCases = map[string][]string{
	"@a.md":                                  {"a.md"},
	"See @docs/a.md, then (@../b.md).":       {"docs/a.md", "../b.md"},
	"- **@~/a.md**\n\t@/etc/b#part\n@~/a.md": {"~/a.md", "/etc/b"},
	`@my\ notes.md and more`:                 {"my notes.md"},
	"me@example.com, @ and @.":               nil,
	"`@a.md` @b.md ``x ` @c.md`` @d.md":      {"b.md", "d.md"},
	"`x `` @a.md` @b.md":                     {"b.md"},
	"a stray ` then @a.md, ``` and @b.md":    {"a.md", "b.md"},
	"```sh\n@a.md\n```\n@b.md":               {"b.md"},
	"````\n```\n@a.md\n````\n@b.md":          {"b.md"},
	"~~~\n@a.md\n```\n@b.md":                 nil,
	"```x``` @a.md\n@b.md":                   {"a.md", "b.md"},
	"@" + strings.Repeat("x", 1025):          nil,
}

func TestImportsHoweverTheFileWasSaved(t *testing.T) {
	for text, want := range importCases {
		assert.Equal(t, want, Imports([]byte(text)), text)
		assert.Equal(t, want, Imports([]byte("\ufeff"+strings.ReplaceAll(text+"\n\n", "\n", "\r\n"))), text)
	}
}

func TestImportDepth(t *testing.T) {
	homes := Homes{"/moved": Claude}
	for path, want := range map[string]int{
		"/p/CLAUDE.md": 4, "/p/CLAUDE.local.md": 4, "/p/.claude/rules/a/b.md": 4, "/moved/rules/a.md": 4, "/p/GEMINI.md": 5,
		"/p/AGENTS.md": 0, "/p/.cursor/rules/a.mdc": 0, "/moved/projects/p/memory/MEMORY.md": 0,
	} {
		assert.Equal(t, want, homes.ImportDepth(path), path)
	}
}

func FuzzImports(f *testing.F) {
	for text := range importCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.TrimLeft(text, "\ufeff")
		paths := Imports([]byte(text))
		require.LessOrEqual(t, len(paths), MaxImports+1)
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(paths))), len(paths))
		for _, path := range paths {
			require.NotEmpty(t, path)
			require.False(t, strings.ContainsAny(path, "\x00\r\n`"), "%q", path)
			first, _, _ := strings.Cut(path, " ")
			require.Contains(t, text, "@"+first)
		}
		require.Equal(t, paths, Imports([]byte("\ufeff"+strings.ReplaceAll(text+"\n\n", "\n", "\r\n"))))
		require.Empty(t, Imports([]byte(strings.Repeat("~", len(text)+3)+"\n"+text)), "all of it is in a fence")
	})
}
