package host

import (
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/memory/host/wire"
)

// OpenClaw keeps each of its agents' memory in a workspace.
const OpenClaw = "openclaw"

const (
	openClawWorkspace = "workspace{,-*}"
	// openClawMoved is the kind of a workspace that its settings name.
	openClawMoved = "openclaw-moved"
)

var openClaw = Agent{
	Name: OpenClaw, Title: "OpenClaw",
	Homes: []Layout{
		{
			Kind: OpenClaw, Folder: ".openclaw*", Usual: []string{".openclaw", ".openclaw-*"}, Variable: "OPENCLAW_STATE_DIR", UserHome: "OPENCLAW_HOME",
			Keeps:    append(inFolder(openClawWorkspace, workspaceKeeps), "skills/**"),
			Secrets:  []string{"*"},
			Spared:   []string{openClawWorkspace, "skills"},
			Volatile: inFolder(openClawWorkspace, workspaceVolatile),
			Memories: []string{openClawWorkspace},
			drops:    []drop{{"{," + openClawWorkspace + "/}skills/*/SKILL.md", openClawSkill}},
		},
		{Kind: "openclaw-workspace", Variable: "OPENCLAW_WORKSPACE_DIR", OnlyMemory: true, Keeps: workspaceKeeps, Volatile: workspaceVolatile, drops: workspaceDrops},
		{Kind: openClawMoved, OnlyMemory: true, Keeps: workspaceKeeps, Volatile: workspaceVolatile, drops: workspaceDrops},
	},
	Instructions: []string{"SOUL.md", "IDENTITY.md"},
	Secrets:      "openclaw.json* .dreams",
	Settings: Settings{
		User: "openclaw.json", Variable: "OPENCLAW_CONFIG_PATH",
		Folders: openClawFolders,
	},
	Hooks:    openClawHooks,
	Wire:     openClawWire,
	limited:  []string{"MEMORY.md", "USER.md", "BOOTSTRAP.md"},
	unloaded: openClawUnloaded,
}

var (
	workspaceKeeps    = []string{"*.md", "{memory,wiki}/**/*.md", "users/*/USER.md", "skills/**", ".agents/skills/**"}
	workspaceVolatile = []string{"BOOTSTRAP.md"} // it is deleted after the first run
	workspaceDrops    = []drop{{"skills/*/SKILL.md", openClawSkill}}
	openClawSkill     = []flaw{savedAsUTF16, lacksDescription}
)

// inFolder returns globs as they apply from the folder above.
func inFolder(folder string, globs []string) (inside []string) {
	for _, glob := range globs {
		inside = append(inside, folder+"/"+glob)
	}
	return inside
}

//go:embed openclaw
var openClawPlugin embed.FS

// openClawEnabled is needed too: OpenClaw lists what is in its extensions folder, but starts only a plugin that its settings name.
const openClawEnabled = "plugins.entries.sidecar.enabled"

var openClawHooks = Hooks{
	File: "extensions/sidecar/hooks.json",
	Plugin: func() fs.FS {
		files, _ := fs.Sub(openClawPlugin, "openclaw") // the name is valid
		return files
	},
	PluginKey: openClawEnabled,
	OffFile:   "openclaw.json",
	OffText:   []string{"sidecar:{enabled:false", "plugins:{enabled:false", "deny:[sidecar", "sidecar.enabled=false", "plugins.enabled=false"},
	OffCommands: []string{
		"plugins disable sidecar", "plugins uninstall sidecar", "config set plugins.enabled false",
		"config set " + openClawEnabled + " false", "config unset " + openClawEnabled, "config unset plugins.entries.sidecar",
	},
	Silenced:     openClawSilenced,
	Variables:    []string{"OPENCLAW_STATE_DIR"},
	InstallNote:  "OpenClaw loads a plugin as it starts: run openclaw gateway restart.",
	FirstCall:    ", after openclaw gateway restart",
	EnableRemedy: "let it load there: set " + openClawEnabled + " to true, and have any plugins.allow list sidecar",
}

func openClawSilenced(setting func(string) gjson.Result, _ string, _ []wire.Handler) string {
	isOurs := func(id gjson.Result) bool { return strings.EqualFold(strings.TrimSpace(id.Str), "sidecar") }
	enabled, allowed := setting(openClawEnabled).Type, setting("plugins.allow").Array()
	switch {
	case setting("plugins.enabled").Type == gjson.False:
		return "plugins.enabled"
	case enabled == gjson.False, enabled != gjson.True && len(allowed) == 0:
		return openClawEnabled
	case slices.ContainsFunc(setting("plugins.deny").Array(), isOurs):
		return "plugins.deny"
	case len(allowed) > 0 && !slices.ContainsFunc(allowed, isOurs):
		return "plugins.allow"
	}
	return ""
}

// openClawWire is what the plugin speaks.
var openClawWire = wire.Dialect{
	Events: []wire.Hook{ // in seconds
		{Event: wire.Start, Name: "session_start", Timeout: 5},
		{Event: wire.BeforeTool, Name: "before_tool_call", Timeout: 5},
		{Event: wire.AfterTool, Name: "after_tool_call", Timeout: 5},
		{Event: wire.End, Name: "session_end", Timeout: 2},
	},
	Tools: []wire.Tool{
		{Names: "{exec,bash}", Command: []string{"command", "cmd"}, Dir: []string{"workdir"}},
		{Names: "write", Path: []string{"path"}, Content: "content"},
		{Names: "edit", Path: []string{"path"}, Steps: "edits"},
		{Names: "apply_patch", Patch: []string{"input", "command"}},
	},
	Prepare: openClawPrepare,
	Finish:  openClawFinish,
	ToModel: []wire.Event{wire.Start},
	Unread:  []wire.Event{wire.End},
	Encode:  openClawEncode,
}

// openClawPrepare expands a file's path as OpenClaw does, and gives edits the keys that the other agents use.
func openClawPrepare(in wire.Fields) {
	args := wire.Fields(in["tool_input"].Map())
	file := strings.TrimPrefix(strings.TrimPrefix(args.Text("path", "file_path"), "@"), "file://")
	if file == "" {
		return
	}
	if strings.HasPrefix(file, "~/") {
		file = Expand(file)
	}
	input := map[string]any{"path": file, "content": args["content"].Value()}
	steps := args["edits"].Array()
	if args["oldText"].Exists() {
		steps = append(steps, in["tool_input"])
	}
	var edits []map[string]any
	for _, step := range steps {
		edits = append(edits, map[string]any{"old_string": step.Get("oldText").Value(), "new_string": step.Get("newText").Value()})
	}
	input["edits"] = edits
	in["tool_input"] = gjson.ParseBytes(wire.Marshal(&input))
}

func openClawFinish(c *wire.Call, in wire.Fields) {
	result := wire.Fields(in["tool_response"].Map())
	switch {
	case c.Event != wire.AfterTool, !result["returned"].Bool() && !result["failed"].Bool():
	case result["failed"].Bool():
		c.Outcome = wire.Failed
	case c.Command == "":
		c.Outcome = wire.Succeeded
	case result.Text("status") == "completed":
		c.Outcome = wire.ExitStatus(result)
	}
	if isOpenClawFlush(c) {
		quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
		c.Command = "echo " + quote(*c.Edits[0].Whole) + " >> " + quote(c.Edits[0].Path)
		c.Edits = nil
	}
}

// isOpenClawFlush reports whether a call is a write to a daily note in the hidden turn before a compaction.
// There the write tool appends.
func isOpenClawFlush(c *wire.Call) bool {
	if !strings.HasPrefix(c.Session, "internal-session-effects-") || len(c.Edits) == 0 || c.Edits[0].Whole == nil {
		return false
	}
	isDaily, _ := path.Match("????-??-??.md", path.Base(c.Edits[0].Path))
	return isDaily
}

type openClawOutput struct {
	BlockReason string `json:"blockReason,omitempty"`
	Context     string `json:"context,omitempty"`
	Message     string `json:"message,omitempty"`
}

func openClawEncode(_ string, r wire.Reply) []byte {
	out := openClawOutput{Context: r.Context, Message: r.Message}
	if r.Verdict == wire.Deny {
		out.BlockReason = r.Reason
	}
	return wire.Marshal(out)
}
