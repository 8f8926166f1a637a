package status

import (
	"fmt"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/plain"
	"sidecar/watch/finding"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// Memory is what Claude Code remembers of a project.
type Memory struct {
	roots.Label
	MovedTo string // where the project's folder is now, if it has moved and that is known
}

func findMemories(v view.View, labels roots.Labels) (memories []Memory) {
	for _, label := range labels {
		for range v.Files(label.Memory()) {
			memory := Memory{Label: label}
			if root, _ := v.Root(label.Project); !v.Places.IsStuck(root.Name) {
				memory.MovedTo = roots.MovedTo(root, v.Roots())
			}
			memories = append(memories, memory)
			break
		}
	}
	return memories
}

// departedProjects tells of those that were deleted with files in them. That is no alarm, but it may not have been meant.
func departedProjects(v view.View, s Survey) (list finding.List) {
	alarmed := s.Findings.Of(finding.Gone).Names()
	for _, root := range v.Layout.Roots {
		name := string(root.Name)
		if !v.Absent[name] || !roots.MayDepart(root.Root) || root.Main != "" || !v.Ever().IsDir(name) {
			continue
		}
		if !slices.Contains(alarmed, root.Name) && !v.HasMoved(name) {
			list = append(list, finding.OfDeparture(root.Name))
		}
	}
	return list
}

// unclonedProjects tells, for a week, of an adopted record's projects that are not on this machine.
func unclonedProjects(v view.View, _ Survey) (list finding.List) {
	var absent []event.Text
	for _, incident := range v.OpenIncidents() {
		switch root, _ := v.Root(string(incident.Loss.Root)); {
		case !roots.AwaitsClone(root):
		case roots.IsCloned(root):
			list = append(list, finding.OfArrival(root.Path))
		case root.Main == "" && time.Since(incident.Loss.Until) < 7*history.Day:
			absent = append(absent, root.Path)
		}
	}
	if absent != nil {
		list = append(list, finding.OfNote("not cloned here yet, and watched once they are: "+plain.FirstFew(absent, 3)))
	}
	return list
}

func tooManyProjects(v view.View, _ Survey) finding.List {
	if len(v.Layout.Roots) < roots.MostFound {
		return nil
	}
	text := fmt.Sprintf("with %d roots watched, no further projects are looked for; forget some, or name others with run --project", len(v.Layout.Roots))
	return finding.List{finding.OfNote(text)}
}
