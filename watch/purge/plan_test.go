package purge_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/purge"
	"sidecar/watch/view"
	"sidecar/watch/watchtest"
)

func TestAPlanFollowsRenamesAndSparesWhatIsInUse(t *testing.T) {
	const start = "---\ntype: note\nowner: me\ntags: []\n---\n# Notes\n"
	facts := watchtest.Lines("fact", 4)
	for name, tt := range map[string]struct {
		next    string
		renamed bool
	}{
		"the same bytes":     {start + facts, true},
		"lightly edited":     {"# Diary\n" + facts + "more\n", true},
		"only its start":     {start + "other\n", false},
		"one line in common": {"fact line 0\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := watchtest.New(t, map[string]string{"old.md": start + facts})
			r.Remove("old.md")
			r.Save("new.md", tt.next)
			r.Save("new.md", "clean\n")
			plan := watchtest.Ask(r, func(v view.View) purge.Plan { return purge.Find(v, purge.Target{Names: []string{"shop/new.md"}}) })
			require.Equal(t, tt.renamed, slices.Contains(plan.Renamed, "shop/old.md"))
			require.Equal(t, []purge.Spared{{Hash: event.Sum([]byte("clean\n")), Name: "shop/new.md", Why: purge.OnDisk}}, plan.Spared)
			require.True(t, slices.ContainsFunc(plan.Doomed, func(f history.File) bool { return f.Ref.Hash == event.Sum([]byte(tt.next)) }))
		})
	}
}
