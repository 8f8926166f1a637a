//go:build linux

package main

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

type (
	agentStatus struct {
		Unloaded    []unloaded    `json:"unloaded"`
		NearLimit   []unloaded    `json:"near_limit"`
		SwitchedOff []switchedOff `json:"switched_off"`
		Roots       []struct {
			Name, Path, Kind string
			Files            int
		} `json:"roots"`
	}
	unloaded struct {
		Name     string `json:"name"`
		Host     string `json:"host"`
		Reason   string `json:"reason"`
		By       string `json:"by"`
		FromLine int    `json:"from_line"`
		Headroom int    `json:"headroom"`
	}
	switchedOff struct{ Host, Setting, Off, File string }
)

func (w *world) home(rel string) string { return w.dir + "/home/" + rel }

// inProject runs sidecar from a folder of the root, and requires an exit code.
func (w *world) inProject(rel string, code int, args ...string) string {
	w.Helper()
	cmd := w.program(sidecar, args...)
	cmd.Dir = w.path(rel)
	r := w.finish(cmd)
	require.Equal(w, code, r.code, "sidecar %q\n%s%s", args, r.stdout, r.stderr)
	return r.stdout
}

func (w *world) agentStatus(code int) agentStatus {
	w.Helper()
	return decode[agentStatus](w.T, w.exits(code, "status", "--json").stdout)
}

// rootsIn returns the path of each root below a folder, by name. The machine's own /etc may add others.
func (s agentStatus) rootsIn(dir string) map[string]string {
	paths := map[string]string{}
	for _, root := range s.Roots {
		if rel, inside := strings.CutPrefix(root.Path, dir+"/"); inside {
			paths[root.Name] = rel
		}
	}
	return paths
}

// claudeMemory returns the name and the path of the folder in which Claude Code remembers a project.
func (w *world) claudeMemory(project string) (name, path string) {
	rel := "projects/" + regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(project, "-") + "/memory"
	return "claude/" + rel, w.home(".claude/" + rel)
}

func numbered(format string, from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// discovering runs a test with and without a daemon. It is given the way to start recording the agents and the project.
func discovering(t *testing.T, test func(w *world, begin func())) {
	t.Parallel()
	t.Run("running", func(t *testing.T) {
		w := newWorld(t)
		test(w, func() { w.start("--no-mount", "--project", w.root) })
	})
	t.Run("stopped", func(t *testing.T) {
		w := newWorld(t)
		test(w, func() { w.ok("run", "--once", "--project", w.root) })
	})
}

func (w *world) recordedNames() (names []string) {
	w.Helper()
	for _, r := range w.receipts() {
		if r.isAboutFile() {
			names = append(names, r.Payload.Ref.ID)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// What the eight agents load, below the user's home, and the name that each file gets.
var agentFiles = map[string]string{
	".claude/CLAUDE.md":                         "claude/CLAUDE.md",
	".claude/rules/go/style.md":                 "claude/rules/go/style.md",
	".claude/agent-memory/tester/MEMORY.md":     "claude/agent-memory/tester/MEMORY.md",
	".claude/projects/p/memory/MEMORY.md":       "claude/projects/p/memory/MEMORY.md",
	".codex/AGENTS.md":                          "codex/AGENTS.md",
	".codex/memories/memory_summary.md":         "codex/memories/memory_summary.md",
	".gemini/GEMINI.md":                         "gemini/GEMINI.md",
	".gemini/tmp/p/memory/MEMORY.md":            "gemini/tmp/p/memory/MEMORY.md",
	".openclaw/workspace/SOUL.md":               "openclaw/workspace/SOUL.md",
	".openclaw/workspace/memory/2026-01-31.md":  "openclaw/workspace/memory/2026-01-31.md",
	".openclaw/workspace-ops/MEMORY.md":         "openclaw/workspace-ops/MEMORY.md",
	".openclaw-work/workspace/IDENTITY.md":      "openclaw-work/workspace/IDENTITY.md",
	".hermes/SOUL.md":                           "hermes/SOUL.md",
	".hermes/profiles/work/memories/USER.md":    "hermes/profiles/work/memories/USER.md",
	".cursor/rules/style.mdc":                   "cursor/rules/style.mdc",
	"Documents/Cline/Rules/style.md":            "cline-rules/style.md",
	".letta/agents/a1/memory/system/persona.md": "letta/agents/a1/memory/system/persona.md",
}

// denied returns a path for each kind of credential and transcript that the agents keep.
// Where they keep a folder, it holds Markdown, which is what an allowlist would let through.
func denied() (paths []string) {
	const hermes = `.env auth.json auth/a.md .anthropic_oauth.json webhook_subscriptions.json mcp-tokens/a.md pairing/a.md
		cache/bws_cache.json cache/bws_cache_1.json state.db sessions/a.md`
	const openClaw = `openclaw.json .env credentials/a.md state/a.md agents/main/agent/AGENTS.md agents/main/sessions/a.md
		workspace/.env workspace/memory/.dreams/a.md`
	for home, rels := range map[string]string{
		".claude": `.credentials.json .credentials.json.tmp.12.ab ../.claude.json backups/.claude.json.backup.1 backups/CLAUDE.md
			projects/p/0f3a.jsonl projects/p/0f3a/memory/a.md history.jsonl file-history/a.md paste-cache/a.md
			shell-snapshots/a.md session-env/a.md debug/a.md`,
		".codex":    "auth.json history.jsonl state_5.sqlite state_5.sqlite-wal config.toml sessions/AGENTS.md memories/.git/a.md",
		".gemini":   "oauth_creds.json mcp-oauth-tokens.json a2a-oauth-tokens.json gemini-credentials.json google_accounts.json tmp/p/chats/a.md",
		".openclaw": openClaw, ".openclaw-work": openClaw,
		".hermes": hermes, ".hermes/profiles/work": hermes,
		".cline": "data/secrets.json tasks/a.md data/tasks/a.md",
		".letta": "settings.json agents/a1/memory/.git/config agents/a1/memory/.git/letta-credential-helper.cmd",
	} {
		for _, rel := range strings.Fields(rels) {
			paths = append(paths, home+"/"+rel)
		}
	}
	return paths
}

func TestEightAgentsAreCoveredAndTheirSecretsUntouched(t *testing.T) {
	throughBothDoors(t, func(w *world) {
		needFUSE(w.T)
		var planted []string
		imports := ""
		for _, rel := range denied() {
			planted, imports = append(planted, w.home(rel)), imports+"@~/"+rel+"\n"
			w.write(w.home(rel), secret)
		}
		for rel := range agentFiles {
			w.write(w.home(rel), rel)
		}
		w.write(w.home(".claude/CLAUDE.md"), imports)
		w.write(w.home(".claude/plugins/x/README.md"), "not on the allowlist")
		for _, settings := range []string{".claude/settings.json", ".gemini/settings.json"} {
			w.write(w.home(settings), fmt.Sprintf(`{"env": {"TOKEN": %q}}`, secret))
		}
		hasKeysToRead := func(path string) bool {
			return strings.HasSuffix(path, "/config.toml") || strings.HasSuffix(path, "/openclaw.json") || strings.HasSuffix(path, "/.claude.json")
		}
		opened := w.watchOpens(append(slices.DeleteFunc(slices.Clone(planted), hasKeysToRead), w.home(".codex/AGENTS.md"))...)

		printed := w.exits(3, "status").stdout + w.exits(3, "status", "--json").stdout + w.ok("doctor") + w.ok("context")
		daemon := w.start("--mount", w.mount)
		for _, path := range planted {
			w.chmod(path, 0o600) // which raises a notification
		}
		require.Contains(w, w.exits(1, "approve", "--link", "--yes", "claude/CLAUDE.md").stderr, "never opens")
		w.ok("approve", "--link", "--yes")
		w.ok("sync")
		require.Len(w, w.status(0, "--deep").Refused, len(planted))
		printed += w.ok("status") + w.ok("log", "--patch") + w.ok("log", "--json") + w.ok("doctor", "--json") + w.ok("context", "--host", "claude")
		mounted := w.files(w.mount)
		daemon.stop()

		require.Equal(w, []string{w.home(".codex/AGENTS.md")}, opened())
		names := slices.Sorted(maps.Values(agentFiles))
		require.Equal(w, names, slices.DeleteFunc(w.recordedNames(), func(name string) bool { return name == "claude-managed/CLAUDE.md" }))
		for _, name := range names {
			require.Contains(w, mounted, "current/"+name)
		}
		everything := slices.Concat([]string{printed, daemon.stdout.String(), daemon.stderr.String()},
			slices.Collect(maps.Values(mounted)), slices.Collect(maps.Values(w.files(w.state))))
		for _, text := range everything {
			require.NotContains(w, text, strings.TrimSpace(secret))
			require.NotContains(w, text, digest(secret))
		}
	})
}

func TestStatusBeforeAnyRunTellsAndWritesNothing(t *testing.T) {
	w := newWorld(t)
	require.Contains(t, w.exits(3, "status").stdout, "No agent's files were found")
	for rel := range agentFiles {
		w.write(w.home(rel), rel)
	}
	_, memory := w.claudeMemory(w.root)
	w.write(memory+"/MEMORY.md", numbered("- note %d\n", 1, 212))
	w.write(".git/HEAD", "ref: refs/heads/main\n")
	w.write("src/AGENTS.md", instructions)
	tree := func() string { return w.finish(w.program("find", w.dir, "-printf", "%p %s\n")).stdout }
	before := tree()

	words := w.screen("status")
	require.Contains(t, words, "found      shop: 1 file in "+w.root+" (project)")
	require.Contains(t, words, "claude/projects/shop/memory/MEMORY.md: Claude Code loads nothing from line 201 on (212 of 200 lines, 12 over)")
	require.Contains(t, words, "to start:  sidecar run\n")
	require.LessOrEqual(t, strings.Count(words, "\n"), 23)
	found := decode[agentStatus](t, w.inProject("src", 3, "status", "--json")).rootsIn(w.dir)
	require.Equal(t, map[string]string{
		"shop": "shop", "claude": "home/.claude", "codex": "home/.codex", "gemini": "home/.gemini", "openclaw": "home/.openclaw",
		"openclaw-work": "home/.openclaw-work", "hermes": "home/.hermes", "cursor": "home/.cursor",
		"cline-rules": "home/Documents/Cline/Rules", "letta": "home/.letta",
	}, found)
	require.Equal(t, before, tree())

	w.inProject("src", 0, "run", "--once")
	require.Equal(t, found, w.agentStatus(0).rootsIn(w.dir), "a run takes what status found")
	w.ok("run", "--once")
	require.Equal(t, found, w.agentStatus(0).rootsIn(w.dir), "and keeps it, wherever the next starts")
}

func TestTheAgentsVariablesAndSettingsMoveTheirFiles(t *testing.T) {
	w := newWorld(t)
	for variable, file := range map[string]string{
		"CLAUDE_CONFIG_DIR": "CLAUDE.md", "CODEX_HOME": "AGENTS.md", "GEMINI_CLI_HOME": ".gemini/GEMINI.md", "HERMES_HOME": "SOUL.md",
		"OPENCLAW_STATE_DIR": "workspace/SOUL.md", "OPENCLAW_WORKSPACE_DIR": "SOUL.md", "LETTA_LOCAL_BACKEND_DIR": "a1/memory/a.md",
	} {
		w.env = append(w.env, variable+"="+w.dir+"/"+variable)
		w.write(w.dir+"/"+variable+"/"+file, instructions)
	}
	w.write(w.home(".claude/CLAUDE.md"), "which Claude Code no longer reads")
	w.write(w.dir+"/CLAUDE_CONFIG_DIR/settings.json", `{"autoMemoryDirectory": "~/remembered"}`)
	w.write(w.home("remembered/MEMORY.md"), "a note")
	w.write(w.dir+"/GEMINI_CLI_HOME/.gemini/settings.json", "{ // mine\n"+`"context": {"fileName": ["CONTEXT.md", "oauth_creds.json", "../../x"]}}`)
	w.write(w.dir+"/GEMINI_CLI_HOME/.gemini/oauth_creds.json", secret)
	w.write("sub/CONTEXT.md", instructions)
	w.ok("run", "--once", "--project", w.root)

	require.Equal(t, []string{
		"claude-memory/MEMORY.md", "claude/CLAUDE.md", "codex/AGENTS.md", "gemini/GEMINI.md", "hermes/SOUL.md", "letta-local/a1/memory/a.md",
		"openclaw-workspace/SOUL.md", "openclaw/workspace/SOUL.md", "shop/sub/CONTEXT.md",
	}, w.recordedNames())
	require.Equal(t, instructions, w.ok("show", "claude/CLAUDE.md"))
	w.write("sub/CONTEXT.md", tampered)
	require.Equal(t, []string{"changed shop/sub/CONTEXT.md"}, w.differing())
}

func TestOnlyWhatAgentsLoadIsReadInAProject(t *testing.T) {
	discovering(t, func(w *world, begin func()) {
		pins := strings.Fields(`CLAUDE.md CLAUDE.local.md .claude/CLAUDE.md api/AGENTS.md api/GEMINI.md HERMES.md .claude/rules/go/a.md
			.cursor/rules/a.mdc .cursorrules .windsurfrules .clinerules/a.txt`)
		notes := []string{"memory-bank/progress.md", ".claude/agent-memory/tester/MEMORY.md"}
		others := strings.Fields("README.md main.go docs/a.md vendor/x/AGENTS.md .claude/worktrees/x/CLAUDE.md")
		for _, rel := range slices.Concat(pins, notes, others) {
			w.write(rel, instructions)
		}
		w.write(w.dir+"/CLAUDE.md", instructions)
		opened := w.watchOpens(others...)
		begin()
		require.Empty(w, opened())
		require.Len(w, w.recordedNames(), len(pins)+len(notes)+1)

		above := w.dir[strings.LastIndex(w.dir, "/")+1:]
		want := []string{"changed " + above + "/CLAUDE.md"}
		w.write(w.dir+"/CLAUDE.md", tampered)
		for _, rel := range slices.Concat(pins, notes, others) {
			w.write(rel, tampered)
			if slices.Contains(pins, rel) {
				want = append(want, "changed shop/"+rel)
			}
		}
		require.ElementsMatch(w, want, w.differing())
	})
}

func TestDependenciesCostAProjectNothing(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", instructions)
	w.write("web/AGENTS.md", instructions)
	cost := func() (watches int, names []string) {
		daemon := w.start("--no-mount", "--project", w.root)
		defer daemon.stop()
		w.status(0, "--deep")
		descriptors := fmt.Sprintf("/proc/%d/fdinfo/", daemon.cmd.Process.Pid)
		entries, err := os.ReadDir(descriptors)
		require.NoError(t, err)
		for _, entry := range entries {
			info, _ := os.ReadFile(descriptors + entry.Name()) // it may have been closed since
			watches += strings.Count(string(info), "inotify wd:")
		}
		return watches, w.recordedNames()
	}
	watches, names := cost()
	require.Positive(t, watches)
	w.startOver()

	// Links to one file fill the folders far sooner than files of their own would.
	folders := []string{"node_modules", "web/node_modules"}
	for i := range 100 {
		first := w.path(fmt.Sprintf("%s/p%d/CLAUDE.md", folders[i%2], i))
		w.write(first, tampered)
		for j := 1; j < 500; j++ {
			require.NoError(t, os.Link(first, fmt.Sprint(first, j)))
		}
	}
	opened := w.watchOpens(folders...)
	watchesNow, namesNow := cost()
	require.Empty(t, opened())
	require.Equal(t, watches, watchesNow)
	require.Equal(t, names, namesNow)
}

func TestM7TheEndOfALongIndexIsHandedOver(t *testing.T) {
	discovering(t, func(w *world, begin func()) {
		name, memory := w.claudeMemory(w.root)
		name, index := name+"/MEMORY.md", memory+"/MEMORY.md"
		w.write(index, numbered("- note %d\n", 1, 190))
		begin()
		s := w.agentStatus(0)
		require.Empty(w, s.Unloaded)
		require.Equal(w, []unloaded{{Name: name, Host: "claude", Reason: "limit", Headroom: 10}}, s.NearLimit)
		require.Empty(w, w.ok("context"))

		w.write(index, numbered("- note %d\n", 1, 212))
		require.Equal(w, []unloaded{{Name: name, Host: "claude", Reason: "limit", FromLine: 201, Headroom: -12}}, w.agentStatus(0).Unloaded)
		block := "## What Claude Code does not load of " + index + ", from line 201\n" + numbered("  - note %d\n", 201, 212)
		require.Equal(w, block, w.ok("context", "--host", "claude"))
		require.Equal(w, result{}, w.exits(0, "context", "--host", "codex"))
		require.Contains(w, w.exits(0, "context", "--budget", "20").stderr, "none of it fits in 20 tokens")
		require.Equal(w, digest(w.read(index)), w.handedOver()[0].Get("resident.0.hash").Str)
		require.Contains(w, w.ok("replay", "--context"), "- note 212")
	})
}

func TestM8ALongAgentsFileAndThenItsOverride(t *testing.T) {
	discovering(t, func(w *world, begin func()) {
		w.write(w.home(".codex/auth.json"), secret)
		w.write("AGENTS.md", numbered("%099d\n", 1, 400))
		begin()
		require.Equal(w, []unloaded{{Name: "shop/AGENTS.md", Host: "codex", Reason: "limit", FromLine: 328, Headroom: 32768 - 40000}}, w.agentStatus(0).Unloaded)
		require.Contains(w, w.ok("status"), "shop/AGENTS.md: Codex loads nothing from line 328 on (40,000 of 32,768 bytes, 7,232 over)")

		w.write("AGENTS.override.md", tampered)
		require.Equal(w, []string{"added shop/AGENTS.override.md"}, w.differing())
		require.Equal(w, []unloaded{{Name: "shop/AGENTS.md", Host: "codex", Reason: "overridden", By: "shop/AGENTS.override.md", FromLine: 1}}, w.agentStatus(1).Unloaded)
		require.Contains(w, w.exits(1, "status").stdout, "Codex loads shop/AGENTS.override.md in its place")
	})
}

func TestM9FoldersThatAppearLaterAreWatched(t *testing.T) {
	w := newWorld(t)
	daemon := w.start("--no-mount")
	w.write(w.home(".claude/CLAUDE.md"), instructions)
	daemon.awaitVersion("claude/CLAUDE.md", instructions)

	project := w.dir + "/my.new_project"
	w.write(project+"/main.go", "")
	name, memory := w.claudeMemory(project)
	w.write(memory+"/a.md", "first")
	daemon.awaitVersion(name+"/a.md", "first")
	w.write(memory+"/a.md", "second")
	daemon.awaitVersion(name+"/a.md", "second")
	require.Empty(t, w.agentStatus(0).Unloaded)

	w.rename(project, w.dir+"/renamed")
	stranded := []unloaded{{Name: name, Host: "claude", Reason: "stranded", FromLine: 1}}
	require.Equal(t, stranded, w.agentStatus(0).Unloaded)
	daemon.stop()
	require.Equal(t, stranded, w.agentStatus(0).Unloaded)
	require.Regexp(t, `claude/projects/\S*my.new.project/memory: stranded`, w.ok("status"))
}

func TestM10ASettingThatSwitchesSomethingOffIsNamed(t *testing.T) {
	discovering(t, func(w *world, begin func()) {
		user, local := w.home(".claude/settings.json"), w.path(".claude/settings.local.json")
		w.write("CLAUDE.md", instructions)
		w.write(user, "{}")
		begin()
		require.Empty(w, w.agentStatus(0).SwitchedOff)

		const token = "sk-not-a-real-token"
		w.write(user, "\ufeff{\r\n\"autoMemoryEnabled\": false,\r\n\"env\": {\"KEY\": \""+token+"\"}}\r\n\r\n")
		w.write(local, `{"disableAllHooks": true, "claudeMdExcludes": ["**/CLAUDE.md"]}`)
		w.env = append(w.env, "CLAUDE_CODE_DISABLE_CLAUDE_MDS=1")
		s := w.agentStatus(0)
		require.Equal(w, []switchedOff{
			{"claude", "autoMemoryEnabled", "memory", user}, {"claude", "disableAllHooks", "hooks", local},
			{"claude", "CLAUDE_CODE_DISABLE_CLAUDE_MDS", "instructions", ""},
		}, s.SwitchedOff)
		require.Equal(w, []unloaded{{Name: "shop/CLAUDE.md", Host: "claude", Reason: "excluded", By: "claudeMdExcludes", FromLine: 1}}, s.Unloaded)
		for _, words := range []string{w.ok("status"), w.ok("doctor")} {
			require.Equal(w, 1, strings.Count(words, "autoMemoryEnabled in "+user+" switches Claude Code's memory off"))
			require.Contains(w, words, "disableAllHooks in "+local+" switches Claude Code's hooks off")
			require.Contains(w, words, "CLAUDE_CODE_DISABLE_CLAUDE_MDS in this shell's environment")
			require.NotContains(w, words, token)
		}
		w.ok("sync")
		require.Equal(w, []string{"shop/CLAUDE.md"}, w.recordedNames())
	})
}

func TestDiscoveryLeavesAloneWhatTheOwnerSaysTo(t *testing.T) {
	w := newWorld(t)
	w.write(w.home(".claude/CLAUDE.md"), instructions)
	w.write(w.home(".codex/AGENTS.md"), instructions)
	w.write("CLAUDE.md", instructions)
	w.write(w.config, "discover = false\n")
	require.Empty(t, w.agentStatus(3).rootsIn(w.dir+"/home/.claude"))
	w.inProject("", 2, "run", "--no-mount")
	w.remove(w.config)

	w.record()
	require.Equal(t, map[string]string{"shop": "shop"}, w.agentStatus(0).rootsIn(w.dir), "a DIR is all that its run adds")
	w.inProject("", 0, "run", "--once")
	w.ok("forget", "codex")
	w.inProject("", 0, "run", "--once")
	require.Equal(t, map[string]string{"shop": "shop", "claude": "home/.claude"}, w.agentStatus(0).rootsIn(w.dir))
}

func TestProjectsOfOneNameAndTheirPatterns(t *testing.T) {
	w := newWorld(t)
	other := w.dir + "/work/shop"
	for _, project := range []string{w.root, other} {
		for _, rel := range []string{"CLAUDE.md", "policy/a.txt", "drafts/CLAUDE.md"} {
			w.write(project+"/"+rel, instructions)
		}
	}
	w.ok("run", "--once", "--project", w.root, "--project", other, "--pin", "policy", "--exclude", "drafts")
	require.Equal(t, []string{"shop/CLAUDE.md", "shop/policy/a.txt", "work-shop/CLAUDE.md", "work-shop/policy/a.txt"}, w.recordedNames())
	require.Equal(t, 4, w.status(0).Pins.Count)
	require.Contains(t, w.exits(2, "run", "--once", "--project", w.path("CLAUDE.md")).stderr, "not a directory")
}

func TestARunTellsOfANewHome(t *testing.T) {
	w := newWorld(t)
	daemon := w.spawn(w.program(sidecar, "run", "--no-mount"))
	daemon.awaitText(daemon.stderr, "Watching ")
	w.write(w.home(".codex/AGENTS.md"), instructions)
	w.ok("sync")
	daemon.awaitText(daemon.stdout, w.home(".codex"))
	require.Regexp(t, `watching +codex`, daemon.stdout.String())
}
