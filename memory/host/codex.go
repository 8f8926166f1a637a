package host

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"sidecar/memory/host/wire"
)

// Codex is OpenAI's agent.
const Codex = "codex"

var codex = Agent{
	Name: Codex, Title: "Codex",
	Homes: []Layout{{
		Kind: Codex, Folder: ".codex", Usual: []string{".codex"}, Variable: "CODEX_HOME", Relative: true,
		Keeps:    []string{"AGENTS{,.override}.md", codexMemories + "/**/*.md", "skills/**", "prompts/*.md"},
		Secrets:  []string{"{config.toml*,*.config.toml,sessions,archived_sessions,shell_snapshots,log}"},
		OnUse:    []string{"prompts"},
		Volatile: []string{codexMemories + "/**"},
		Memories: []string{codexMemories},
		limits: []limit{
			{files: codexMemories + "/memory_summary.md", at: []measure{{2_500, Tokens}}, loses: TheMiddle, head: 50, tail: 50, trimmed: true},
		},
		drops: []drop{
			{codexMemories + "/memory_summary.md", []flaw{notUTF8}},
			{"AGENTS{,.override}.md", []flaw{savedAsUTF16}},
			{"skills/**/SKILL.md", codexSkill},
		},
	}},
	Project:      []string{"**/AGENTS{,.override}.md", "**/.codex/skills/**"},
	Instructions: []string{"AGENTS.md", "AGENTS.override.md"},
	ContextLimit: hookContext,
	limited:      []string{"memory_summary.md"},
	drops:        []drop{{"/**/.agents/skills/**/SKILL.md", codexSkill}},
	unloaded:     codexUnloaded,
	Projects:     ProjectLists{File: "config.toml"},
	Settings: Settings{
		User: "config.toml", Project: []string{"config.toml"}, Admin: "/etc/codex/managed_config.toml",
		TrustKey: "projects.%s.trust_level", TrustValue: "trusted",
		InstructionsKey: "project_doc_fallback_filenames",
		Switches:        []Switch{{Name: "memories.use_memories", When: false, Off: MemoryFeature}},
	},
	Hooks: codexHooks,
	Wire:  codexWire,
}

// RimeSessions returns the folder in which Codex's response-rime hook keeps its sessions, or "".
func RimeSessions() string {
	dir := Dir(Codex)
	if dir == "" {
		return ""
	}
	return path.Join(dir, "response-rime")
}

const codexMemories = "memories{,_v2}"

var (
	// codexChain is shared by the instructions of each folder, from a project's top down. The global ones are outside it.
	codexChain = limit{at: []measure{{32 << 10, Bytes}}, key: "project_doc_max_bytes", loses: TheEnd, together: true}
	codexSkill = []flaw{notUTF8, startsWithBOM, lacksDescription}
)

// lacksVersionLine is the flaw of a summary that Codex takes for one of an older format.
func lacksVersionLine(content []byte) *fault {
	first, _, _ := bytes.Cut(content, []byte("\n"))
	if string(bytes.TrimSuffix(first, []byte("\r"))) == "v1" {
		return nil
	}
	return &fault{Outdated, "its first line is not v1", 1}
}

func codexUnloaded(j *judge, agent *Agent) {
	var home string // that of the global instructions
	for _, file := range j.files {
		if dir := path.Dir(file.Path); file.Homes[dir] == Codex {
			home = dir
		}
	}
	global := codexGlobal(j, home)
	for _, file := range j.files {
		dir, base := path.Dir(file.Path), path.Base(file.Path)
		switch {
		case file.Size == 0, base == "SKILL.md", base == "MEMORY.md":
		case base == "memory_summary.md" && file.inHome:
			if found := firstFault(file.Read(), lacksVersionLine); found != nil {
				j.findings = append(j.findings, Finding{Name: file.Name, Agent: Codex, Reason: found.reason, By: found.by, Line: found.line})
			}
		case file.Homes[dir] == Codex || Named(path.Base(dir)) == Codex:
			if chosen := codexGlobal(j, dir); base == "AGENTS.md" && chosen.Path != file.Path {
				j.whole(file, Codex, Overridden, chosen.Name)
			}
		case file.inHome, file.Path == global.Real: // the global file may be a link into a project of dotfiles
		default:
			codexInProject(j, agent, file, home)
		}
	}
}

// codexGlobal returns the instructions that Codex takes from its home, where a blank file does not count.
func codexGlobal(j *judge, home string) File {
	if override := j.byPath[path.Join(home, "AGENTS.override.md")]; override.hasText() {
		return override
	}
	return j.byPath[path.Join(home, "AGENTS.md")]
}

// codexInProject weighs a file together with those that are loaded before it.
func codexInProject(j *judge, agent *Agent, file File, home string) {
	top, dir, base := file.rootDir(), path.Dir(file.Path), path.Base(file.Path)
	names := []string{"AGENTS.override.md", "AGENTS.md"}
	for _, name := range j.Setting(agent, home, top, agent.Settings.InstructionsKey).Array() {
		names = append(names, name.Str)
	}
	if !slices.Contains(names, base) {
		return
	}
	chosen := j.firstIn(dir, names)
	if chosen.Path != file.Path && base == "AGENTS.md" {
		j.whole(file, Codex, Overridden, chosen.Name)
	}
	if chosen.Path != file.Path || !slices.Contains(j.Agents, Codex) || j.drop(file, Codex, savedAsUTF16) {
		return
	}
	used := 0
	for dir != top && dir != "/" {
		dir = path.Dir(dir)
		if earlier := j.firstIn(dir, names); earlier.hasText() {
			used += int(earlier.Size)
		}
	}
	j.weigh(file, Codex, j.asSet(codexChain, agent, home, top), used)
}

var codexHooks = Hooks{
	File: "hooks.json", Project: []string{"hooks.json"},
	OffFile: "config.toml", OffText: []string{"hooks=false"},
	OffCommands:  []string{"features disable hooks"},
	Silenced:     codexSilenced,
	ByPlace:      true,
	Variables:    []string{"CODEX_HOME"},
	SandboxMarks: []string{"CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"},
	InstallNote:  "Codex skips a new or changed hook until you approve it: type /hooks there, and approve each.",
	FirstCall:    ", type /hooks there, and approve each",
	EnableRemedy: "type /hooks in Codex, and approve and enable each of sidecar's; features.hooks must not be false",
}

// codexSilenced holds the hooks to the owner's approvals, which Codex keeps by a hook's file, event and place.
// So a hook that is put before one of sidecar's takes its approval away. With no approval yet, nothing was switched off.
func codexSilenced(setting func(string) gjson.Result, file string, hooks []wire.Handler) string {
	if setting("features.hooks").Type == gjson.False {
		return "features.hooks"
	}
	home, _ := filepath.EvalSymlinks(filepath.Dir(file))
	approvals := map[string]gjson.Result{}
	for key, approval := range setting("hooks.state").Map() {
		for _, name := range []string{file, filepath.Join(home, filepath.Base(file))} {
			place, isOfFile := strings.CutPrefix(key, name+":")
			if isOfFile {
				approvals[place] = approval
			}
		}
	}
	for _, h := range hooks {
		approval := approvals[fmt.Sprintf("%s:%d:%d", snakeCase(h.Event), h.Group, h.Place)]
		if len(approvals) > 0 && (approval.Get("enabled").Type == gjson.False || approval.Get("trusted_hash").Str != codexHash(h)) {
			return "hooks.state"
		}
	}
	return ""
}

// codexHash is that by which Codex approves a hook: of its settings with their defaults, as JSON with sorted keys.
func codexHash(h wire.Handler) string {
	hook := map[string]any{"async": false, "timeout": 600}
	if h.Event == "SessionEnd" {
		hook["timeout"] = 1
	}
	for _, key := range []string{"type", "command", "timeout", "async", "statusMessage", "additionalContextLimit"} {
		if h.Fields[key].Type != gjson.Null {
			hook[key] = h.Fields[key].Value()
		}
	}
	if h.Event == "SessionEnd" && h.Fields["timeout"].Int() > 3 {
		hook["timeout"] = 3
	}
	if h.Fields["additionalContextLimit"].Int() == 2500 {
		delete(hook, "additionalContextLimit")
	}
	identity := map[string]any{"event_name": snakeCase(h.Event), "hooks": []any{hook}}
	if h.Matcher != "" && h.Event != "Stop" {
		identity["matcher"] = h.Matcher
	}
	text := strings.TrimSpace(string(wire.Marshal(&identity)))
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
}

func snakeCase(name string) string {
	var snake strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

var codexWire = wire.Dialect{
	Events: claudeEvents,
	Tools: []wire.Tool{
		{Names: "apply_patch", Patch: []string{"command", "input", "patch"}},
		{Names: "{Bash,shell,shell_command,exec_command,local_shell}", Command: []string{"command", "cmd"}, Argv: "command", Dir: []string{"workdir"}},
	},
	Response:  []string{"last_assistant_message"},
	Finish:    codexFinish,
	OutcomeIn: codexOutcomeIn,
	ToModel:   []wire.Event{wire.Start, wire.BeforeTool, wire.AfterTool},
	Unread:    []wire.Event{wire.End},
	Encode:    claudeEncode,
	ProofNote: "Codex keeps that status in its transcript, so nothing counts in an ephemeral session.",
}

// codexFinish needs a stated success, because Codex calls after a failure too.
// Of a command it sends only the output, which says whatever the command likes.
func codexFinish(c *wire.Call, in wire.Fields) {
	response := in["tool_response"]
	switch {
	case c.Event != wire.AfterTool:
	case response.IsObject() && response.Get("isError").Bool():
		c.Outcome = wire.Failed
	case response.IsObject():
		c.Outcome = wire.ExitStatus(response.Map())
	case c.Patch == "":
		c.Transcript = in.Text("transcript_path")
	case strings.HasPrefix(response.Str, "Exit code: 0\n"), strings.HasPrefix(response.Str, "Success. Updated the following files:"):
		c.Outcome = wire.Succeeded
	case strings.HasPrefix(response.Str, "Exit code: "):
		c.Outcome = wire.Failed
	}
}

func codexOutcomeIn(line []byte, toolUse string) wire.Outcome {
	found := gjson.GetManyBytes(line, "payload.type", "payload.item.id", "payload.item.exit_code", "payload.item.status")
	kind, id, code, status := found[0].Str, found[1].Str, found[2], found[3].Str
	switch {
	case kind != "item_completed" || id != toolUse:
		return wire.Unknown
	case code.Type == gjson.Number:
		return wire.Exited(code.Raw)
	case status == "completed": // a patch that was given to the shell
		return wire.Succeeded
	}
	return wire.Failed
}
