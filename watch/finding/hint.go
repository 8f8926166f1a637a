package finding

import (
	"fmt"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// The kinds of hint.
const (
	Credential history.HintKind = "credential"
	Hidden     history.HintKind = "hidden"
	Stranger   history.HintKind = "writer"
	Spread     history.HintKind = "spread"
	Hook       history.HintKind = "hook"
	Server     history.HintKind = "mcp"
)

// OfHint is new text that deserves a look. Its Seq is 0 unless its version is recorded.
func OfHint(name string, h history.Hint, canRevert bool) Finding {
	f := about(event.Text(name), Hint, Notice)
	f.Hint = h
	f.Message = map[history.HintKind]string{
		Credential: "may hold a credential (" + h.Detail + ")",
		Hidden:     "has characters that can hide text",
		Stranger:   "was written by " + h.Detail + ", which is no agent, editor or git",
		Spread:     "entered several projects' memory at once",
		Hook:       "has a new hook, for " + h.Detail,
		Server:     "has a new MCP server, " + h.Detail,
	}[h.Kind]
	f.Label, f.Text = "hint", fmt.Sprintf("%s, line %d, %s", name, h.Line, f.Message)
	switch h.Kind {
	case Credential:
		f.Remedies = []Remedy{{Purpose: OnceOut, Args: []string{"purge", "--text"}}}
	case Hidden:
		f.Remedies = []Remedy{{Purpose: ToLook, Args: []string{"blame", "-L", fmt.Sprintf("%d,%[1]d", h.Line)}, Name: f.Names[0]}}
	}
	if canRevert {
		f.Remedies = append([]Remedy{{Purpose: ToUndo, Args: []string{"revert", fmt.Sprint(h.Seq)}}}, f.Remedies...)
	}
	f.Remedies = append(f.Remedies, Remedy{IfMeant, []string{"ack", "--hints"}, f.Names[0], true})
	return f
}

// OfExtension is a new hook or MCP server in an agent's settings, which have no versions.
func OfExtension(name, path string, h history.Hint, digest event.Digest) Finding {
	f := OfHint(name, h, false)
	f.Path, f.Extension = event.Text(path), digest
	return f
}
