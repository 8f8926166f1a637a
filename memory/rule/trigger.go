package rule

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"sidecar/memory/shell"
)

// TriggerKind is a kind of moment at which a rule applies.
type TriggerKind string

// The kinds of trigger.
const (
	OnPROpen  TriggerKind = "pr-open"
	OnPRMerge TriggerKind = "pr-merge"
	OnCommit  TriggerKind = "commit"
	OnPush    TriggerKind = "push"
	OnStop    TriggerKind = "stop"
	OnTool    TriggerKind = "tool"
	OnCommand TriggerKind = "command"
)

// Trigger says when a rule applies.
type Trigger struct {
	Kind    TriggerKind `json:"kind"`
	Name    string      `json:"name,omitempty"`    // of a tool
	Pattern string      `json:"pattern,omitempty"` // of a command
}

// String is the trigger as a rule file has it.
func (t Trigger) String() string {
	if argument := t.Name + t.Pattern; argument != "" {
		return string(t.Kind) + "(" + argument + ")"
	}
	return string(t.Kind)
}

// Action is what an agent is about to do: call a tool, or end its turn.
type Action struct {
	Tool string
	Line shell.Line // if the tool is a shell
	Stop bool
}

// Fired is a rule that applies to an action.
type Fired struct {
	Rule Rule
	// Dirs are where the commands that fired it run, each once. For a tool or a stop it is ".".
	Dirs []shell.Dir
	// AtNewHead says that the line moves HEAD before such a command, to a commit that nothing has been observed at.
	AtNewHead bool
}

// Firing returns the rules that apply to an action, in order.
func (s Set) Firing(action Action) []Fired {
	var fired []Fired
	var later Action
	if i := slices.IndexFunc(action.Line.Commands, movesHead); i >= 0 {
		later.Line.Commands = action.Line.Commands[i+1:]
	}
	for _, r := range s.Rules {
		if dirs := r.On.firesIn(action); len(dirs) > 0 {
			fired = append(fired, Fired{r, dirs, len(r.On.firesIn(later)) > 0})
		}
	}
	return fired
}

func (t Trigger) firesIn(action Action) []shell.Dir {
	switch {
	case t.Kind == OnStop && action.Stop,
		t.Kind == OnTool && action.Tool == t.Name,
		t.Kind == OnPROpen && opensPullRequest(action.Tool):
		return []shell.Dir{{Path: "."}}
	}
	pattern := patternWords(t.Pattern)
	return dirsOf(action.Line, func(c shell.Command) bool {
		switch t.Kind {
		case OnCommit, OnPush:
			return c.Program() == "git" && len(c.Words) > 1 && c.Words[1] == string(t.Kind)
		case OnPROpen, OnPRMerge:
			return c.Program() == "gh" && ghTrigger(c.Words[1:]) == t.Kind
		case OnCommand:
			return holds(c.Words, pattern) || holds(c.Raw, pattern)
		}
		return false
	})
}

// movesHead reports whether a command plainly may leave another commit checked out.
func movesHead(c shell.Command) bool {
	if c.Program() != "git" || len(c.Words) < 2 {
		return false
	}
	switch args := c.Words[2:]; c.Words[1] {
	case "commit", "merge", "rebase", "cherry-pick", "revert", "am", "pull":
		return true
	case "checkout", "switch":
		_, operands := shell.Options(args, "b B c C create") // a new branch stays where it is
		return len(operands) > 0 && !slices.Contains(args, "--") && operands[0] != "."
	}
	return false
}

// dirsOf returns where the commands that match run, each place once.
func dirsOf(line shell.Line, matches func(shell.Command) bool) []shell.Dir {
	var dirs []shell.Dir
	seen := map[shell.Dir]bool{}
	for _, c := range line.Commands {
		if matches(c) && !seen[c.Dir] {
			seen[c.Dir] = true
			dirs = append(dirs, c.Dir)
		}
	}
	return dirs
}

// opensPullRequest allows for the name of an MCP server, which hosts put before its tools'.
func opensPullRequest(tool string) bool {
	server, ok := strings.CutSuffix(tool, "create_pull_request")
	return ok && (server == "" || strings.ContainsAny(server[len(server)-1:], "_.:/"))
}

// ghTrigger is the trigger that gh's arguments amount to, if any.
func ghTrigger(args []string) TriggerKind {
	valued := "R repo t title b body F body-file B base H head a assignee l label m milestone p project r reviewer T template"
	if len(args) > 0 && args[0] == "api" {
		valued = "X method f raw-field F field input H header q jq t template p preview hostname cache"
	}
	options, operands := shell.Options(args, valued)
	given := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			value, ok := options[name]
			return ok && value != "false"
		})
	}
	if len(operands) < 2 {
		return ""
	}
	switch group, verb := operands[0], operands[1]; {
	case group == "pr" && (verb == "create" || verb == "new") && !given("d", "draft"),
		group == "pr" && verb == "ready" && !given("undo"):
		return OnPROpen
	case group == "pr" && verb == "merge":
		return OnPRMerge
	case group == "api":
		method := strings.ToUpper(cmp.Or(options["X"], options["method"]))
		if method == "" && given("f", "F", "field", "raw-field", "input") {
			method = "POST"
		}
		endpoint, _, _ := strings.Cut(verb, "?")
		switch method + " " + path.Base(endpoint) {
		case "POST pulls":
			return OnPROpen
		case "PUT merge":
			return OnPRMerge
		}
	}
	return ""
}
