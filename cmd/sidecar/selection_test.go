//go:build linux

package main

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// writeWorkings fills two homes with files that are no memory, and returns their paths.
func (w *world) writeWorkings() (paths []string) {
	for _, rel := range strings.Fields(`.claude/ide/123.lock .claude/settings.json.bak .claude/plugins/cache/x/.mcp.json .claude/unheard-of.json
		.codex/config.toml.bak .codex/archived_sessions/r.jsonl .codex/shell_snapshots/a.sh .codex/log/codex-tui.log .codex/cache/token`) {
		w.write(w.home(rel), secret)
		paths = append(paths, w.home(rel))
	}
	return paths
}

func TestAForgottenHomeComesBackWithItsAllowlist(t *testing.T) {
	w := newWorld(t)
	w.write(w.home(".claude/CLAUDE.md"), instructions)
	w.write(w.home(".claude/plugins/x/README.md"), instructions)
	opened := w.watchOpens(w.writeWorkings()...)
	w.ok("run", "--once")
	w.ok("forget", "claude")
	require.Contains(t, w.doctor(0, "hosts claude", "warning").Remedy, "sidecar run "+w.home(".claude"))
	for range 2 {
		w.ok("run", "--once", w.home(".claude"))
	}
	w.doctor(0, "hosts claude", "ok")
	require.Equal(t, []string{"claude/CLAUDE.md"}, w.recordedNames())
	require.Empty(t, opened())
}

func TestAHomeInAWholeRootIsKeptToItsMarkdown(t *testing.T) {
	for name, dirs := range map[string][]string{"named": {".claude", ".codex"}, "below": {""}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write(w.home(".claude/CLAUDE.md"), "@style.txt")
			for _, rel := range []string{".claude/style.txt", ".claude/commands/ship.md", ".claude/hooks/lint.sh", ".codex/AGENTS.md"} {
				w.write(w.home(rel), instructions)
			}
			opened := w.watchOpens(w.writeWorkings()...)
			args := []string{"run", "--once", "--pin", "**/hooks"}
			for _, dir := range dirs {
				args = append(args, w.home(dir))
			}
			w.ok(args...)
			var bases []string
			for _, name := range w.recordedNames() {
				bases = append(bases, path.Base(name))
			}
			require.Equal(t, []string{"CLAUDE.md", "ship.md", "lint.sh", "style.txt", "AGENTS.md"}, bases)
			require.Empty(t, opened())
			w.status(0)
		})
	}
}

func TestInstructionsThatAppearAboveAProjectWaitForApproval(t *testing.T) {
	t.Parallel()
	for name, appear := range map[string]func(w *world, write func()){
		"running": func(w *world, write func()) {
			cmd := w.program(sidecar, "run", "--no-mount")
			cmd.Dir = w.root
			daemon := w.spawn(cmd)
			daemon.awaitText(daemon.stderr, "Watching ")
			write()
			w.ok("sync")
		},
		"run again": func(w *world, write func()) {
			w.inProject("", 0, "run", "--once")
			write()
			w.inProject("", 0, "run", "--once")
		},
		"sync": func(w *world, write func()) { w.inProject("", 0, "run", "--once"); write(); w.ok("sync") },
		"as a project": func(w *world, write func()) {
			w.inProject("", 0, "run", "--once")
			write()
			w.inProject("..", 0, "run", "--once")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.root = w.home("w/p")
			w.write("CLAUDE.md", instructions)
			appear(w, func() {
				w.write(w.home("w/CLAUDE.md"), tampered)
				w.write(w.home("CLAUDE.local.md"), tampered)
			})
			require.Equal(t, []string{"added home/CLAUDE.local.md", "added w/CLAUDE.md"}, w.differing())
		})
	}
}

func TestRulesAreFoundInPackagesAndUnderAnyFolderName(t *testing.T) {
	w := newWorld(t)
	pins := strings.Fields(`.claude/rules/build/ci.md .claude/rules/vendor/a.md .cursor/rules/dist/a.mdc .clinerules/target/a.md
		pkg/.claude/rules/n.md pkg/.claude/rules/build/n.md pkg/.cursor/rules/n.mdc pkg/.cursorrules pkg/.clinerules/a.md pkg/.windsurfrules`)
	notes := strings.Fields("pkg/memory-bank/progress.md .claude/agent-memory/build/MEMORY.md")
	others := strings.Fields("build/.claude/rules/a.md pkg/dist/CLAUDE.md pkg/.claude/worktrees/x/CLAUDE.md pkg/.claude/rules/token.json")
	for _, rel := range slices.Concat(pins, notes, others) {
		w.write(rel, instructions)
	}
	w.link("pkg/lib", w.dir)
	w.ok("run", "--once", "--project", w.root)
	require.ElementsMatch(t, slices.Concat(pins, notes), strings.Fields(strings.ReplaceAll(strings.Join(w.recordedNames(), " "), "shop/", "")))
	require.Equal(t, len(pins), w.status(0).Pins.Count)

	w.link("web/.claude", w.dir+"/elsewhere")
	require.Equal(t, []string{"added shop/web/.claude"}, w.differing())
}

func TestAnImportOfMCPSettingsIsRefused(t *testing.T) {
	w := newWorld(t)
	settings := []string{".mcp.json", ".cursor/mcp.json", ".claude/settings.json.bak"}
	for _, rel := range settings {
		w.write(rel, secret)
	}
	w.write("CLAUDE.md", "@"+strings.Join(settings, " @"))
	opened := w.watchOpens(settings[2]) // the others are read for their servers' names
	w.ok("run", "--once", "--project", w.root)
	require.Equal(t, slices.Repeat([]obstacle{{"shop/CLAUDE.md", secretImport}}, len(settings)), w.status(0).Refused)
	require.Empty(t, opened())
	require.Equal(t, "shop/CLAUDE.md\n", w.ok("ls"))
	require.NotContains(t, w.ok("log", "--json"), digest(secret))
}

func TestALinkedFolderKeepsTheAllowlistOfItsLink(t *testing.T) {
	t.Parallel()
	for name, as := range map[string][]string{"project": {"--project"}, "whole": nil} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			shared := w.dir + "/shared/"
			tokens := []string{shared + ".claude/token.json", shared + ".claude/rules/token.json", shared + "rules/token.json", shared + "more/token.json"}
			for _, token := range tokens {
				w.write(token, secret)
			}
			for _, rel := range []string{".claude/rules/build/a.md", ".claude/style.txt", ".claude/hooks/lint.sh", "rules/a.mdc", "more/b.mdc"} {
				w.write(shared+rel, instructions)
			}
			w.write("CLAUDE.md", "@.claude/style.txt")
			w.link(".claude", "../shared/.claude")
			w.link(".cursor/rules", "../../shared/rules")
			w.link(shared+"rules/more", "../more")
			opened := w.watchOpens(tokens...)
			run := slices.Concat([]string{"run", "--once"}, as, []string{w.root})
			w.ok(run...)
			w.ok("approve", "--link", "--yes", "shop/.claude", "shop/.cursor/rules")
			w.ok("approve", "--link", "--yes", "rules/more")
			w.ok("approve", "--all", "--yes")
			require.Empty(t, w.status(0).Refused)
			require.Empty(t, opened())

			for _, rel := range []string{".claude/rules/build/a.md", ".claude/style.txt", "rules/a.mdc", "more/b.mdc"} {
				w.write(shared+rel, tampered)
			}
			require.Equal(t, []string{"changed .claude/rules/build/a.md", "changed .claude/style.txt", "changed more/b.mdc", "changed rules/a.mdc"}, w.differing())
			w.ok(append(run, "--pin", ".claude/hooks")...)
			require.Contains(t, w.differing(), "added .claude/hooks/lint.sh")
		})
	}
}

func TestAProjectThatIsARoom(t *testing.T) {
	discovering(t, func(w *world, begin func()) {
		w.write(".git/HEAD", "")
		w.write("CLAUDE.md", instructions)
		w.write("docs/guide.md", "in no section")
		w.writeRoom(asItIs)
		begin()
		require.Equal(w, roomSummary, w.ok("context"))

		w.write("target/ROOM.md", "# Customers\n")
		w.remove("strong")
		w.ok("sync")
		require.Contains(w, w.ok("context"), "Identity: Customers")
		require.Contains(w, changes(w.receipts()), "deleted shop/strong/MINTO.md")
		require.NotContains(w, w.recordedNames(), "shop/docs/guide.md")
	})
}
