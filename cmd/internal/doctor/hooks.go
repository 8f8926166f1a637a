package doctor

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sidecar/chain/event"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/hookfile"
	"sidecar/cmd/internal/query"
	"sidecar/memory/account"
	"sidecar/memory/host"
)

func (s Setup) hooks() (findings []Finding) {
	defer account.Borrow()()
	for _, agent := range host.Hooked() {
		home, _ := hookfile.Home(agent) // "" if there is none
		if account.Served() != nil {    // root's own agents are not the service's
			home = host.Dir(agent)
		}
		if _, err := os.Stat(home); err != nil {
			continue
		}
		finding := s.hooksOf(agent, filepath.Join(home, host.Find(agent).Hooks.File)).about(agent)
		finding.Detail = event.Text(host.Title(agent)+": ") + finding.Detail
		findings = append(findings, finding)
	}
	return findings
}

const hooksCheck check = "hooks"

func (s Setup) hooksOf(agent, path string) Finding {
	install := s.Command("hooks", "install", agent)
	if user := account.Served(); user != nil {
		install = "as " + user.Name + ": " + install
	}
	file, err := hookfile.Read(path)
	if err == nil {
		_, err = hookfile.Uninstall(agent, file.Content) // which parses it as its host does
	}
	if err != nil {
		return hooksCheck.found(Fault, fmt.Sprintf("%s cannot be read: %v", path, err), "mend the file, then: "+install)
	}
	entries := hookfile.Entries(file.Content)
	if len(entries) == 0 {
		return hooksCheck.found(Warning, "not installed", install)
	}
	program, state := hookTarget(entries[0].Command)
	own, _ := config.StateDir("")
	complete, err := hookfile.Install(agent, file.Content, entries[0].Command)
	switch {
	case slices.ContainsFunc(entries, func(e hookfile.Entry) bool { return e.Disabled }):
		return s.disabled(agent, path)
	case !isProgram(program):
		return hooksCheck.found(Fault, "they run "+program+", which is gone", install)
	case state != s.StateDir && (state != own || !s.System): // with no record there, they find the service
		if len(s.Flags) == 0 { // installing again would keep it
			install += " --no-state"
		}
		return hooksCheck.found(Warning, "they report to another record, "+state, install)
	case err != nil || !hookfile.Same(complete, file.Content):
		return hooksCheck.found(Fault, "some are missing from "+path+", or were altered", install)
	}
	for _, part := range hookfile.Plugin(agent, path) {
		found, _ := hookfile.Read(part.Path)
		if found.Content == nil {
			return hooksCheck.found(Fault, part.Path+" is missing", install)
		}
		if !hookfile.Same(found.Content, part.Content) {
			return hooksCheck.found(Warning, part.Path+" is from another version of sidecar, or was altered", install)
		}
	}
	for _, off := range hookfile.Silenced() {
		if off.Agent == agent {
			return hooksCheck.found(Fault, "installed, but "+off.Setting+" in "+off.File+" switches them off", host.Find(agent).Hooks.EnableRemedy)
		}
	}
	return s.lastCall(agent)
}

// disabled is no fault if some project has the hooks on, which shows that the owner meant it.
func (s Setup) disabled(agent, path string) Finding {
	detail, remedy := "installed, but "+path+" switches them off", host.Find(agent).Hooks.EnableRemedy
	for _, off := range s.switchedOff() {
		if off.Off == host.HooksFeature && off.File == path && len(off.Except) > 0 {
			return hooksCheck.found(Warning, detail+", except in "+strings.Join(off.Except, ", "), "unless you meant that, "+remedy)
		}
	}
	return hooksCheck.found(Fault, detail, remedy)
}

// lastCall tells installed from running.
func (s Setup) lastCall(agent string) Finding {
	called := s.LastCalls[agent]
	if !called.IsZero() {
		finding := hooksCheck.ok("installed, and last called %s (%s)", humanize.Time(called), called.Local().Format(time.DateTime))
		finding.LastCalled = called.UTC().Format(time.RFC3339)
		return finding
	}
	remedy := "start a new session of " + host.Title(agent) + host.Find(agent).Hooks.FirstCall
	if s.Status.Chain.Verdict == query.NoChain {
		remedy = "first " + s.Command("run") + ", then " + remedy
	}
	return hooksCheck.found(Warning, "installed, but never called", remedy)
}

// hookTarget returns the program that a hook's line runs, and the state that it reports to.
func hookTarget(line string) (program, state string) {
	program, options := hookfile.ParseCommand(line)
	resolved, _ := config.StateDir(options.State)
	return program, cmp.Or(resolved, options.State)
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}
