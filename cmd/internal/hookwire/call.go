// Package hookwire translates between each agent's hook protocol and one
// neutral [Call] and [Reply]. It does no I/O.
//
// A Call holds only what a decision needs. Prompts, transcripts, tool output
// and the user's address are never copied into it.
package hookwire

// The hosts. Cursor has no hook of its own: it runs Claude Code's.
const (
	Claude = "claude"
	Codex  = "codex"
	Gemini = "gemini"
	Cursor = "cursor"
)

// Event is the moment at which a host calls.
type Event int

// The events.
const (
	Other Event = iota
	Start
	BeforeTool
	AfterTool
	Stop
	SubagentStop
	Compact
	End
)

// Outcome is how a tool or a subagent ended. Only Succeeded proves anything.
type Outcome int

// The outcomes.
const (
	Unknown Outcome = iota // the host does not say, or it is still running
	Succeeded
	Failed
)

// Call is one call of the hook.
type Call struct {
	Host       string
	Event      Event
	Session    string
	SessionDir string // where the agent works
	Dir        string // where this call runs: SessionDir, unless a shell tool was sent elsewhere

	Tool    string // in the host's own words
	ToolUse string // the same before and after; Gemini has none
	Command string // a shell tool's line
	Edits   []Edit
	Patch   string // the text of Codex's apply_patch

	Outcome    Outcome // at AfterTool and SubagentStop
	Subagent   string  // the declared type, at SubagentStop
	StopActive bool    // this stop must not be refused: the last one was, or the user cut the turn short
}

// Edit is a change to one file. With neither Whole nor Replacements, the change is unknown.
type Edit struct {
	Path         string // absolute, if the call has a Dir
	Whole        *string
	Replacements []Replacement // in order
}

// Replacement swaps text. Hosts match loosely, so an Old that is not in the file may still change it.
type Replacement struct {
	Old, New string
	All      bool
}

// CanAsk reports whether the host can put a question to its user.
func (c Call) CanAsk() bool { return c.Host == Claude }

// ContextLimit returns how many bytes of a reply's Context reach the model.
// Claude Code and Codex cut at about 10,000; the others state no limit.
func (Call) ContextLimit() int { return 9000 }
