package roots

import "sidecar/chain/history"

// Projects tells whose a file is, as its owner thinks of it.
type Projects struct {
	layout *Layout
	owners map[string]string // of the memories that belong to another root
}

// NewProjects reads which roots belong together.
func NewProjects(s *history.Snapshot, l *Layout) Projects {
	p := Projects{l, map[string]string{}}
	byPath := map[string]string{}
	for _, root := range l.Roots {
		byPath[root.RealPath("")] = string(root.Name)
	}
	for _, root := range l.Roots {
		if main, watched := byPath[string(root.Main)]; watched {
			p.owners[string(root.Name)] = main
		}
	}
	for _, label := range ReadLabels(s) {
		if _, taken := p.owners[label.Memory()]; !taken {
			p.owners[label.Memory()] = p.Of(label.Project)
		}
	}
	return p
}

// Of returns a name's memory or, if that is a worktree or Claude Code's memory of a project, the project's root.
func (p Projects) Of(name string) string {
	memory := p.layout.MemoryOf(name)
	if owner, belongs := p.owners[memory]; belongs {
		return owner
	}
	return memory
}
