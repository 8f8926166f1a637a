package host

import (
	"path"
	"slices"
	"strings"
)

// OfProgram returns the agent that a program's or a script's name stands for, or "".
func OfProgram(program string) string {
	name, role, _ := strings.Cut(strings.TrimSuffix(program, path.Ext(program)), "-")
	isPlain := role == "" && !Find(name).isEditor
	// The kernel cuts a name at 15 bytes.
	isAgent := isPlain || slices.Contains([]string{"agent", "cli", "gateway", "gatewa"}, role)
	if !isAgent {
		return ""
	}
	return Find(name).Name
}
