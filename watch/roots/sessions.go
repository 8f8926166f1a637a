package roots

import (
	"os"

	"sidecar/chain/event"
	"sidecar/memory/host"
	"sidecar/memory/rime"
)

// sessionFiles are all that is read of a response-rime session.
var sessionFiles = []event.Text{rime.IndexName, "*" + rime.CenterSuffix, "*" + rime.CenterSuffix + rime.SumSuffix}

// discoverSessions watches the folder in which Codex keeps them.
func (d *Draft) discoverSessions() {
	dir := host.RimeSessions()
	if _, err := os.Stat(dir); err != nil || !d.mayTakeIn(dir) || CheckRoot(dir, d.reserved) != nil || d.at(dir) != nil {
		return
	}
	only := []event.Text{rime.SessionPrefix + "*"}
	for _, file := range sessionFiles {
		only = append(only, rime.SessionPrefix+"*/"+file)
	}
	d.watchOnly(dir, only).Discovered = true
}

// WatchSession watches the index and the centers of one response-rime session.
func (d *Draft) WatchSession(folder string) error {
	if err := CheckRoot(folder, d.reserved); err != nil {
		return err
	}
	root := d.watchOnly(folder, sessionFiles)
	root.Forgotten, root.Scanned = false, true // it has no pins to wait for
	return nil
}
