package memory

import "testing"

func TestLinkMayHidePinsOnlyWhereAFolderOfThemWouldBe(t *testing.T) {
	for name, tt := range map[string]struct {
		pin     Globs
		yes, no string
	}{
		"by default":          {nil, "pinned a/pinned pinned/a .claude/rules .claude/rules/team .claude", "notes unpinned rules a.md .claude/projects"},
		"a pinned folder":     {Globs{"owner", "team/**"}, "owner owner/a team team/a", "owners a/owner"},
		"on a pattern's way":  {Globs{"docs/*/rules.md"}, "docs docs/a", "docs/a/b a/docs doc"},
		"not by way of a **":  {Globs{"**/*.md", "docs/**/rules.txt"}, "docs", "notes docs/a"},
		"either of two names": {Globs{"{a,b}/rules.md"}, "a b", "c"},
	} {
		t.Run(name, func(t *testing.T) { assertSplits(t, Root{Dir: "/p", Pin: tt.pin}.MayHidePins, tt.yes, tt.no) })
	}
}
