package doctor

import (
	"fmt"
	"path/filepath"
	"slices"

	"sidecar/chain/history"
	"sidecar/memory/discover"
	"sidecar/memory/host"
)

// hosts lists the agents' homes, and says which of them the record leaves out.
func (s Setup) hosts() (findings []Finding) {
	const c check = "hosts"
	for _, home := range host.Present() {
		agent := host.AgentOf(home.Kind)
		finding := c.ok("%s in %s", host.Title(agent), home.Dir)
		resolved, _ := filepath.EvalSymlinks(home.Dir)
		moved := slices.IndexFunc(s.Status.Moved, func(m history.RootMoved) bool { return history.Within(resolved, string(m.To)) })
		if moved >= 0 {
			finding = c.found(Warning, string(finding.Detail)+" now leads to "+resolved+", which is not read", s.On(string(s.Status.Moved[moved].Name), "approve"))
		} else if s.Status.LeavesOut(home) {
			finding = c.found(Warning, string(finding.Detail)+" is not watched", s.toWatch(home.Dir))
		}
		findings = append(findings, finding.about(agent))
	}
	if findings == nil {
		return []Finding{c.found(Warning, "no agent's home was found", "to watch a folder of your choice: "+s.Command("run", "DIR"))}
	}
	return findings
}

func (s Setup) toWatch(dir string) string {
	if !s.Config.Discovers() {
		return "take discover = false out of " + s.Config.Path
	}
	return fmt.Sprintf("start %s with no DIR; if you had it forgotten: %s", s.Command("run"), s.Command("run", dir))
}

// switchedOff returns the settings that turn something off, in the watched projects and here.
func (s Setup) switchedOff() []discover.Switch {
	var here []string
	dir := s.Config.Wanted().Here.Path
	if project, found := discover.ProjectAt(dir); found {
		here = []string{project}
		for _, rel := range discover.Packages(project, dir) {
			here = append(here, filepath.Join(project, rel))
		}
	}
	_, local := discover.Inspect(here)
	return discover.Merge(nil, slices.Concat(s.Status.SwitchedOff, local, discover.VariableSwitches())...)
}

func (s Setup) switches() (findings []Finding) {
	const c check = "settings"
	for _, off := range s.switchedOff() {
		remedy := "unless you meant that, remove it"
		if off.File == "" {
			remedy = "unless you meant that: unset " + off.Setting
		}
		findings = append(findings, c.found(Warning, off.String(), remedy).about(off.Agent))
	}
	if findings == nil {
		return []Finding{c.ok("none that was read switches memory or hooks off")}
	}
	return findings
}
