package host

import (
	"os"
	"strings"

	"sidecar/memory/host/wire"
)

const (
	// Claude is Claude Code.
	Claude = "claude"
	// MovedMemory is the kind of home that its autoMemoryDirectory names.
	MovedMemory = "claude-memory"
)

var claude = Agent{
	Name: Claude, Title: "Claude Code",
	Homes: []Layout{
		{
			Kind: Claude, Folder: ".claude", Usual: []string{".claude"}, Variable: "CLAUDE_CONFIG_DIR", Relative: true,
			Keeps:    []string{"{CLAUDE,AGENTS}.md", "{rules,agent-memory,agents,commands,output-styles}/**/*.md", "projects/*/memory/**/*.md", "skills/**"},
			Secrets:  []string{"{backups,debug,ide,settings.json*,settings.local.json*}", "projects/*/*"},
			Spared:   []string{"projects/*/memory"},
			Rules:    []string{"rules"},
			OnUse:    []string{"agents", "commands", "output-styles"},
			Volatile: []string{"skills/synced/**"},
			Memories: []string{"projects/*/memory", "agent-memory{,-local}/*"},
			limits: []limit{
				{files: "projects/*/memory/MEMORY.md", at: claudeIndex, loses: TheEnd, proseOnly: true},
				{files: "agent-memory{,-local}/*/MEMORY.md", at: claudeIndex, loses: TheEnd, proseOnly: true},
			},
		},
		{
			Kind: MovedMemory, OnlyMemory: true, Keeps: []string{"**/*.md"},
			limits: []limit{{files: "MEMORY.md", at: claudeIndex, loses: TheEnd, proseOnly: true}},
		},
		{Kind: "claude-managed", Usual: []string{"/etc/claude-code", "/Library/Application Support/ClaudeCode"}, Keeps: []string{"CLAUDE.md"}},
	},
	Project: []string{
		"**/CLAUDE{,.local}.md", "**/.claude/{rules,agent-memory,agent-memory-local,agents,commands,output-styles}/**/*.md", "**/.claude/skills/**",
	},
	Skip:         []string{"**/.claude/worktrees"},
	Marks:        []string{".claude"},
	Instructions: []string{"CLAUDE.md", "CLAUDE.local.md"},
	Inherited:    []string{"CLAUDE.md", "CLAUDE.local.md", agentsFile, ".claude/CLAUDE.md", ".claude/" + agentsFile, ".claude/rules/**/*.md"},
	ImportDepth:  4,
	Secrets:      ".credentials.json* .claude.json* claude_desktop_config.json* file-history paste-cache shell-snapshots session-env",
	ContextLimit: hookContext,
	limited:      []string{"MEMORY.md"},
	unloaded:     claudeUnloaded,
	Projects:     ProjectLists{Slugs: "projects", File: ".claude.json", besideHome: true},
	Settings: Settings{
		User: "settings.json", Project: claudeProjectSettings, Admin: "/etc/claude-code/managed-settings.json", DropIns: "managed-settings.d/*.json",
		MemoryKey: "autoMemoryDirectory", ExcludesKey: "claudeMdExcludes",
		Switches: []Switch{
			{Name: "autoMemoryEnabled", When: false, Off: MemoryFeature},
			{Name: "disableAllHooks", When: true, Off: HooksFeature},
			{Name: "CLAUDE_CODE_DISABLE_AUTO_MEMORY", Variable: true, Off: MemoryFeature},
			{Name: "CLAUDE_CODE_DISABLE_CLAUDE_MDS", Variable: true, Off: InstructionsFeature},
		},
	},
	Hooks: Hooks{
		File: "settings.json", Project: claudeProjectSettings,
		Variables:    []string{"CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR"},
		EnableRemedy: "remove disableAllHooks there",
	},
	Servers: Servers{Top: []string{".mcp.json"}},
	Wire: wire.Dialect{
		Events: claudeEvents,
		Tools: []wire.Tool{
			{Names: "{Bash,Monitor}", Command: []string{"command"}},
			{Names: "Write", Path: []string{"file_path"}, Content: "content"},
			{Names: "Edit", Path: []string{"file_path"}, Replaces: true},
			{Names: "MultiEdit", Path: []string{"file_path"}, Steps: "edits"},
			{Names: "NotebookEdit", Path: []string{"notebook_path"}},
			{Names: "mcp__*__{write,edit}_file", Path: []string{"path", "file_path"}, Content: "content"},
		},
		Response:   []string{"last_assistant_message"},
		Finish:     claudeFinish,
		CanAsk:     true,
		AsksPerson: claudeAsksPerson,
		ToModel:    []wire.Event{wire.Start, wire.BeforeTool, wire.AfterTool}, // at a stop, it takes context as a reason to go on
		Unread:     []wire.Event{wire.Compact, wire.End},
		Encode:     claudeEncode,
	},
}

var claudeProjectSettings = []string{"settings.json", "settings.local.json"}

// claudeEvents have their timeouts in seconds. Codex shares them, and warns at every start of one above 3 for SessionEnd.
var claudeEvents = []wire.Hook{
	{Event: wire.Start, Name: "SessionStart", Timeout: 5},
	{Event: wire.BeforeTool, Name: "PreToolUse", Timeout: 5},
	{Event: wire.AfterTool, Name: "PostToolUse", Timeout: 5},
	{Event: wire.Stop, Name: "Stop", Timeout: 5},
	{Event: wire.SubagentStop, Name: "SubagentStop", Timeout: 5},
	{Event: wire.Compact, Name: "PreCompact", Timeout: 5},
	{Event: wire.End, Name: "SessionEnd", Timeout: 3},
}

// claudeAsksPerson reports whether a hook's question reaches a person. In the other modes it is passed over,
// as it is in acceptEdits outside the terminal; and under the SDK a program may answer it.
func claudeAsksPerson(mode string) bool {
	surface := os.Getenv("CLAUDE_CODE_ENTRYPOINT")
	if mode == "acceptEdits" {
		return surface == "" || surface == "cli"
	}
	return (mode == "default" || mode == "plan") && !strings.HasPrefix(surface, "sdk") && !strings.Contains(surface, "action")
}

func claudeFinish(c *wire.Call, in wire.Fields) {
	switch {
	case c.Event != wire.AfterTool:
	case c.Tool == "Monitor": // it goes on in the background
	case c.Tool == "Bash":
		c.Outcome = claudeShellOutcome(in["tool_input"].Map(), in["tool_response"].Map())
	default:
		c.Outcome = wire.Succeeded // failures go to another event
	}
}

func claudeShellOutcome(args, result wire.Fields) wire.Outcome {
	switch {
	case result["interrupted"].Bool():
		return wire.Failed
	case args["run_in_background"].Bool(), result.Text("backgroundTaskId") != "":
		return wire.Unknown
	case result.Text("returnCodeInterpretation") != "":
		return wire.Failed // an exit code that Claude Code forgives, such as the 1 of grep or diff
	case wire.ExitStatus(result) == wire.Failed:
		return wire.Failed
	}
	return wire.Succeeded
}

// claudeOutput is Claude Code's reply, of which other agents read a part.
type claudeOutput struct {
	Decision      string         `json:"decision,omitempty"`
	Reason        string         `json:"reason,omitempty"`
	Specific      specificOutput `json:"hookSpecificOutput,omitzero"`
	SystemMessage string         `json:"systemMessage,omitempty"`
}

type specificOutput struct {
	Event      string `json:"hookEventName"`
	Permission string `json:"permissionDecision,omitempty"`
	Reason     string `json:"permissionDecisionReason,omitempty"`
	Context    string `json:"additionalContext,omitempty"`
}

func claudeEncode(event string, r wire.Reply) []byte {
	out := claudeOutput{SystemMessage: r.Message, Specific: specificOutput{Context: r.Context}}
	switch r.Verdict {
	case wire.Continue:
		out.Decision, out.Reason = "block", r.Reason
	case wire.Deny:
		out.Specific.Permission, out.Specific.Reason = "deny", r.Reason
	case wire.Ask:
		out.Specific.Permission, out.Specific.Reason = "ask", r.Reason
	}
	if out.Specific != (specificOutput{}) {
		out.Specific.Event = event
	}
	return wire.Marshal(out)
}

// Slug returns the name of the folder in which Claude Code keeps a project's memory, unless that would be too long.
func Slug(project string) string {
	var slug strings.Builder
	for _, r := range project {
		switch {
		case r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z', r >= '0' && r <= '9':
			slug.WriteRune(r)
		case r > 0xFFFF:
			slug.WriteString("--") // it counts UTF-16 units
		default:
			slug.WriteByte('-')
		}
	}
	return slug.String()
}

// LongestSlug is the length past which a slug is cut and given a hash.
const LongestSlug = 200

// IsSlugOf reports whether a slug, which may have been cut, is that of a project.
func IsSlugOf(slug, project string) bool {
	full := Slug(project)
	return slug == full || len(full) > LongestSlug && strings.HasPrefix(slug, full[:LongestSlug])
}

// SlugOf returns the slug of the project to whose memory an absolute path belongs, or "".
func (homes Homes) SlugOf(path string) string {
	for h, rel := range homes.above(path) {
		if parts := strings.SplitN(rel, "/", 4); h.Kind == Claude && len(parts) > 2 && parts[0] == "projects" && parts[2] == "memory" {
			return parts[1]
		}
	}
	return ""
}
