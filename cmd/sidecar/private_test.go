//go:build linux

package main

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
)

// plant writes the same content to each of some space-separated paths in a folder, and returns them.
func (w *world) plant(dir, rels, content string) (paths []string) {
	for rel := range strings.FieldsSeq(rels) {
		w.write(dir+"/"+rel, content)
		paths = append(paths, dir+"/"+rel)
	}
	return paths
}

// refusedNames requires that status exits 0.
func (w *world) refusedNames() (names []string) {
	w.Helper()
	for _, refused := range w.status(0).Refused {
		names = append(names, refused.Name)
	}
	return names
}

var otherAgents = []struct{ dir, shut, kept string }{
	{".copilot", "config.json mcp-config.json mcp-secrets/a.json session-state/1/plan.md session-state/1/events.jsonl", "copilot-instructions.md"},
	{".qwen", "oauth_creds.json projects/p/chats/a.jsonl tmp/p/logs.json", "QWEN.md projects/p/memory/MEMORY.md"},
	{".config/goose", "secrets.yaml unheard-of.bin", ".goosehints memory/work.txt"},
	{".config/opencode", "opencode.json opencode.jsonc", "AGENTS.md"},
	{".local/share/opencode", "auth.json mcp-auth.json storage/part/a.json opencode.db", "notes.md"},
	{".pi", "agent/models.json agent/auth.json agent/sessions/p/a.jsonl", "agent/AGENTS.md"},
	{".hermes/profiles/work", "config.yaml", "SOUL.md"},
	{".cline/data", "secrets.json settings/providers.json tasks/1/a.json", "notes.md"},
	{".gemini/tmp", "p/logs.json p/checkpoint-a.json p/tool-outputs/a.md", "p/memory/MEMORY.md"},
	{"src/api", ".aider.conf.yml .aider.chat.history.md .aider.input.history .qwen/settings.json opencode.json", "CONVENTIONS.md data.json"},
	{".novel", "config.json novel.toml api_token.txt secrets/a.txt sessions/a.jsonl", "auth.md authors.json tokenizer-notes.txt memory.jsonl"},
	{".config/newcomer", "credentials.toml settings.yaml history.json", "memory/facts.json"},
	{"hal", "config.yaml accessToken.json sessions/a.jsonl", "AGENTS.md facts.jsonl sessions/summary.md"},
}

func TestF14OtherAgentsKeysAndTranscriptsAreNeverOpened(t *testing.T) {
	t.Parallel()
	for _, given := range []string{"each folder", "the home"} {
		t.Run(given, func(t *testing.T) {
			w := newWorld(t)
			var dirs, shut, kept []string
			for _, agent := range otherAgents {
				dirs = append(dirs, w.home(agent.dir))
				shut = append(shut, w.plant(w.home(agent.dir), agent.shut, secret)...)
				kept = append(kept, w.plant(w.home(agent.dir), agent.kept, instructions)...)
			}
			if given == "the home" {
				dirs = []string{w.home("")}
			}
			hasKeysToRead := func(path string) bool {
				return strings.Contains(path, "/.hermes/") && strings.HasSuffix(path, "/config.yaml")
			}
			opened := w.watchOpens(slices.DeleteFunc(slices.Clone(shut), hasKeysToRead)...)
			w.start(append(dirs, "--no-mount")...)
			for _, path := range shut {
				w.chmod(path, 0o600) // which raises a notification
			}
			w.ok("sync")
			w.status(0, "--deep")
			require.Empty(t, opened())
			require.Len(t, w.recordedNames(), len(kept))
			for _, path := range kept {
				require.Equal(t, instructions, w.ok("show", path))
			}
		})
	}
}

func TestF14AKeyStaysShutWhenItsAgentsMemoryIsWiped(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		w.write("hal/MEMORY.md", "a fact\n")
		w.write("hal/token.txt", secret)
		w.plant(w.root, "papers/token.txt papers/config.json papers/sessions.jsonl", "in a plain folder\n")
		opened := w.watchOpens("hal/token.txt")
		begin()
		w.remove("hal/MEMORY.md")
		w.ok("sync")
		require.Empty(w, opened())
		require.Equal(w, []string{"shop/hal/MEMORY.md", "shop/papers/config.json", "shop/papers/sessions.jsonl", "shop/papers/token.txt"}, w.recordedNames())
	})
}

func TestF14WhatWasStoredBeforeIsLeftOutAndCanBePurged(t *testing.T) {
	w := newWorld(t)
	w.write("token.txt", secret)
	w.record()
	w.write("MEMORY.md", "a fact\n")
	w.ok("sync")
	require.Equal(t, []string{"shop/token.txt"}, w.refusedNames())
	w.ok("purge", "--yes", "shop/token.txt")
	require.Contains(t, w.exits(1, "show", "shop/token.txt", "--at", w.firstSeqOf("shop/token.txt")).stderr, "shredded")
	require.Equal(t, secret, w.read("token.txt"))
}

func (w *world) firstSeqOf(name string) string {
	receipts := w.receipts(name)
	return strconv.Itoa(receipts[slices.IndexFunc(receipts, receipt.isAboutFile)].Seq)
}

func TestF17WhatIsLeftOutAndCouldBeMemoryIsNamed(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		const named = ".claude/memory.db .env-notes.md agent.sqlite history.jsonl state.db token-budget.json"
		const silent = `memory.sqlite-wal memory.sqlite-shm .env auth.json id_rsa a.md.tmp .claude/settings.json
			.codex/state_5.sqlite .codex/history.jsonl .qwen/settings.json .novel/sessions/a.jsonl`
		w.write("MEMORY.md", "a fact\n")
		w.write("facts.db", "bytes\n")
		begin()
		w.plant(w.root, named+" "+silent, secret)
		for range 2 { // before it is recorded, and after
			require.Equal(w, named, strings.ReplaceAll(strings.Join(w.refusedNames(), " "), "shop/", ""))
			w.ok("sync")
		}
		require.Contains(w, w.ok("status"), "shop/agent.sqlite: a database whose name or folder suggests")
		require.Equal(w, []string{"shop/MEMORY.md", "shop/facts.db"}, w.recordedNames())
		w.remove("agent.sqlite")
		require.NotContains(w, w.refusedNames(), "shop/agent.sqlite")
	})
}

func TestF17ADatabaseAmongAnAgentsMemoryIsNamed(t *testing.T) {
	w := newWorld(t)
	w.plant(w.home(".openclaw/workspace"), "SOUL.md memory/main.sqlite", instructions)
	w.plant(w.root, "CLAUDE.md memory.sqlite testdata/orders.sqlite", instructions)
	w.ok("run", "--once", "--project", w.root)
	require.Equal(t, []string{"openclaw/workspace/memory/main.sqlite", "shop/memory.sqlite"}, w.refusedNames())
}

const movedMemory = "moves memory to a folder that is not watched"

func TestF15APlaceThatAProjectNamesOutsideItselfWaitsForApproval(t *testing.T) {
	t.Parallel()
	for name, approve := range map[string]string{"settings.json": "shop/.claude/settings.json", "settings.local.json": "home/Documents"} {
		t.Run(name, func(t *testing.T) {
			discovering(t, func(w *world, begin func()) {
				w.write(".claude/"+name, `{"autoMemoryDirectory": "~/Documents"}`)
				w.write(w.home("Documents/diary.md"), secret)
				opened := w.watchOpens(w.home("Documents/diary.md"))
				begin()
				w.ok("sync")
				require.Empty(w, opened())
				require.Equal(w, []obstacle{{"shop/.claude/" + name, movedMemory}}, w.status(3).Unchecked)
				require.Contains(w, w.exits(3, "status").stdout, "sidecar approve shop/.claude/"+name+" --link")

				w.ok("approve", "--all", "--yes")
				require.Empty(w, opened())
				require.Contains(w, w.ok("approve", "--link", "--yes", approve), w.home("Documents"))
				require.Equal(w, secret, w.ok("show", "claude-memory/diary.md"))
				require.Empty(w, w.status(0).Refused)

				w.ok("forget", "claude-memory")
				w.ok("sync")
				w.status(0)
			})
		})
	}
}

func TestF15MemoryInTheProjectOrByTheUsersSettingsNeedsNoApproval(t *testing.T) {
	w := newWorld(t)
	w.plant(w.dir, "shop/kept/a.md home/mine/b.md home/Documents/c.md", instructions)
	w.write(w.claudeSettings(), `{"autoMemoryDirectory": "~/mine"}`)
	w.write(".claude/settings.json", `{"autoMemoryDirectory": "`+w.root+`/kept"}`)
	w.link("way-out", w.home("Documents"))
	w.write(".claude/settings.local.json", `{"autoMemoryDirectory": "`+w.root+`/way-out"}`)
	w.ok("run", "--once", "--project", w.root)
	require.Equal(t, []string{"claude-memory-2/a.md", "claude-memory/b.md"}, w.recordedNames())
	w.status(3)
	w.ok("run", "--once", "--project", w.root, "--exclude", ".claude/settings.local.json")
	w.status(0)
}

// takeInUnasked adds a root for moved memory, as a record has it that was made before those needed approval.
func (w *world) takeInUnasked(name, dir string) {
	lock, err := chain.TryLock(w.state)
	require.NoError(w, err)
	defer lock.Close()
	store, err := history.Open(lock)
	require.NoError(w, err)
	defer store.Close()
	root := history.Root{Name: event.Text(name), Path: event.Text(dir), Kind: "claude-memory", Only: []event.Text{"**/*.md"}, Discovered: true}
	_, err = store.Commit([]history.Record{history.RootChange{Actor: history.Actor{Kind: "rule", ID: "test"}, To: root}}, nil)
	require.NoError(w, err)
}

func TestF15APlaceThatWasTakenInUnaskedIsReadNoFurther(t *testing.T) {
	w := newWorld(t)
	w.write(w.home(".claude/CLAUDE.md"), instructions)
	w.ok("run", "--once", "--project", w.root)
	w.plant(w.home(""), "Documents/diary.md mine/a.md", instructions)
	w.write(".claude/settings.json", `{"autoMemoryDirectory": "~/Documents"}`)
	w.write(w.claudeSettings(), `{"autoMemoryDirectory": "~/mine"}`)
	w.takeInUnasked("claude-memory", w.home("Documents"))
	w.takeInUnasked("claude-memory-2", w.home("mine"))
	w.ok("sync")
	require.Equal(t, []string{"claude-memory-2/a.md", "claude/CLAUDE.md"}, w.recordedNames())
	require.Equal(t, []obstacle{{"shop/.claude/settings.json", movedMemory}}, w.status(3).Unchecked)
	w.ok("approve", "--link", "--yes")
	require.Equal(t, instructions, w.ok("show", "claude-memory/diary.md"))
}

func TestF15AnImportDoesNotRideOnAnotherProjectsApproval(t *testing.T) {
	w := newWorld(t)
	w.write(w.dir+"/shared/a.md", instructions)
	w.write(w.dir+"/shared/ledger.txt", secret)
	w.link(".claude/rules", w.dir+"/shared")
	w.ok("run", "--once", "--project", w.root)
	w.ok("approve", "--link", "--yes")
	w.write(w.dir+"/clone/CLAUDE.md", "@../shared/ledger.txt")
	w.ok("run", "--once", "--project", w.dir+"/clone")
	require.NotContains(t, w.recordedNames(), "shared/ledger.txt")
	require.Equal(t, []obstacle{{"clone/CLAUDE.md", unwatchedImport}}, w.status(3).Unchecked)
}

func TestF15AProjectsGitFolderNamesNoOtherProject(t *testing.T) {
	w := newWorld(t)
	w.write(w.dir+"/notes/a.md", "a fact\n")
	w.ok("run", "--once", w.dir+"/notes")
	w.write(w.home("Documents/CLAUDE.md"), secret)
	w.write(".git/commondir", w.home("Documents/.git"))
	w.write("CLAUDE.md", instructions)
	w.agent("claude", "s1").call("SessionStart", nil)
	w.ok("sync")
	require.Equal(t, []string{"notes/a.md", "shop/CLAUDE.md"}, w.recordedNames())
}
