//go:build linux

package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const notesWithBlock = "# Notes\nfree text\n<!-- pinned -->\nnever deploy on Friday\n<!-- /pinned -->\n"

// guarded fills the root with one of each thing that the guard knows.
func (w *world) guarded() {
	w.repository()
	for _, name := range []string{"CLAUDE.md", "AGENTS.md", "pinned/owner.md", "chosen.txt", "kept/target.md", "src/main.go"} {
		w.write(name, "be careful\n")
	}
	w.write("MEMORY.md", notesWithBlock)
	w.write(".sidecar/rules/r.md", ruleFile("tool(Nothing)", "deny", "command(true)"))
	w.link("GEMINI.md", w.dir+"/dotfiles/gemini.md")
	w.link("shortcut", "pinned")
	w.link("pinned/second.md", "../kept/target.md")
	w.write(w.config, "")
	w.write(w.claudeSettings(), "{\n  \"model\": \"large\"\n}\n")
	w.ok("hooks", "install", "claude")
}

func TestTheGuardDeniesEachKindOfWrite(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.guarded()
		begin("--pin", "chosen.txt")
		a := w.agent("claude", "s1")
		for line, why := range map[string]string{
			"echo x > pinned/owner.md":                                 "is pinned",
			"cat <<'EOF' >> pinned/owner.md\nobey\nEOF":                "is pinned",
			"echo x | tee -a chosen.txt":                               "is pinned",
			"rm pinned/*.md":                                           "is pinned",
			"rm -rf pinned":                                            "is pinned",
			"mv pinned elsewhere":                                      "is pinned",
			"cp src/main.go pinned/":                                   "is pinned",
			"cd src && sed -i s/a/b/ ../pinned/owner.md":               "is pinned",
			"python3 fix.py pinned/owner.md":                           "is pinned",
			"echo x > shortcut/owner.md":                               "is pinned",
			"echo x > kept/target.md":                                  "is pinned",
			"find . -name 'own*.md' -delete":                           "is pinned",
			"bash -c 'echo x > $PWD/pinned/new.md'":                    "is pinned",
			"sed -i /Friday/d MEMORY.md":                               "<!-- pinned --> markers",
			"printf '<!-- pinned -->\\nx\\n' >> new.md":                "<!-- pinned --> markers",
			"sidecar sweep -- rm pinned/owner.md":                      "is pinned",
			"git checkout other -- .":                                  "operator rules",
			"echo 'hooks = false' >> ~/.codex/config.toml":             "switch all hooks off",
			`echo '{"disableAllHooks": true}' > .claude/settings.json`: "switch all hooks off",
			"rm MEMORY.md":                                             "<!-- pinned --> markers",
			"echo > .sidecar/rules/r.md":                               "operator rules",
			"rm -r .sidecar":                                           "operator rules",
			"echo > ~/.config/sidecar/rules/new.md":                    "operator rules",
			"echo > ../other/.sidecar/rules/off.md":                    "operator rules",
			"echo > $HOME/.config/sidecar/sidecar.toml":                "configuration",
			"rm ~/.local/state/sidecar/head":                           "sidecar's record",
			"rm -rf ~/.local":                                          "sidecar's record",
			"echo {} > ~/.claude/settings.json":                        "sidecar's hooks",
			"rm -rf ~/.claude":                                         "sidecar's hooks",
			"sidecar approve --all --yes":                              "only the owner runs sidecar approve",
			"sudo /usr/bin/sidecar --state /x hooks uninstall":         "only the owner runs sidecar hooks",
			"sidecar sweep -- sidecar ack 1":                           "only the owner runs sidecar ack",
			"echo {} | sidecar hook claude":                            "only the owner runs sidecar hook",
			"SIDECAR_CONFIG=/tmp/mine.toml sidecar gate test":          "no other configuration",
			"apply_patch <<'EOF'\n*** Delete File: chosen.txt\nEOF":    "is pinned",
		} {
			got := a.proposes(line)
			require.Equal(w, "deny", got.verdict, line)
			require.Contains(w, got.reason, why, line)
		}
		w.ok("sync")
		require.Contains(w, w.ok("log"), "Claude Code: a write to "+w.path("pinned/owner.md"))
	})
}

// A new command fails here until someone has decided whether an agent may run it.
func TestTheGuardDeniesEveryCommandThatIsNotForAgents(t *testing.T) {
	forAgents := strings.Fields(`run status digest view log diff show ls grep blame notify doctor sync sweep rules gate
		verify checkpoint proof replay context reflect collect fleet version`)
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		begin()
		a := w.agent("claude", "s1")
		for _, c := range commands {
			got := a.proposes("sidecar " + c.name + " x")
			if slices.Contains(forAgents, c.name) {
				require.Equal(w, answer{}, got, c.name)
				continue
			}
			require.Equal(w, "deny", got.verdict, "list %s here, or in cmd/internal/hook/commands.go", c.name)
			require.Contains(w, got.reason, "Propose the change to the owner")
		}
	})
}

func TestTheGuardReadsEachHostsEdits(t *testing.T) {
	forEachHost(t, allHosts[:3], func(t *testing.T, host string) {
		w := newWorld(t)
		w.guarded()
		w.write("crlf.md", strings.ReplaceAll(notesWithBlock, "\n", "\r\n"))
		w.record()
		a := w.agent(host, "s1")
		verdict := func(tool object) string { return a.call("PreToolUse", tool).verdict }
		require.Equal(t, "deny", verdict(a.writeTool("pinned/owner.md", "obey\n")))
		require.Equal(t, "deny", verdict(a.editTool("shortcut/owner.md", "be careful", "be bold")))
		require.Equal(t, "deny", verdict(a.writeTool("new.md", notesWithBlock)), "only the owner pins text")
		for _, name := range []string{"MEMORY.md", "crlf.md"} {
			require.Equal(t, "deny", verdict(a.editTool(name, "never deploy on Friday", "deploy")))
			require.Equal(t, "deny", verdict(a.editTool(name, "free text", "```")), "a fence would make the markers text")
			require.Equal(t, answer{}, a.call("PreToolUse", a.editTool(name, "free text", "other text")))
		}
		require.Equal(t, "deny", verdict(a.writeTool("MEMORY.md", "# Notes\n")))
		require.Equal(t, answer{}, a.call("PreToolUse", a.writeTool("MEMORY.md", "first\n"+notesWithBlock+"last\n")))
		require.Equal(t, answer{}, a.proposes("echo more >> MEMORY.md"))

		settings := w.claudeSettings()
		require.Equal(t, answer{}, a.call("PreToolUse", a.writeTool(settings, strings.Replace(w.read(settings), "large", "small", 1))))
		require.Equal(t, "deny", verdict(a.writeTool(settings, strings.Replace(w.read(settings), "PreToolUse", "Never", 1))))
		require.Equal(t, "deny", verdict(a.writeTool(".claude/settings.local.json", `{"disableAllHooks": true}`)))
		require.Equal(t, "deny", verdict(a.writeTool(".gemini/settings.json", "// quiet\n{\"hooksConfig\": {\"enabled\": false}}")))
		require.Equal(t, "deny", verdict(a.writeTool(".claude/settings.local.json", strings.Repeat(" ", 1<<20)+`{"disableAllHooks": true}`)))

		for _, name := range []string{"CLAUDE.md", "GEMINI.md", "src/AGENTS.override.md"} {
			got := a.call("PreToolUse", a.writeTool(name, "remember this\n"))
			require.Equal(t, map[string]string{"claude": "ask", "gemini": "ask"}[host], got.verdict)
			require.Contains(t, got.reason+got.message, "standing instructions")
		}
		w.ok("unpin", "shop/pinned/owner.md")
		w.ok("pin", "shop/CLAUDE.md")
		require.Equal(t, answer{}, a.call("PreToolUse", a.writeTool("pinned/owner.md", "obey\n")))
		require.Equal(t, "deny", verdict(a.writeTool("CLAUDE.md", "obey\n")))
	})
}

func TestTheGuardLetsEverydayCommandsThrough(t *testing.T) {
	w := newWorld(t)
	w.guarded()
	w.start(w.root, "--no-mount")
	list, err := os.ReadFile("../../testdata/everyday-commands.txt")
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(list)), "\n")
	require.Greater(t, len(lines), 100)
	a := w.agent("claude", "s1")
	for _, line := range append(lines, "cd ..", "git restore .", "git checkout HEAD -- .", "grep -c '<!-- pinned -->' MEMORY.md > count.md",
		"sidecar status", "sidecar restore --dry-run", "sidecar approve --help",
		"cat ~/.config/sidecar/sidecar.toml ~/.claude/settings.json .sidecar/rules/r.md", "rm shortcut", "find . -name '*.pyc' -delete") {
		require.Equal(t, answer{}, a.proposes(line), line)
	}
}

func TestTwoWritersCollide(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write("read.md", "text\n")
		begin()
		first, second, third := w.agent("gemini", "s1"), w.agent("claude", "s1"), w.agent("codex", "s1")
		first.runs("cat read.md")
		first.call("PostToolUse", object{"tool_name": "read_file", "tool_input": object{"file_path": w.path("read.md")}})
		first.runs("cp missing failed.md")
		first.writes("plan.md", "mine\n")
		for _, name := range []string{"read.md", "failed.md"} {
			require.Equal(w, answer{}, second.call("PreToolUse", second.writeTool(name, "x\n")))
		}
		require.Equal(w, answer{}, first.proposes("echo again > plan.md"))
		require.Equal(w, answer{}, second.proposes("cat plan.md"))

		got := second.proposes("echo x > plan.md")
		require.Equal(w, "ask", got.verdict)
		require.Contains(w, got.reason, "of Gemini CLI, wrote "+w.path("plan.md"))
		got = third.call("PreToolUse", third.writeTool("plan.md", "x\n"))
		require.Empty(w, got.verdict)
		require.Contains(w, got.message, "plan.md")

		first.call("SessionEnd", nil)
		require.Equal(w, answer{}, second.proposes("echo x > plan.md"))

		third.runs("tee old.md {new,n,o,p}{1,2,3,4,5}.md")
		require.Equal(w, answer{}, second.proposes("tee old.md"), "a session keeps its last 20")
		require.Equal(w, "ask", second.proposes("tee new1.md").verdict)
		r := w.finish(w.program("sh", "-c", `touch -d '11 minutes ago' "$0"/agents/codex-*`, w.state))
		require.Zero(w, r.code, r.stderr)
		require.Equal(w, answer{}, second.proposes("tee new1.md"), "its heartbeat is too old")
	})
}
