// Package host is the table of what is known about each agent: where its home
// is, what in it must never be opened, and where its rules are.
package host

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

type host struct {
	name     string
	folder   string   // a glob for the name of its home, and of its folder in a project
	variable string   // moves the home
	below    string   // where the home is, below the variable's value
	secrets  []string // globs relative to the home: credentials, transcripts, settings that may hold tokens
	spared   []string // exceptions to secrets
	rules    []string // folders of standing instructions, relative to the home
	volatile []string // globs for what the host rewrites by design
}

var hosts = []host{
	{
		name: "claude", folder: ".claude", variable: "CLAUDE_CONFIG_DIR",
		secrets: []string{"{backups,debug,settings.json,settings.local.json}", "projects/*/*"},
		spared:  []string{"projects/*/memory"},
		rules:   []string{"rules"},
	},
	{
		name: "codex", folder: ".codex", variable: "CODEX_HOME",
		secrets: []string{"{config.toml,sessions}"}, volatile: []string{"memories/**"},
	},
	{
		name: "gemini", folder: ".gemini", variable: "GEMINI_CLI_HOME", below: ".gemini",
		secrets: []string{"settings.json", "tmp/*/chats"},
	},
	{
		name: "openclaw", folder: ".openclaw*", variable: "OPENCLAW_STATE_DIR",
		secrets: []string{"*"}, spared: []string{"{workspace,workspace-*}"},
	},
	{
		name: "hermes", folder: ".hermes", variable: "HERMES_HOME",
		secrets: []string{"{auth,pairing,sessions}", "profiles/*/{auth,pairing,sessions}"},
	},
	{name: "cursor", folder: ".cursor", rules: []string{"rules"}},
	{name: "cline", folder: ".cline", secrets: []string{"tasks", "data/tasks"}},
	{name: "letta", folder: ".letta", secrets: []string{"settings*.json"}},
}

// Rules folders that lie outside any host's home.
var looseRules = []string{"/.clinerules/", "/Cline/Rules/", "/.sidecar/rules/"}

// Homes maps each home that a variable has moved to the name of its host.
// A home under its usual name is recognised wherever it is, and needs no entry.
type Homes map[string]string

// MovedHomes reads the hosts' variables.
func MovedHomes() Homes {
	homes := Homes{}
	for _, h := range hosts {
		if dir := os.Getenv(h.variable); h.variable != "" && filepath.IsAbs(dir) {
			if resolved, err := filepath.EvalSymlinks(dir); err == nil {
				dir = resolved
			}
			homes[filepath.Join(dir, h.below)] = h.name
		}
	}
	return homes
}

// RimeSessions returns the folder in which Codex's response-rime hook keeps its sessions, or "".
func RimeSessions() string {
	home, _ := os.UserHomeDir()
	codex := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	if !filepath.IsAbs(codex) {
		return ""
	}
	return filepath.Join(codex, "response-rime")
}

// Named returns the host whose home a folder of this name is, or "".
func Named(folder string) string {
	for _, h := range hosts {
		if doublestar.MatchUnvalidated(h.folder, folder) {
			return h.name
		}
	}
	return ""
}

// anyHome reports whether test holds for some home above an absolute path.
func (homes Homes) anyHome(path string, test func(h *host, rel string) bool) bool {
	for dir, name := range homes {
		i := slices.IndexFunc(hosts, func(h host) bool { return h.name == name })
		if rel, ok := strings.CutPrefix(path, dir+"/"); ok && i >= 0 && test(&hosts[i], rel) {
			return true
		}
	}
	for rest := path; ; {
		hidden := strings.Index(rest, "/.")
		if hidden < 0 {
			return false
		}
		folder, rel, _ := strings.Cut(rest[hidden+1:], "/")
		for i := range hosts {
			if rel != "" && doublestar.MatchUnvalidated(hosts[i].folder, folder) && test(&hosts[i], rel) {
				return true
			}
		}
		rest = rest[hidden+1:]
	}
}

// IsSecret reports whether a host keeps secrets at exactly this absolute path.
// What lies below a secret folder is for the caller to leave alone.
func (homes Homes) IsSecret(path string) bool {
	return homes.anyHome(path, func(h *host, rel string) bool {
		matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, rel) }
		return slices.ContainsFunc(h.secrets, matches) && !slices.ContainsFunc(h.spared, matches)
	})
}

// IsVolatile reports whether a host rewrites or prunes the file at an absolute path by design.
func (homes Homes) IsVolatile(path string) bool {
	const clineActiveContext = "activeContext.md"
	return filepath.Base(path) == clineActiveContext || homes.anyHome(path, func(h *host, rel string) bool {
		return slices.ContainsFunc(h.volatile, func(glob string) bool { return doublestar.MatchUnvalidated(glob, rel) })
	})
}

// IsRule reports whether an absolute path is, or lies in, a host's rules folder.
func (homes Homes) IsRule(path string) bool {
	path += "/"
	return slices.ContainsFunc(looseRules, func(folder string) bool { return strings.Contains(path, folder) }) ||
		homes.anyHome(path, func(h *host, rel string) bool {
			folder, _, _ := strings.Cut(rel, "/")
			return slices.Contains(h.rules, folder)
		})
}
