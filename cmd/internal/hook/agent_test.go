package hook

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/cmd/internal/hookfile"
	"sidecar/cmd/internal/hookwire"
	"sidecar/memory"
	"sidecar/memory/discover"
	"sidecar/memory/host"
	"sidecar/memory/host/wire"
)

// This value is all that any package is told of the agent.
func init() {
	host.Register(&host.Agent{
		Name: "wren", Title: "Wren",
		Homes: []host.Layout{{
			Kind: "wren", Folder: ".wren", Usual: []string{".wren"}, Variable: "WREN_HOME",
			Keeps: []string{"nest/**/*.md"}, Secrets: []string{"nest/songs"},
		}},
		Project:      []string{"**/WREN.md"},
		Instructions: []string{"WREN.md"},
		ImportDepth:  2,
		Secrets:      "wren-ring*",
		Settings:     host.Settings{User: "perch.json", Switches: []host.Switch{{Name: "mute", When: true, Off: host.HooksFeature}}},
		Hooks:        host.Hooks{File: "perch.json"},
		Wire: wire.Dialect{
			Events: []wire.Hook{{Event: wire.BeforeTool, Name: "WillPeck", Timeout: 7}},
			Tools:  []wire.Tool{{Names: "scratch", Path: []string{"leaf"}, Content: "marks"}},
			Encode: func(event string, r wire.Reply) []byte { return []byte(event + ": " + r.Reason) },
		},
	})
}

// wrensHome returns that of the made-up agent, as the only one in a temporary HOME.
func wrensHome(t *testing.T) string {
	user, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Setenv("HOME", user)
	for _, variable := range host.Variables() {
		t.Setenv(variable, "")
	}
	require.NoError(t, os.Mkdir(user+"/.wren", 0o700))
	return user + "/.wren"
}

func records(root memory.Root, rel string) bool {
	files := memory.Selection{Root: root}
	return files.Reaches(rel) && files.Selects(rel, false)
}

func TestANewAgentIsSelected(t *testing.T) {
	home := wrensHome(t)
	require.Contains(t, discover.Homes(), discover.Place{Name: "wren", Kind: "wren", Path: home, Only: []string{"nest/**/*.md"}})

	project := memory.Root{Dir: "/p", Only: discover.Project("/p").Only}
	assert.True(t, records(project, "a/WREN.md"))
	assert.True(t, project.Pins("a/WREN.md"))
	assert.Equal(t, 2, project.Homes.ImportDepth("/p/a/WREN.md"))
}

func TestANewAgentsSecretsStayShut(t *testing.T) {
	whole := memory.Root{Dir: "/u"}
	assert.True(t, records(whole, ".wren/nest/a.md"))
	for _, rel := range []string{".wren/nest/songs/a.md", ".wren/perch.json", "elsewhere/wren-ring.txt"} {
		assert.False(t, records(whole, rel), rel)
	}
	wrensHome(t)
	t.Setenv("WREN_HOME", "/moved")
	assert.True(t, memory.IsSecret("/moved/nest/songs/a.md", host.MovedHomes()))
}

func TestANewAgentIsHooked(t *testing.T) {
	home := wrensHome(t)
	path, err := hookfile.Path("wren")
	require.NoError(t, err)
	require.Equal(t, home+"/perch.json", path)
	settings, err := hookfile.Install("wren", nil, "sidecar hook wren")
	require.NoError(t, err)
	require.Equal(t, []hookfile.Entry{{Host: "wren", Event: "WillPeck", Command: "sidecar hook wren", Options: `timeout=7 type="command"`}}, hookfile.Entries(settings))

	input := `{"hook_event_name":"WillPeck","tool_name":"scratch","tool_input":{"leaf":"` + path + `","marks":"{\"mute\":true}"}}`
	call, err := hookwire.Decode("wren", []byte(input))
	require.NoError(t, err)
	turn := &turn{call: call, agent: host.Find("wren"), disk: newDisk(), files: map[string]fate{}}
	turn.writes = turn.findWrites()
	reply := hookwire.Encode(call, turn.settle(turn.guardHooks()))
	assert.Contains(t, string(reply), "WillPeck: sidecar: "+path+" would switch all hooks off")

	require.NoError(t, os.WriteFile(path, []byte(`{"mute":true}`), 0o600))
	_, switches := discover.Inspect(nil)
	assert.Contains(t, switches, discover.Switch{Agent: "wren", Setting: "mute", Off: host.HooksFeature, File: path})
}
