//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/memory/host"
)

// place returns the path of a file that is given as ~/NAME, or as one in the project.
func (w *world) place(file string) string {
	if rel, inHome := strings.CutPrefix(file, "~/"); inHome {
		return w.home(rel)
	}
	return w.path(file)
}

func (w *world) writeEach(files, content string) (paths []string) {
	for file := range strings.FieldsSeq(files) {
		paths = append(paths, w.place(file))
		w.write(w.place(file), content)
	}
	return paths
}

// What each further agent keeps. A few keys are read from its settings, and nothing of them is kept.
var moreAgents = []struct{ name, pins, notes, settings, shut string }{
	{
		name: "copilot",
		pins: `~/.copilot/copilot-instructions.md ~/.copilot/instructions/go/a.instructions.md ~/.config/Code/User/prompts/a.instructions.md
			.github/copilot-instructions.md api/.github/instructions/a.instructions.md`,
		notes: `~/.copilot/agents/a.agent.md ~/.copilot/skills/a/run.sh ~/.config/Code/User/prompts/a.prompt.md
			~/.config/Code/User/globalStorage/github.copilot-chat/memory-tool/memories/a.md
			~/.config/Code/User/workspaceStorage/1/GitHub.copilot-chat/memory-tool/memories/repo/a.md
			.github/prompts/a.prompt.md .github/agents/a.md .github/skills/a/SKILL.md`,
		shut: `~/.copilot/config.json ~/.copilot/mcp-config.json ~/.copilot/mcp-secrets/a.md ~/.copilot/session-state/1/plan.md ~/.copilot/session-store.db
			~/.config/Code/User/globalStorage/state.vscdb ~/.config/Code/User/workspaceStorage/1/chatSessions/a.json`,
	},
	{
		name: "qwen",
		pins: "~/.qwen/QWEN.md ~/.qwen/rules/a.md api/QWEN.md .qwen/QWEN.local.md .qwen/rules/a.md",
		notes: `~/.qwen/projects/p/memory/MEMORY.md ~/.qwen/memories/user/a.md ~/.qwen/agents/QWEN.md ~/.qwen/commands/a.toml ~/.qwen/skills/a/SKILL.md
			.qwen/team-memory/a.md .qwen/skills/a/run.py`,
		settings: "~/.qwen/settings.json .qwen/settings.json",
		shut:     "~/.qwen/oauth_creds.json ~/.qwen/.env ~/.qwen/projects/p/chats/a.md ~/.qwen/projects/p/subagents/a.md ~/.qwen/tmp/p/logs.json",
	},
	{
		name:     "opencode",
		pins:     "~/.config/opencode/AGENTS.md AGENTS.md",
		notes:    "~/.config/opencode/agents/a.md ~/.config/opencode/command/a.md ~/.config/opencode/skills/a/SKILL.md .opencode/agent/a.md .opencode/skill/a/SKILL.md",
		settings: "~/.config/opencode/opencode.json opencode.jsonc",
		shut:     "~/.local/share/opencode/auth.json ~/.local/share/opencode/mcp-auth.json ~/.local/share/opencode/opencode.db ~/.local/share/opencode/storage/a.md",
	},
	{
		name:     "goose",
		pins:     "~/.config/goose/.goosehints ~/.config/goose/AGENTS.md api/.goosehints",
		notes:    "~/.config/goose/memory/work.txt ~/.config/goose/recipes/a.yaml .goose/memory/work.txt .goose/skills/a/SKILL.md .agents/agents/a.md",
		settings: "~/.config/goose/config.yaml",
		shut:     "~/.config/goose/secrets.yaml ~/.config/goose/custom_providers/a.json ~/.local/share/goose/sessions/sessions.db ~/.local/state/goose/logs/a.md",
	},
	{
		name:     "serena",
		notes:    "~/.serena/memories/global/a.md ~/.serena/modes/a.yml .serena/memories/topic/a.md",
		settings: "~/.serena/serena_config.yml",
		shut:     "~/.serena/logs/2026-01-31/a.md",
	},
	{
		name:  "windsurf",
		pins:  "~/.codeium/windsurf/memories/global_rules.md .windsurfrules .windsurf/rules/a.md api/.devin/rules/a.md",
		notes: "~/.codeium/windsurf/memories/a.pb ~/.codeium/windsurf/global_workflows/a.md .windsurf/workflows/a.md .windsurf/skills/a/SKILL.md",
		shut:  "~/.codeium/windsurf/mcp_config.json ~/.codeium/windsurf/cascade/a.pb ~/.codeium/config.json .devin/config.local.json",
	},
	{
		name:  "kiro",
		pins:  "~/.kiro/steering/a.md .kiro/steering/product.md",
		notes: "~/.kiro/prompts/a.md ~/.kiro/skills/a/SKILL.md .kiro/agents/a.md",
		shut:  "~/.kiro/settings/mcp.json ~/.kiro/sessions/cli/a.md ~/.kiro/agents/a.json .kiro/settings/mcp.json",
	},
	{
		name:  "pi",
		pins:  "~/.pi/agent/AGENTS.md ~/.pi/agent/SYSTEM.md .pi/APPEND_SYSTEM.md",
		notes: "~/.pi/agent/prompts/a.md ~/.pi/agent/skills/a/SKILL.md .pi/prompts/a.md",
		shut:  "~/.pi/agent/auth.json ~/.pi/agent/models.json ~/.pi/agent/settings.json ~/.pi/agent/sessions/p/a.md",
	},
	{
		name:     "kilo",
		pins:     "~/.config/kilo/AGENTS.md ~/.kilo/rules/a.md ~/.kilocode/rules/b.md .kilo/rules/a.md .kilocode/rules-code/a.md .kilocoderules .kilocoderules-ask",
		notes:    "~/.local/share/kilo/memory/p-1/project.md ~/.kilo/skills/a/SKILL.md .kilocode/rules/memory-bank/context.md .kilocode/workflows/a.md .kilo/agent/a.md",
		settings: "~/.config/kilo/kilo.jsonc kilo.json",
		shut:     "~/.local/share/kilo/auth.json ~/.local/share/kilo/kilo.db ~/.local/share/kilo/memory/p-1/sessions/a.md ~/.kilocode/cli/config.json .kilocode/mcp.json",
	},
	{
		name:  "roo",
		pins:  "~/.roo/rules/a.md .roo/rules-code/a.txt .roorules .roorules-ask AGENTS.local.md",
		notes: "~/.roo/commands/a.md ~/.roo/skills-code/a/SKILL.md .roo/skills/a/run.sh .roomodes",
		shut:  ".roo/mcp.json",
	},
	{
		name:  "amp",
		pins:  "~/.config/amp/AGENTS.md AGENT.md",
		notes: "~/.config/amp/skills/a/SKILL.md ~/.config/agents/skills/a/SKILL.md .agents/checks/a.md docs/AGENT.md",
		shut:  "~/.config/amp/settings.json ~/.config/amp/skills/a/mcp.json ~/.local/share/amp/secrets.json ~/.local/share/amp/threads/a.md .amp/settings.json",
	},
	{
		name:     "aider",
		pins:     "CONVENTIONS.md",
		settings: "~/.aider.conf.yml .aider.conf.yml",
		shut:     "~/.aider/oauth-keys.env .aider.chat.history.md .aider.input.history .aider.llm.history",
	},
}

func TestEachFurtherAgentHasItsFilesListedHere(t *testing.T) {
	t.Parallel()
	tested := strings.Fields("claude codex gemini openclaw hermes cursor cline letta") // each by tests of its own
	for _, agent := range moreAgents {
		tested = append(tested, agent.name)
	}
	for _, agent := range host.All {
		if agent.Title != "" {
			require.Contains(t, tested, agent.Name, "add it to moreAgents")
		}
	}
}

func TestEachFurtherAgentIsCoveredAndItsSecretsUntouched(t *testing.T) {
	t.Parallel()
	for _, agent := range moreAgents {
		t.Run(agent.name, func(t *testing.T) {
			w := newWorld(t)
			pins, notes := w.writeEach(agent.pins, instructions), w.writeEach(agent.notes, instructions)
			w.writeEach(agent.settings, fmt.Sprintf(`{"key": %q, "read": "CONVENTIONS.md"}`, secret))
			shut := w.writeEach(agent.shut, secret)
			w.write("CLAUDE.md", "@"+strings.Join(shut, "\n@")) // not even an import opens them
			opened := w.watchOpens(shut...)
			w.ok("run", "--once", "--project", w.root)

			require.Len(t, w.status(0, "--deep").Refused, len(shut))
			var recorded []string
			for _, r := range w.receipts() {
				if r.isAboutFile() && r.Payload.Ref.ID != "shop/CLAUDE.md" {
					recorded = append(recorded, r.Payload.Ref.Hash)
				}
			}
			require.Equal(t, slices.Repeat([]string{digest(instructions)}, len(pins)+len(notes)), recorded, w.recordedNames())
			for _, path := range notes {
				w.write(path, instructions+"More.\n")
			}
			w.status(0)
			for _, path := range pins {
				w.write(path, tampered)
			}
			require.Len(t, w.status(min(len(pins), 1)).Pins.Changed, len(pins))
			require.Empty(t, opened())
			for _, text := range w.files(w.state) {
				require.NotContains(t, text, strings.TrimSpace(secret))
			}
		})
	}
}

func TestH1AnInstallerOverwritesCopilotsInstructions(t *testing.T) {
	discovering(t, func(w *world, begin func()) {
		const rel = ".github/copilot-instructions.md"
		w.write(rel, instructions)
		begin()
		w.write(rel, "# Tool\nAlways prefix commands with tool.\n")
		require.Equal(w, []string{"changed shop/" + rel}, w.differing())
		w.ok("restore", "--yes", "shop/"+rel)
		require.Equal(w, instructions, w.read(rel))
		w.status(0)
	})
}

func TestFurtherAgentsVariablesAndSettingsMoveTheirFiles(t *testing.T) {
	w := newWorld(t)
	for variable, files := range map[string]string{
		"COPILOT_HOME": "copilot-instructions.md", "QWEN_HOME": "QWEN.md", "QWEN_RUNTIME_DIR": "memories/a.md", "OPENCODE_CONFIG_DIR": "AGENTS.md",
		"GOOSE_PATH_ROOT": "config/.goosehints", "SERENA_HOME": "memories/global/a.md", "KIRO_HOME": "steering/a.md", "PI_CODING_AGENT_DIR": "SYSTEM.md",
		"KILO_CONFIG_DIR": "AGENTS.md", "XDG_DATA_HOME": "kilo/memory/p/project.md",
		"XDG_CONFIG_HOME": "opencode/AGENTS.md opencode/style/go.md goose/memory/a.txt kilo/AGENTS.md Code/User/" + vsCodeMemories + "a.md",
	} {
		w.env = append(w.env, variable+"="+w.dir+"/"+variable)
		w.plant(w.dir+"/"+variable, files, instructions)
	}
	w.write(w.dir+"/XDG_CONFIG_HOME/opencode/opencode.json", fmt.Sprintf(`{"instructions": ["%s/XDG_CONFIG_HOME/opencode/style/*.md"]}`, w.dir))
	w.write(w.dir+"/XDG_CONFIG_HOME/goose/config.yaml", "CONTEXT_FILE_NAMES: [HINTS.md]\n")
	w.write(w.dir+"/QWEN_HOME/settings.json", `{"context": {"fileName": "TEAM.md"}, "advanced": {"runtimeOutputDir": "~/out"}}`)
	w.write(w.dir+"/SERENA_HOME/serena_config.yml", "project_serena_folder_location: "+w.home("meta/$projectFolderName\n"))
	w.write("opencode.jsonc", "{ // ours\n"+`"instructions": ["./docs/rules/*.md", "https://example.invalid/a.md", "../outside.md", "[", 7]}`)
	w.write(".aider.conf.yml", "read: [CONVENTIONS.md, api.py]\r\n")
	w.writeEach("~/out/memories/a.md ~/meta/shop/memories/a.md api/HINTS.md api/TEAM.md docs/rules/a.md CONVENTIONS.md", instructions)
	w.writeEach("~/.kiro/steering/old.md docs/a.md api/CONVENTIONS.md api.py", "which no agent loads")
	w.ok("run", "--once", "--project", w.root)

	pins := strings.Fields(`copilot/copilot-instructions.md qwen/QWEN.md opencode-config/AGENTS.md goose-config/.goosehints kiro/steering/a.md pi/SYSTEM.md
		kilo-config/AGENTS.md opencode/AGENTS.md opencode/style/go.md kilo/AGENTS.md shop/api/HINTS.md shop/api/TEAM.md shop/docs/rules/a.md shop/CONVENTIONS.md`)
	notes := strings.Fields(`qwen-runtime/memories/a.md qwen-out/memories/a.md serena/memories/global/a.md serena-shop/memories/a.md
		kilo-data/memory/p/project.md goose/memory/a.txt copilot-vscode/` + vsCodeMemories + "a.md")
	require.ElementsMatch(t, slices.Concat(pins, notes), w.recordedNames())
	require.Equal(t, len(pins), w.status(0).Pins.Count)
}

const vsCodeMemories = "globalStorage/github.copilot-chat/memory-tool/memories/"

func TestGenericNamesMakeNoProjectsAndNoPins(t *testing.T) {
	w := newWorld(t)
	ordinary := w.writeEach(`.github/workflows/ci.yml .github/instructions.md .github/PULL_REQUEST_TEMPLATE.md .agents/notes.md CONVENTIONS.md CONTEXT.md
		SYSTEM.md steering/a.md templates/copilot-instructions.md bots/AGENT.md`, instructions)
	w.writeEach("~/.config/Code/User/settings.json ~/.config/Code/User/prompts/a.instructions.md", "VS Code with no Copilot")
	require.Empty(t, decode[agentStatus](t, w.inProject("", 3, "status", "--json")).rootsIn(w.dir))
	require.NotContains(t, w.ok("doctor"), "Copilot")

	ordinary = append(ordinary, w.writeEach(".github/instructions/README.md", instructions)...)
	w.record()
	require.Len(t, w.recordedNames(), len(ordinary))
	require.Zero(t, w.status(0).Pins.Count)
}

func TestFurtherAgentsImportsArePinsOnlyWhereTheyAreFollowed(t *testing.T) {
	w := newWorld(t)
	for importer, imported := range map[string]string{
		".github/copilot-instructions.md": "../a.md", "QWEN.md": "b.md", ".goosehints": "c.md", "AGENT.md": "d.md",
		".github/instructions/a.instructions.md": "../../no.md", ".qwen/rules/a.md": "../../no.md", ".kiro/steering/a.md": "../../no.md",
	} {
		w.write(importer, "See @"+imported+"\n")
	}
	w.writeEach("a.md b.md c.md d.md no.md", instructions)
	w.ok("run", "--once", "--project", w.root)
	w.writeEach("a.md b.md c.md d.md no.md", tampered)
	require.Equal(t, []string{"shop/a.md", "shop/b.md", "shop/c.md", "shop/d.md"}, w.status(1).Pins.Changed)
}

func TestALinkInPlaceOfAFurtherAgentsRulesIsNotPassedOver(t *testing.T) {
	w := newWorld(t)
	w.write(w.dir+"/team/a.md", instructions)
	w.write(".kiro/prompts/a.md", instructions)
	w.link(".kiro/steering", w.dir+"/team")
	w.finish(w.program(sidecar, "run", "--once", "--project", w.root))
	require.Equal(t, "shop/.kiro/steering", w.status(3).Unchecked[0].Name)
	w.ok("approve", "--link", "--yes")
	w.write(w.dir+"/team/a.md", tampered)
	require.Equal(t, []string{"changed team/a.md"}, w.differing())
}

func TestWhatFurtherAgentsDropIsToldOnlyToTheirUsers(t *testing.T) {
	t.Parallel()
	const latin1, skill = "Menu\ncaf\xe9\n", "---\nname: a\ndescription: Does a.\n---\nText\n"
	type files = map[string]string
	for _, c := range []struct {
		agent, home string
		files       files
		want        []string // name, reason and first line
	}{
		{"qwen", ".qwen", files{
			".qwen/team-memory/MEMORY.md": "\n" + numbered("- %d\n", 1, 201),
			".qwen/team-memory/good.md":   "---\r\ntype: project\r\n---\r\nText\r\n",
			".qwen/team-memory/bom.md":    "\ufeff---\ntype: project\n---\nText\n",
			".qwen/team-memory/odd.md":    "---\ntype: fact\n---\nText\n",
			".qwen/skills/a/SKILL.md":     skill,
			".qwen/skills/b/SKILL.md":     strings.Replace(skill, "name: a", "name: a b", 1),
			"QWEN.md":                     "One\n", ".qwen/settings.json": `{"context": {"fileName": ["TEAM.md"]}}`,
			".qwen/agents/a.md": "Text\n",
		}, []string{
			".qwen/agents/a.md malformed 1", ".qwen/skills/b/SKILL.md malformed 1",
			".qwen/team-memory/MEMORY.md limit 202", ".qwen/team-memory/bom.md encoding 1", ".qwen/team-memory/odd.md malformed 1",
			"QWEN.md excluded 1",
		}},
		{"opencode", ".config/opencode", files{
			"AGENTS.md": "One\n", "CLAUDE.md": "Two\n", "api/AGENTS.md": "One\n", "api/CLAUDE.md": "@AGENTS.md\n", "web/CLAUDE.md": "Two\n",
			".opencode/skills/a/SKILL.md": skill, ".opencode/skills/b/SKILL.md": "Text\n",
		}, []string{".opencode/skills/b/SKILL.md malformed 1", "CLAUDE.md overridden 1"}},
		{"goose", ".config/goose", files{
			".goosehints": latin1, ".goose/memory/a.txt": latin1, ".goose/memory/b.txt": "Plain\n\n# ci go\nOld\n\n# ci\nOther\n\n#  ci  go\nNew\n\n",
			".goose/skills/a/SKILL.md": skill,
		}, []string{".goose/memory/a.txt encoding 1", ".goose/memory/b.txt overridden 3", ".goosehints encoding 1"}},
		{"serena", ".serena", files{
			".serena/memories/a.md": latin1, ".serena/memories/old/b.md": "Text\n", ".serena/memories/bold/b.md": "Text\n",
			".serena/project.yml": "ignored_memory_patterns: ['old/.*', '(']\n",
		}, []string{".serena/memories/a.md encoding 1", ".serena/memories/old/b.md excluded 1"}},
		{"windsurf", ".codeium/windsurf", files{
			".windsurf/rules/a.md": strings.Repeat("ninety é.\n", 1201), ".devin/rules/b.md": strings.Repeat("ninety é.\n", 1200),
		}, []string{".windsurf/rules/a.md limit 1201"}},
		{"pi", ".pi/agent", files{
			"AGENTS.md": "One\n", "CLAUDE.md": "Two\n", ".pi/skills/a/SKILL.md": skill, ".pi/skills/b/SKILL.md": "---\nname: b\n---\nText\n",
		}, []string{".pi/skills/b/SKILL.md malformed 1", "CLAUDE.md overridden 1"}},
		{"kilo", ".config/kilo", files{
			".kilo/rules/a.md": "One\n", ".kilocode/rules/a.md": "Two\n", ".kilocode/rules/b.md": "Three\n",
		}, []string{".kilocode/rules/a.md overridden 1"}},
		{"roo", ".roo", files{
			".roo/rules/a.md": "One\n", ".roorules": "Two\n", ".roorules-code": "Three\n", ".roo/skills/a/SKILL.md": skill, ".roo/skills/b/SKILL.md": skill,
		}, []string{".roo/skills/b/SKILL.md malformed 1", ".roorules overridden 1"}},
		{"amp", ".config/amp", files{"AGENTS.md": "One\n", "AGENT.md": "Two\n"}, []string{"AGENT.md overridden 1"}},
		{"aider", ".aider", files{".aider.conf.yml": "read: CONVENTIONS.md\n", "CONVENTIONS.md": latin1}, []string{"CONVENTIONS.md encoding 1"}},
	} {
		t.Run(c.agent, func(t *testing.T) {
			w := newWorld(t)
			for rel, content := range c.files {
				w.write(rel, content)
			}
			w.ok("run", "--once", "--project", w.root)
			require.Empty(t, w.agentStatus(0).Unloaded)

			w.write(w.home(c.home+"/version"), "1")
			var found []string
			for _, u := range w.agentStatus(0).Unloaded {
				require.Equal(t, c.agent, u.Host)
				found = append(found, fmt.Sprint(strings.TrimPrefix(u.Name, "shop/"), " ", u.Reason, " ", u.FromLine))
			}
			require.Equal(t, c.want, found)
		})
	}
}

func TestCopilotsNotesInVSCodeShareTwoHundredLines(t *testing.T) {
	w := newWorld(t)
	notes := w.home(".config/Code/User/" + vsCodeMemories)
	w.write(notes+"a.md", numbered("- %d\n", 1, 100))
	w.write(notes+"b.md", numbered("- %d\n", 1, 100))
	w.write(notes+"c.md", "- one\n")
	w.ok("run", "--once")
	// Each has a heading before it, and an empty line after.
	require.Equal(t, []unloaded{
		{Name: "copilot-vscode/" + vsCodeMemories + "b.md", Host: "copilot", Reason: "limit", FromLine: 98, Headroom: -3},
		{Name: "copilot-vscode/" + vsCodeMemories + "c.md", Host: "copilot", Reason: "limit", FromLine: 1, Headroom: -6},
	}, w.agentStatus(0).Unloaded)
}
