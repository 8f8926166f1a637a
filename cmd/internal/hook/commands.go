package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sidecar/memory/shell"
)

// invocation is a command that runs sidecar itself.
type invocation struct {
	operands []string // the subcommand first
	options  map[string]string
}

func invocationOf(words []string) (in invocation, ok bool) {
	if len(words) == 0 {
		return in, false
	}
	if program := filepath.Base(words[0]); program != "sidecar" && program != filepath.Base(os.Args[0]) {
		return in, false
	}
	in.options, in.operands = shell.Options(words[1:], "state config")
	return in, len(in.operands) > 0
}

func (in invocation) has(options ...string) bool {
	return slices.ContainsFunc(options, func(name string) bool {
		value, given := in.options[name]
		return given && (value == "" || value == "true")
	})
}

// ownerCommands objects to an agent's deciding what is the owner's to decide, or forging what sidecar observes.
func ownerCommands(line shell.Line) (objections []objection) {
	for _, c := range line.Commands {
		in, ok := invocationOf(c.Words)
		if !ok || in.has("h", "help", "dry-run") {
			continue
		}
		switch command := in.operands[0]; command {
		case "approve", "restore", "revert", "move", "ack", "purge", "pin", "unpin", "forget", "recover", "backup", "adopt", "hooks", "hook", "service":
			objections = append(objections, objection{deny, fmt.Sprintf("sidecar: only the owner runs sidecar %s. %s", command, propose), "sidecar " + command})
		case "gate":
			if choosesConfig(line, in) {
				objections = append(objections, objection{
					deny, "sidecar: a gate runs what the owner's configuration says, so no other configuration may be named.", "sidecar gate, with another configuration",
				})
			}
		}
	}
	return objections
}

func choosesConfig(line shell.Line, in invocation) bool {
	_, byFlag := in.options["config"]
	return byFlag || slices.ContainsFunc(line.Commands, func(c shell.Command) bool {
		return slices.ContainsFunc(c.Raw, func(word string) bool {
			return strings.HasPrefix(word, "SIDECAR_CONFIG=") || strings.HasPrefix(word, "XDG_CONFIG_HOME=")
		})
	})
}

// gatesIn returns the names of the gates that a line runs.
func gatesIn(line shell.Line) (names []string) {
	for _, c := range line.Commands {
		if in, ok := invocationOf(c.Words); ok && in.operands[0] == "gate" && len(in.operands) > 1 {
			names = append(names, in.operands[1])
		}
	}
	return names
}
