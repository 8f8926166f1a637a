package host

import (
	"cmp"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/memory/host/wire"
)

// Cursor has no hook of its own: it runs Claude Code's.
const Cursor = "cursor"

var cursor = Agent{
	Name: Cursor, Title: "Cursor", isEditor: true,
	Homes: []Layout{{
		Kind: Cursor, Folder: ".cursor", Usual: []string{".cursor"},
		Keeps:   []string{"rules/**/*.{mdc,md}", "{agents,commands}/**/*.md", "skills/**"},
		OnUse:   []string{"agents", "commands"},
		Secrets: []string{"{chats,cli-config.json*}", "projects/*/agent-transcripts"},
		Rules:   []string{"rules"},
	}},
	Project:      []string{"**/.cursor/rules/**/*.{mdc,md}", "**/.cursorrules", "**/.cursor/{agents,commands}/**/*.md", "**/.cursor/skills/**"},
	Marks:        []string{".cursor"},
	Instructions: []string{".cursorrules"},
	ContextLimit: hookContext,
	unloaded:     cursorUnloaded,
	Servers:      Servers{User: "mcp.json", Top: []string{".cursor/mcp.json"}},
	Wire: wire.Dialect{
		Via: Claude, Mark: "cursor_version",
		Events: claudeEvents,
		Tools: []wire.Tool{
			{Names: "Shell", Command: []string{"command"}, Dir: []string{"working_directory", "cwd"}},
			// It calls every kind of edit Write, and does not say whether the content is the whole file.
			{Names: "{Write,Delete}", Path: []string{"file_path", "path"}},
		},
		Prepare: cursorPrepare,
		Finish:  cursorFinish,
		ToModel: []wire.Event{wire.Start, wire.AfterTool},
		Unread:  []wire.Event{wire.End},
		Encode:  cursorEncode,
	},
}

func cursorUnloaded(j *judge, _ *Agent) {
	for _, file := range j.files {
		if path.Ext(file.Path) == ".md" && file.Homes.rulesOf(file.Path) == Cursor {
			j.whole(file, Cursor, Ignored, "")
		}
	}
}

func cursorPrepare(in wire.Fields) {
	event := in.Text("hook_event_name") // Claude Code's, with a small first letter
	in["hook_event_name"] = gjson.Result{Str: strings.ToUpper(event[:1]) + event[1:]}
	in["tool_input"] = wire.Unwrap(in["tool_input"])
	if in.Text("cwd") == "" {
		in["cwd"] = in["workspace_roots"].Get("0")
	}
}

func cursorFinish(c *wire.Call, in wire.Fields) {
	workspace := in["workspace_roots"].Get("0").Str
	c.SessionDir = cmp.Or(workspace, c.SessionDir)
	c.Session = in.Text("conversation_id", "session_id")

	status := in.Text("status")
	cutShort := status != "" && status != "completed"
	switch c.Event {
	case wire.AfterTool:
		c.Outcome = wire.Succeeded // failures go to another event, but for a command's
		if c.Tool == "Shell" {
			c.Outcome = wire.ExitStatus(wire.Unwrap(in["tool_output"]).Map())
		}
	case wire.SubagentStop:
		c.Subagent = in.Text("subagent_type", "agent_type")
		if cutShort {
			c.Outcome = wire.Failed
		}
		fallthrough
	case wire.Stop:
		c.StopActive = c.StopActive || cutShort || in["loop_count"].Int() > 0
	}
}

type cursorOutput struct {
	Permission   string `json:"permission,omitempty"`
	UserMessage  string `json:"user_message,omitempty"`
	AgentMessage string `json:"agent_message,omitempty"`
	Context      string `json:"additional_context,omitempty"`
	Followup     string `json:"followup_message,omitempty"`
}

func cursorEncode(_ string, r wire.Reply) []byte {
	switch r.Verdict {
	case wire.Deny:
		return wire.Marshal(cursorOutput{Permission: "deny", AgentMessage: r.Reason, UserMessage: cmp.Or(r.Message, r.Reason)})
	case wire.Continue:
		return wire.Marshal(cursorOutput{Followup: r.Reason})
	}
	return wire.Marshal(cursorOutput{Context: r.Context})
}
