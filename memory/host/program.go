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

// editors are named as the kernel has them, up to any dash or dot.
const editors = " vi vim nvim gvim view nano pico emacs emacsclient ed joe jed mg ne micro mcedit kak hx helix zed zeditor lapce " +
	"code codium gedit gnome pluma xed mousepad kate kwrite geany subl sublime_text obsidian logseq typora marktext ghostwriter " +
	"idea goland pycharm webstorm clion rider rubymine phpstorm rustrover "

// IsOwnersTool reports whether a program is an editor, git or sidecar.
func IsOwnersTool(program string) bool {
	name, _, _ := strings.Cut(strings.ToLower(program), "-")
	name, _, _ = strings.Cut(name, ".")
	return name == "git" || program == "sidecar" || strings.Contains(editors, " "+name+" ") || Find(name).isEditor
}
