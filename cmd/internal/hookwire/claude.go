package hookwire

import (
	"cmp"
	"strings"
)

// claudeEvent reads Claude Code's names for the events, which Codex shares.
func claudeEvent(name string) Event {
	return map[string]Event{
		"SessionStart": Start, "PreToolUse": BeforeTool, "PostToolUse": AfterTool,
		"Stop": Stop, "SubagentStop": SubagentStop, "PreCompact": Compact, "SessionEnd": End,
	}[name]
}

func decodeClaude(in fields) Call {
	c := newCall(Claude, claudeEvent(in.text("hook_event_name")), in)
	args := fields(in["tool_input"].Map())
	switch c.Tool {
	case "Bash":
		c.Command = args.text("command")
	case "Write":
		c.Edits = c.edit(args.text("file_path"), whole(args["content"]))
	case "Edit":
		c.Edits = c.edit(args.text("file_path"), replacing(in["tool_input"]))
	case "MultiEdit":
		c.Edits = c.edit(args.text("file_path"), replacing(args["edits"].Array()...))
	case "NotebookEdit":
		c.Edits = c.edit(args.text("notebook_path"), Edit{})
	default:
		if strings.HasPrefix(c.Tool, "mcp__") && (strings.HasSuffix(c.Tool, "__write_file") || strings.HasSuffix(c.Tool, "__edit_file")) {
			c.Edits = c.edit(args.text("path", "file_path"), whole(args["content"]))
		}
	}
	if c.Event == AfterTool {
		c.Outcome = Succeeded // failures go to another event
		if c.Tool == "Bash" {
			c.Outcome = claudeShellOutcome(args, in["tool_response"].Map())
		}
	}
	return c
}

func claudeShellOutcome(args, result fields) Outcome {
	switch {
	case result["interrupted"].Bool():
		return Failed
	case args["run_in_background"].Bool(), result.text("backgroundTaskId") != "":
		return Unknown
	case result.text("returnCodeInterpretation") != "":
		return Failed // an exit code that Claude Code forgives, such as the 1 of grep or diff
	}
	return cmp.Or(exitStatus(result), Succeeded)
}

// encodeClaude also answers Codex, whose replies are a subset.
func (c Call) encodeClaude(r Reply) output {
	out := output{SystemMessage: r.Message}
	specific := specificOutput{Context: r.Context}
	switch r.Verdict {
	case Continue:
		out.Decision, out.Reason = "block", r.Reason
	case Deny:
		specific.Permission, specific.Reason = "deny", r.Reason
	case Ask:
		specific.Permission, specific.Reason = "ask", r.Reason
	}
	out.Specific = specific.named(map[Event]string{Start: "SessionStart", BeforeTool: "PreToolUse", AfterTool: "PostToolUse"}[c.Event])
	return out
}
