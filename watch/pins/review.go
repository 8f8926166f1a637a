package pins

import (
	"maps"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/view"
)

// Alarms are those that stand, by name, less their writers.
type Alarms map[event.Text]history.PinAlarm

// Raised returns the alarms that stand.
func Raised(v view.View) Alarms {
	raised := Alarms{}
	for _, standing := range v.PinAlarms() {
		standing.Writer = nil
		raised[standing.Name] = standing
	}
	return raised
}

// Has reports whether a pin has raised its alarm, as it is now.
func (raised Alarms) Has(p Pin) bool { return raised[event.Text(p.Name)] == p.alarm() }

func (p Pin) alarm() history.PinAlarm {
	return history.PinAlarm{Name: event.Text(p.Name), Standing: p.Standing(), Fingerprint: List{p}.Fingerprint()}
}

// Review returns a receipt for each pin that has come to differ from its approved version and need not
// wait, and for each that has stopped differing. Writers says who last changed each, where that is known.
func Review(v view.View, pins List, writers map[string]*history.Writer, waits func(Pin) bool) (records []history.Record) {
	raised := Raised(v)
	for _, p := range pins.Differing() {
		if !raised.Has(p) && !v.IsAwaited(p.Name) && !waits(p) {
			alarm := p.alarm()
			alarm.Writer = writers[p.Name]
			records = append(records, alarm)
		}
		delete(raised, event.Text(p.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(raised)) {
		if root, _ := v.Layout.Find(string(name)); root != nil {
			records = append(records, history.PinAlarm{Name: name})
		}
	}
	return records
}

// RefuseLinks returns a receipt for each of some links that leads to nothing that is watched.
func RefuseLinks(v view.View, names []string) (records []history.Record) {
	for _, name := range names {
		if link, ok := v.File(name); ok && LinkRefused(v, link) {
			records = append(records, history.LinkRefused{Name: link.Ref.ID, Reason: history.Symlink})
		}
	}
	return records
}
