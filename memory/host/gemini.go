package host

import (
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/memory/host/wire"
)

// Gemini is Gemini CLI.
const Gemini = "gemini"

const geminiShell = "run_shell_command"

var gemini = Agent{
	Name: Gemini, Title: "Gemini CLI",
	Homes: []Layout{{
		Kind: Gemini, Folder: ".gemini", Usual: []string{".gemini"}, Variable: "GEMINI_CLI_HOME", Below: ".gemini", Relative: true,
		Keeps: []string{
			"GEMINI.md", "tmp/*/memory/**/*.md", "skills/**", "agents/*.md", "commands/**/*.toml",
			"extensions/*/*.md", "extensions/*/skills/**", "extensions/*/agents/*.md", "extensions/*/commands/**/*.toml",
		},
		Secrets:  []string{"settings.json*", "tmp/*/*"},
		Spared:   []string{"tmp/*/memory"},
		OnUse:    []string{"agents", "extensions"},
		Volatile: []string{"extensions/**"}, // an update replaces them
		Memories: []string{"tmp/*/memory"},
		drops:    []drop{{"{,extensions/*/}skills/*/SKILL.md", geminiSkill}, {"tmp/*/memory/MEMORY.md", []flaw{savedAsUTF16}}},
	}},
	Project:      []string{"**/GEMINI.md", "**/.gemini/skills/**", "**/.gemini/agents/*.md", "**/.gemini/commands/**/*.toml"},
	Instructions: []string{"GEMINI.md"},
	Inherited:    []string{"GEMINI.md"},
	ImportDepth:  5,
	Secrets:      "oauth_creds.json* mcp-oauth-tokens.json* a2a-oauth-tokens.json* gemini-credentials.json* google_accounts.json*",
	Temporaries:  ".extraction.lock",
	ContextLimit: hookContext,
	drops:        []drop{{"/**/.agents/skills/*/SKILL.md", geminiSkill}, {"/**/GEMINI.md", []flaw{savedAsUTF16}}},
	Projects:     ProjectLists{File: "projects.json"},
	Settings: Settings{
		User: "settings.json", Project: []string{"settings.json", "settings.local.json"}, Admin: "/etc/gemini-cli/settings.json",
		InstructionsKey: "context.fileName",
		Switches:        []Switch{{Name: "hooksConfig.enabled", When: false, Off: HooksFeature}},
	},
	Hooks: Hooks{
		File: "settings.json", Project: []string{"settings.json"}, Comments: true,
		DisabledKey:  "hooksConfig.disabled",
		Variables:    []string{"GEMINI_CLI_HOME"},
		EnableRemedy: "turn them on under hooksConfig there",
	},
	Wire: wire.Dialect{
		Events: []wire.Hook{ // in milliseconds
			{Event: wire.Start, Name: "SessionStart", Timeout: 5000},
			{Event: wire.BeforeTool, Name: "BeforeTool", Timeout: 5000},
			{Event: wire.AfterTool, Name: "AfterTool", Timeout: 5000},
			{Event: wire.Stop, Name: "AfterAgent", Timeout: 5000},
			{Event: wire.Compact, Name: "PreCompress", Timeout: 5000},
			{Event: wire.End, Name: "SessionEnd", Timeout: 3000},
		},
		Tools: []wire.Tool{
			{Names: geminiShell, Command: []string{"command"}, Dir: []string{"dir_path", "directory"}},
			{Names: "write_file", Path: []string{"file_path"}, Content: "content"},
			{Names: "replace", Path: []string{"file_path"}, Replaces: true},
		},
		Response:   []string{"prompt_response"},
		Finish:     geminiFinish,
		CanAsk:     true,
		AsksPerson: func(string) bool { return true }, // in every mode; with nobody there, the call fails
		ToModel:    []wire.Event{wire.Start, wire.AfterTool},
		Encode:     geminiEncode,
	},
}

var geminiSkill = []flaw{savedAsUTF16, startsWithBOM, lacksName, lacksDescription}

func geminiEncode(event string, r wire.Reply) []byte {
	out := claudeOutput{SystemMessage: r.Message}
	switch r.Verdict {
	case wire.Ask:
		out.Decision, out.Reason, out.SystemMessage = "ask", r.Reason, r.Reason // its question shows only the message
	case wire.Deny, wire.Continue:
		out.Decision, out.Reason = "deny", r.Reason // at a stop, this forces another try
	}
	if r.Context != "" {
		out.Specific = specificOutput{Event: event, Context: r.Context}
	}
	return wire.Marshal(out)
}

func geminiFinish(c *wire.Call, in wire.Fields) {
	if c.Event != wire.AfterTool {
		return
	}
	result := wire.Fields(in["tool_response"].Map())
	switch {
	case result["error"].Type != gjson.Null:
		c.Outcome = wire.Failed
	case len(result) == 0, in["tool_input"].Get("is_background").Bool():
		c.Outcome = wire.Unknown
	case c.Tool == geminiShell:
		c.Outcome = geminiTrailer(result.Text("llmContent"))
	default:
		c.Outcome = wire.Succeeded
	}
}

// geminiTrailer reads the status among the lines that Gemini puts after a command's
// output. A failing exit code is no `error` there, and a code of 0 is left unsaid.
func geminiTrailer(text string) wire.Outcome {
	if strings.HasPrefix(text, "<untrusted_context") {
		_, text, _ = strings.Cut(text, ">")
		var closed bool
		text, closed = strings.CutSuffix(strings.TrimSpace(text), "</untrusted_context>")
		if !closed {
			return wire.Unknown
		}
	}
	text = strings.TrimSpace(text)
	finished := strings.HasPrefix(text, "Output:") || strings.HasPrefix(text, "Command: ")
	// pop takes the last line if it has this label.
	pop := func(label string) string {
		start := strings.LastIndexByte(text, '\n') + 1
		value, found := strings.CutPrefix(text[start:], label)
		if !found {
			return ""
		}
		text = strings.TrimSpace(text[:start])
		return value
	}
	pop("Process Group PGID: ")
	pop("Background PIDs: ")
	signal := pop("Signal: ")
	code := pop("Exit Code: ")
	switch {
	case code != "" && code != "0", signal != "" && signal != "0" && signal != "(none)":
		return wire.Failed
	case !finished:
		return wire.Unknown // cancelled, moved to the background, or summarised by a model
	}
	return wire.Succeeded
}
