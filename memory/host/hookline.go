package host

import (
	"path"
	"strings"
)

// HookLine is a shell line that runs sidecar's hook for an agent.
type HookLine struct {
	Agent   string
	Program string // as the line quotes it
	Flags   string
}

// ParseHookLine reads a line as hooks install writes it, whatever the program's name,
// or a plain `sidecar hook HOST`. Any other gives the zero value.
func ParseHookLine(line string) HookLine {
	if guarded, ok := strings.CutPrefix(line, "test -x "); ok && strings.HasSuffix(line, " || true") {
		for _, agent := range Hooked() {
			twice, flags, found := strings.Cut(guarded, " hook "+agent+" ")
			program := twice[:max(0, len(twice)-len(" && "))/2]
			if found && twice == program+" && "+program {
				return HookLine{agent, program, strings.TrimSuffix(flags, "|| true")}
			}
		}
		return HookLine{}
	}
	words := strings.Fields(line)
	if len(words) < 3 || strings.ContainsAny(line, shellOperators) || words[1] != "hook" || Find(words[2]).Hooks.File == "" {
		return HookLine{}
	}
	plain := HookLine{words[2], words[0], strings.Join(words[3:], " ")}
	if !plain.RunsOnly("sidecar") {
		return HookLine{}
	}
	return plain
}

const shellOperators = ";&|<>`(\n"

// RunsOnly reports whether the line surely starts nothing but a program of some name.
func (l HookLine) RunsOnly(name string) bool {
	quoted := len(l.Program) > 1 && strings.Count(l.Program, "'") == 2 && l.Program[0] == '\'' && strings.HasSuffix(l.Program, "'")
	isOneWord := quoted || !strings.ContainsAny(l.Program, shellOperators+" \t")
	return isOneWord && path.Base(strings.Trim(l.Program, `'"`)) == name && !strings.ContainsAny(l.Flags, shellOperators)
}
