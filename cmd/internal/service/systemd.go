package service

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"sidecar/cmd/internal/exit"
)

const (
	unitName = "sidecar.service"
	marker   = "# Written by sidecar service install. To change it, use systemctl edit.\n"
)

// systemd runs the system's service, or a user's own.
type systemd struct{ system bool }

func (systemd) program() string { return "systemctl" }
func (systemd) mark() string    { return marker }

func (s systemd) path() (string, error) {
	if s.system {
		return inSystem("etc/systemd/system/" + unitName), nil
	}
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "systemd/user", unitName), err
}

func (s systemd) starting(string, bool) [][]string {
	return [][]string{s.tell("daemon-reload"), s.tell("enable", unitName), s.tell("restart", unitName)}
}

func (s systemd) stopping(string) [][]string {
	return [][]string{s.tell("disable", "--now", unitName), s.tell("daemon-reload")}
}

func (s systemd) tell(args ...string) []string {
	if !s.system {
		args = append([]string{"--user"}, args...)
	}
	return append([]string{"systemctl"}, args...)
}

// text returns the unit's file. It has none of systemd's sandboxing, which would hide the mount.
// It restarts after a wrong configuration too, since Go gives a panic the same exit code.
func (systemd) text(u Unit) (string, error) {
	for _, word := range slices.Concat([]string{u.Program}, u.Flags, u.RunFlags, u.Environment) {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return "", exit.Usagef("systemd cannot take %q, which is not plain text", word)
		}
	}
	if !filepath.IsAbs(u.Program) || strings.ContainsAny(u.Program, `"'\`) {
		return "", exit.Usagef("systemd cannot run %s; move it to a path with no quotes or backslashes", u.Program)
	}
	after, target, settings, unmount := "", "default.target", "", []string{"service", "unmount"}
	if u.System {
		after, target = "After=local-fs.target remote-fs.target nss-user-lookup.target\n", "multi-user.target"
		settings, unmount = "User=root\n", append(unmount, "--system") // naming the user sets HOME
	}
	for _, variable := range u.Environment {
		settings += "Environment=" + quote(variable) + "\n"
	}
	return fmt.Sprintf(`%s[Unit]
Description=sidecar, which keeps every version of AI agents' memory
ConditionFileIsExecutable=%s
%s
[Service]
Type=notify
%sExecStart=%s
# A crash leaves a dead mount behind.
ExecStopPost=-%s
# It is ready once the first scan is durable, however much there is to scan.
TimeoutStartSec=infinity
# Only systemctl stop ends the recording, and a stray signal does not.
Restart=always
RestartSec=3
# Trying again mends neither a record that is held for review, nor a program that is gone.
RestartPreventExitStatus=%d EXEC

[Install]
WantedBy=%s
`, marker, strings.ReplaceAll(u.Program, "%", "%%"), after, settings, u.command(append([]string{"run"}, u.RunFlags...)...), u.command(unmount...), exit.Broken, target), nil
}

func (u Unit) command(args ...string) string {
	words := []string{quote(u.Program)}
	for _, arg := range slices.Concat(args, u.Flags) {
		words = append(words, quote(strings.ReplaceAll(arg, "$", "$$"))) // only in arguments does $ start a variable
	}
	return strings.Join(words, " ")
}

func quote(word string) string {
	word = strings.ReplaceAll(word, "%", "%%")
	if word == "" || strings.ContainsAny(word, ` "'\;`) {
		return strconv.Quote(word)
	}
	return word
}
