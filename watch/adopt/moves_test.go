package adopt

import (
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

func TestPathsAndSlugsFollowTheirFolders(t *testing.T) {
	translator := NewTranslator([]history.Move{
		{From: "/home/al", To: `/Users/a "b"`}, {From: "/home/al/src/shop", To: "/work/store"}, {From: "/srv/café", To: "/srv/bar"},
	})
	digest := func(text string) string { return event.Sum([]byte(text)).String() }
	for _, tt := range [][2]string{
		{`{"path":"/home/al","dir":"/home/al/.claude"}`, `{"path":"/Users/a \"b\"","dir":"/Users/a \"b\"/.claude"}`},
		{`{"path":"/home/alice/x","name":"shop/home/al"}`, ""},
		{`{"path":"/home/al/src/shop/a","main":"/home/al/src/shops"}`, `{"path":"/work/store/a","main":"/Users/a \"b\"/src/shops"}`},
		{`{"homes":{"/srv/café/cc":"claude"}}`, `{"homes":{"/srv/bar/cc":"claude"}}`},
		{`{"id":"claude/projects/-home-al-src-shop/memory/a.md"}`, `{"id":"claude/projects/-work-store/memory/a.md"}`},
		{`{"memory":"projects/-home-al-blog/memory"}`, `{"memory":"projects/-Users-a--b--blog/memory"}`},
		{`{"id":"claude/projects/-home-alice/memory","x":"notes/-home-al"}`, ""},
		{`{"path":"/home/al/.claude/projects/-home-al/memory"}`, `{"path":"/Users/a \"b\"/.claude/projects/-Users-a--b-/memory"}`},
		{`{"hash":"` + digest("/srv/café/a") + `","link":"/srv/café/a"}`, `{"hash":"` + digest("/srv/bar/a") + `","link":"/srv/bar/a"}`},
		{`{"from":"` + digest("/srv/café/a") + `"}`, `{"from":"` + digest("/srv/bar/a") + `"}`},
	} {
		want := tt[1]
		if want == "" {
			want = tt[0]
		}
		require.Equal(t, want, string(translator.Payload([]byte(tt[0]))))
	}
}
