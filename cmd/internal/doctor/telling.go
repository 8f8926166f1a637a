package doctor

import (
	"strings"

	"sidecar/memory/host"
)

// telling says how an alarm would reach the owner, given how the checks of the hooks came out.
func (s Setup) telling(hooks []Finding) Finding {
	const c check = "notify"
	var agents []string
	for _, f := range hooks {
		if f.State == OK {
			agents = append(agents, host.Title(f.Host))
		}
	}
	command := s.Config.NotifyCommand()
	lack := "notify is empty"
	switch {
	case len(command) > 0 && !s.Guest && !isProgram(command[0]): // a guest cannot tell what root can run
		return c.found(Fault, "the notify command "+command[0]+" cannot be run", "mend notify in "+s.Config.Path+", then: "+s.Command("notify", "test"))
	case len(command) > 0:
		return c.ok("alarms go to the command %s", command[0])
	case s.NoDesktop != nil:
		lack = s.NoDesktop.Error()
	case s.Config.NotifiesDesktop():
		return c.ok("alarms are shown on the desktop")
	}
	if len(agents) > 0 {
		return c.ok("alarms wait for the next session of %s, since %s", strings.Join(agents, " or "), lack)
	}
	remedy := `set notify = ["YOUR-COMMAND"] in ` + s.Config.Path
	if len(hooks) > 0 {
		remedy += ", or get an agent's hooks to work" // each of which has its own remedy
	}
	return c.found(Warning, "nobody would be told of an alarm, but for the run's log: no agent's hooks are at work, and "+lack, remedy)
}
