package hookfile

import (
	"path/filepath"

	"github.com/tidwall/gjson"

	"sidecar/memory/account"
	"sidecar/memory/conf"
	"sidecar/memory/discover"
	"sidecar/memory/host"
	"sidecar/memory/host/wire"
)

// Silenced returns the settings that keep installed hooks from running, where it takes the hooks' own file to tell.
// The others are [discover.Inspect]'s to find.
func Silenced() (found []discover.Switch) {
	defer account.Borrow()()
	settings := discover.Settings()
	for _, agent := range host.All {
		if agent.Hooks.Silenced == nil {
			continue
		}
		home := host.Dir(agent.Name)
		path := filepath.Join(home, agent.Hooks.File)
		hooks := installedIn(path)
		if len(hooks) == 0 {
			continue
		}
		setting := agent.Hooks.Silenced(func(key string) gjson.Result { return settings(agent, "", "", key) }, path, hooks)
		if setting != "" {
			found = append(found, discover.Switch{Agent: agent.Name, Setting: setting, Off: host.HooksFeature, File: OffPath(agent, home)})
		}
	}
	return found
}

// SilencedBy reports whether an agent's installed hooks would not run, if its OffFile had some content.
func SilencedBy(agent *host.Agent, content []byte) bool {
	if agent.Hooks.Silenced == nil {
		return false
	}
	path := filepath.Join(host.Dir(agent.Name), agent.Hooks.File)
	hooks, settings := installedIn(path), conf.JSON(agent.Hooks.OffFile, content)
	return len(hooks) > 0 && agent.Hooks.Silenced(func(key string) gjson.Result { return gjson.GetBytes(settings, key) }, path, hooks) != ""
}

// installedIn finds none in a file that cannot be read.
func installedIn(path string) (hooks []wire.Handler) {
	file, err := Read(path)
	if err != nil {
		return nil
	}
	d, err := parse(string(file.Content), withComments)
	if err != nil {
		return nil
	}
	for _, h := range d.handlers() {
		matcher := h.parent.parent.text("matcher") // as it is written
		hooks = append(hooks, wire.Handler{Event: h.event, Matcher: matcher, Group: h.place[0], Place: h.place[1], Fields: h.value.Map()})
	}
	return hooks
}
