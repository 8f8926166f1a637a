// Package host describes the agents: where their memory and instructions are, what must
// never be opened, how much they load, and how they call a hook.
//
// All that is known of an agent is one [Agent], in a file of its name, and agents.go lists
// them. The descriptions are static data, since a hook starts before every tool call.
package host

import (
	"io/fs"

	"github.com/tidwall/gjson"

	"sidecar/memory/host/wire"
)

// Agent is all that is known of one agent. Only Name and Homes are required.
type Agent struct {
	Name  string
	Title string   // as its makers write it; empty if only its secrets are known
	Homes []Layout // the first is its own home, and has its name for a kind

	isEditor bool // its owner types in the program of its name too

	Project []string // the allowlist in a project
	Skip    []string // the folders of a project that are left out
	Marks   []string // besides its instructions, what makes a folder a project

	Instructions []string // the names of the files that it loads as standing instructions
	AtTop        []string // globs for those that it loads only at the top of a project, or whose names say little further down
	Inherited    []string // those that it loads from every folder above a project
	ImportDepth  int      // through how many @ imports it follows them, and its rules
	Rules        []string // its rules folders outside any home, each as /NAME/

	// These names count wherever they are. The first two are lower-case lists of name, prefix* and *suffix.
	Secrets     string
	Temporaries string
	Transcripts []string // exact names that are shut although they are Markdown
	Volatile    []string // exact names of files that it rewrites by design

	ContextLimit int                  // the bytes that it takes whole from a hook; 0 if no limit is known
	limited      []string             // the files that can be cut or dropped without being pins: names, or folders as /NAME/
	unloaded     func(*judge, *Agent) // finds what it does not load, beyond what the tables say

	// Unlike a home's, these tables count only if it is installed. A glob is absolute, or from one of its homes or their twins.
	firstOf []string // the names of which it takes only the first that a folder has
	limits  []limit
	drops   []drop

	Projects ProjectLists // relative to its own home
	Settings Settings
	Hooks    Hooks
	Servers  Servers
	Wire     wire.Dialect
}

// Layout is one kind of folder that an agent keeps. Globs are relative to it.
type Layout struct {
	Kind       string   // which also names its root
	Folder     string   // its name, and that of its twin in a project; a final * allows any ending
	App        string   // its name in the XDG folders, if it lives there
	Usual      []string // where it is, relative to the user's home or absolute; a final * allows any ending
	Variable   string   // moves it
	Below      string   // where it is, below the variable's value
	Relative   bool     // it expands no ~ in that value, and takes a relative one from the folder that it starts in
	UserHome   string   // a variable that stands in for the user's home in Usual
	Sign       string   // if given, the folder is a home only while it holds this path
	OnlyMemory bool     // it holds memory or rules, and no settings or transcripts

	Keeps    []string // the allowlist: nothing else is read
	Readable []string // what is read besides Markdown where a root holds all of it
	Secrets  []string // credentials, transcripts, settings that may hold tokens
	Spared   []string // exceptions to Secrets
	Rules    []string // folders of standing instructions, or globs for such files
	Verbatim []string // the rules in which an @ is no import
	OnUse    []string // folders of subagents, commands and the like, in which no file is an instruction, whatever its name
	Volatile []string // what the agent rewrites by design
	Memories []string // folders that are each a memory by itself: a project's, a subagent's, a workspace
	limits   []limit
	drops    []drop
}

// ProjectLists is where an agent tells of the folders that it has worked in. Either may be empty.
type ProjectLists struct {
	Slugs string // a folder with an entry for each, named by its [Slug]
	File  string // a file in which their paths are the keys under [ProjectsKey]

	besideHome bool // the file is there, unless a variable has moved the home
}

// ProjectsKey is the one key that is read from a [ProjectLists.File], which may hold tokens.
const ProjectsKey = "projects"

// Settings are an agent's files of JSON, JSON5, TOML or YAML, and the few keys that are read from them.
// A project's files override the user's, and the administrator's override both.
type Settings struct {
	User     string   // a glob in its home, or in the user's if it starts with ~/
	Variable string   // names the user's file in its place
	Project  []string // in the twin of its home; the last wins
	Top      []string // at the top of a project, after those
	Admin    string
	DropIns  string // a glob for further files beside the administrator's, which override it

	TrustKey   string // in the user's file, with %s for a project; if given, a project's files count only where it is
	TrustValue string

	Switches        []Switch
	MemoryKey       string // moves its memory, to a home of the kind [MovedMemory]
	InstructionsKey string // names further instruction files
	PathsKey        string // does so by paths or globs, from the top of a project
	ExcludesKey     string // has globs for instruction files that it skips

	// Folders returns the further homes that the user's settings name.
	Folders func(home string, setting func(key string) gjson.Result) []Home
}

// Servers are the files that list an agent's MCP servers, if its settings do not.
type Servers struct {
	User string   // in its home
	Top  []string // from the top of a project
}

// Feature is what a [Switch] can turn off.
type Feature string

// The features.
const (
	MemoryFeature       Feature = "memory"
	InstructionsFeature Feature = "instructions"
	HooksFeature        Feature = "hooks"
)

// Switch is a setting that turns a feature off.
type Switch struct {
	Name     string // a path of keys, or a variable
	Off      Feature
	When     bool // the value of a key that does so
	Variable bool // it does so by being 1 or true, in the environment or under the key env
}

// Hooks says where sidecar's hooks are installed, and how they can be stopped.
type Hooks struct {
	File     string   // in the agent's home; empty if none can be installed
	Project  []string // the files in the twin of its home that may hold hooks too
	Comments bool     // these files may have comments

	DisabledKey string   // lists the hooks that are off, by name or command
	OffFile     string   // a secret file in its home or the twin, which can switch hooks off
	OffText     []string // what does so there, with no blanks or quotes
	OffCommands []string // the agent's own commands that do so, as words
	Variables   []string // that its shell surely shares with its hooks

	SandboxMarks []string // variables, of which its sandbox sets at least one
	ByPlace      bool     // it trusts a hook by its place in the file, so one that is moved is off

	// Plugin returns the files that go beside File and run its hooks, for an agent that takes only code.
	Plugin    func() fs.FS
	PluginKey string // in OffFile, which must be true for the plugin to load
	// Silenced returns the setting of OffFile that keeps some of the hooks in a file from running, or "".
	Silenced func(setting func(key string) gjson.Result, file string, hooks []wire.Handler) string

	InstallNote  string // printed by hooks install
	FirstCall    string // what doctor adds to "start a new session of the agent"
	EnableRemedy string // doctor's, for hooks that File switches off
}

// hookContext is safely below the 10,000 characters that Claude Code and Codex take from a hook. The others state no limit.
const hookContext = 9_000
