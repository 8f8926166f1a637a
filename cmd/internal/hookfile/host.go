// Package hookfile puts sidecar's hooks into an agent's settings, and takes them out.
//
// The settings are the user's, so they are never encoded afresh: text is spliced
// in, and the same text is cut out. No copy is kept, since they may hold tokens.
// Removal also takes the lists, objects and file that it leaves empty, but for
// those that were there before, which installation marks in place (see mark).
package hookfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Hosts names the agents whose hooks can be installed.
var Hosts = []string{"claude", "codex", "gemini"}

// dialect is how one host's settings differ from another's.
type dialect struct {
	variable string // moves its home
	moved    string // the file, below the variable's value
	usual    string // the file, below HOME
	comments bool
	events   []event
}

type event struct {
	name    string
	timeout int  // in the host's unit
	tools   bool // it takes a matcher of tools
}

func dialectOf(name string) dialect {
	// Codex warns at every start of a SessionEnd timeout above 3 seconds.
	inSeconds := []event{
		{"SessionStart", 5, false}, {"PreToolUse", 5, true}, {"PostToolUse", 5, true},
		{"Stop", 5, false}, {"SubagentStop", 5, false}, {"PreCompact", 5, false}, {"SessionEnd", 3, false},
	}
	switch name {
	case "claude":
		return dialect{variable: "CLAUDE_CONFIG_DIR", moved: "settings.json", usual: ".claude/settings.json", events: inSeconds}
	case "codex":
		return dialect{variable: "CODEX_HOME", moved: "hooks.json", usual: ".codex/hooks.json", events: inSeconds}
	case "gemini":
		return dialect{variable: "GEMINI_CLI_HOME", moved: ".gemini/settings.json", usual: ".gemini/settings.json", comments: true, events: []event{
			{"SessionStart", 5000, false}, {"BeforeTool", 5000, true}, {"AfterTool", 5000, true},
			{"AfterAgent", 5000, false}, {"PreCompress", 5000, false}, {"SessionEnd", 3000, false},
		}}
	}
	return dialect{}
}

// Path returns the absolute path of the user's file in which a host keeps its hooks.
func Path(name string) (string, error) {
	switch d := dialectOf(name); {
	case name == "cursor":
		return "", errors.New("Cursor runs Claude Code's hooks: use claude") //nolint:staticcheck // a proper name
	case d.events == nil:
		return "", fmt.Errorf("unknown host %q: use %s", name, strings.Join(Hosts, ", "))
	case os.Getenv(d.variable) != "":
		return filepath.Abs(filepath.Join(os.Getenv(d.variable), d.moved))
	case os.Getenv("HOME") != "":
		return filepath.Abs(filepath.Join(os.Getenv("HOME"), d.usual))
	default:
		return "", fmt.Errorf("HOME is not set; set it, or %s", d.variable)
	}
}
