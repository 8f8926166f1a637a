package restore

import (
	"cmp"
	"maps"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/pins"
	"sidecar/watch/view"
)

// Exported is a file to write somewhere else than its root.
type Exported struct {
	history.File
	Content []byte // if it is no recorded version
	Merged  bool
	Refusal string
}

// Export returns, by name, the files that a request means as they would be once all that needs attention is undone.
// A name with nothing present stands for what it had last. It looks at no disk.
func Export(v view.View, request Request) ([]Exported, error) {
	p := requestPlanner{planner: newPlanner(v), asked: history.NamesOf(request.Names...), pins: pins.Read(v), edited: history.Names{}}
	names, tree := request.Names, v.Current()
	switch {
	case request.Incident != 0:
		if err := p.incident(request.Incident); err != nil {
			return nil, err
		}
		names = []string{}
	case request.AtGiven:
		tree = v.At(request.At)
	default:
		p.mend(v.OpenIncidents())
		p.bringBackAsked()
	}
	if names == nil {
		for _, root := range v.WatchedAt(cmp.Or(request.At, v.End().Seq)) {
			names = append(names, string(root.Name))
		}
	}
	files := map[string]Exported{}
	for _, name := range names {
		for file := range tree.Within(name) {
			files[file.Name()] = p.exported(file, cmp.Or(request.At, v.End().Seq))
		}
	}
	for name, step := range p.steps {
		if _, isPresent := files[name]; !isPresent || step.Refusal == "" {
			step.To.Ref.ID = event.Text(name)
			files[name] = Exported{File: step.To, Content: step.content, Merged: step.Merged || step.content != nil, Refusal: step.Refusal}
		}
	}
	var sorted []Exported
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sorted = append(sorted, files[name])
	}
	return sorted, nil
}

// bringBackAsked plans for the names that have nothing present.
func (p requestPlanner) bringBackAsked() {
	for name := range p.asked {
		if _, isPresent := p.Current().File(name); !isPresent {
			p.goBack(name)
		}
	}
}

func (p *planner) exported(file history.File, seq int64) Exported {
	if !file.IsLink() && !p.Available(file) {
		return Exported{File: file, Refusal: p.whyUnavailable(file).Error()}
	}
	step := p.withLog(Step{Name: file.Name(), To: file}, seq)
	return Exported{File: step.To, Content: step.content, Merged: step.content != nil, Refusal: step.Refusal}
}
