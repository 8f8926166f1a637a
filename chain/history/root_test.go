package history

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"sidecar/chain/event"
)

func link(name, target string) File {
	return File{Ref: FileRef(name, sum(target), false), Link: event.Text(target)}
}

func TestLinkPathTrustsOnlyWhatTheTextProves(t *testing.T) {
	w := openWriter(t, t.TempDir())
	w.commit(addShop)
	view(t, &w.Reader, func(s *Snapshot) {
		for target, want := range map[string]string{
			"a.md":            "/shop/notes/a.md",
			"./x//a.md":       "/shop/notes/x/a.md",
			"./../a.md":       "/shop/a.md",
			"../../../../etc": "/etc",
			"/other//a.md":    "/other/a.md",
			"a/../b":          "", // a may be a link
			"../a/../b":       "",
			"/shop/a/../b":    "",
		} {
			got, ok := s.LinkPath(link("shop/notes/link", target))
			assert.Equal(t, want, got, target)
			assert.Equal(t, want != "", ok, target)
		}
		_, ok := s.LinkPath(link("unknown/link", "a.md"))
		assert.False(t, ok)
	})
}

func TestFollowEndsAtAWatchedFileOrGivesUp(t *testing.T) {
	w := openWriter(t, t.TempDir())
	w.commit(addShop,
		RootChange{Actor: owner, To: Root{Name: "notes", Path: "/alias", Dir: "/notes"}},
		RootChange{Actor: owner, To: Root{Name: "gone", Path: "/gone", Forgotten: true}},
		w.put("shop/AGENTS.md", "a"), w.put("notes/n.md", "n"), w.put("gone/g.md", "g"),
		Change{File: link("shop/CLAUDE.md", "AGENTS.md")}, Change{File: link("shop/out", "/etc/passwd")},
		Change{File: link("shop/ping", "pong")}, Change{File: link("shop/pong", "ping")})
	view(t, &w.Reader, func(s *Snapshot) {
		for _, tt := range []struct {
			target string
			hops   []string
			second bool
		}{
			{"AGENTS.md", []string{"shop/AGENTS.md"}, true},
			{"CLAUDE.md", []string{"shop/CLAUDE.md", "shop/AGENTS.md"}, true},
			{"../notes/n.md", []string{"notes/n.md"}, true},
			{"/alias/n.md", []string{"notes/n.md"}, true},
			{"out", []string{"shop/out"}, false},
			{"missing.md", nil, false},
			{"/gone/g.md", nil, false},
			{"/shopAGENTS.md", nil, false},
			{"a/../AGENTS.md", nil, false},
		} {
			hops, second := s.Follow(link("shop/link", tt.target), s.Current().File)
			var names []string
			for _, hop := range hops {
				names = append(names, hop.Name())
			}
			assert.Equal(t, tt.hops, names, tt.target)
			assert.Equal(t, tt.second, second, tt.target)
		}
		hops, second := s.Follow(link("shop/link", "ping"), s.Current().File)
		assert.Len(t, hops, maxHops)
		assert.False(t, second, "a loop is a name for nothing")
	})
}
