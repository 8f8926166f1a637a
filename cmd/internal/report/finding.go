package report

import (
	"os"
	"path/filepath"
	"slices"

	"sidecar/chain/history"
	"sidecar/cmd/internal/ui"
	"sidecar/memory/plain"
	"sidecar/watch/finding"
)

// findings lays out some of one kind, and the commands that deal with them.
func (p *page) findings(group finding.List) {
	var (
		rows  []row
		steps []step
	)
	for _, f := range group {
		rows = append(rows, row{f.Label, p.Show(f.Text)})
		if f.Detail != "" {
			rows = append(rows, row{"", ui.Escape(f.Detail)})
		}
		switch {
		case f.Kind == finding.Loss && len(group) == 1:
			for _, name := range f.Names {
				rows = append(rows, row{"", p.Show(string(name))})
			}
		case f.Loss.Adopted:
			rows[len(rows)-1].text += ": " + p.Show(plain.FirstFew(f.Names, p.few(1)))
		case f.Kind == finding.Loss && len(f.Names) > 0:
			rows = append(rows, row{"", p.Show(plain.FirstFew(f.Names, p.few(1)))})
		}
	}
	for _, remedy := range group.Remedies() {
		steps = append(steps, step{string(remedy.Purpose) + ":", Command(p.Invocation, remedy)})
	}
	if len(group) > 1 && group[0].Kind == finding.Loss && !areAwaited(group) {
		steps = append(steps, step{"undo all:", p.Command("restore")}, step{"ack all:", p.Command("ack", "--all")})
	}
	if i := slices.IndexFunc(group, func(f finding.Finding) bool { return f.Reason == history.Forbidden }); i >= 0 {
		steps = append(steps, step{"to mend:", "chmod u+rX " + ui.Quote(firstClosed(string(group[i].Path)))})
	}
	p.section([...]ui.Tone{ui.Plain, ui.Warning, ui.Bad, ui.Bad}[group.Worst()], rows, steps...)
}

// Command returns a remedy as it is to be typed.
func Command(in ui.Invocation, remedy finding.Remedy) string {
	if remedy.Name == "" {
		return in.Command(remedy.Args...)
	}
	return in.On(in.Labelled(string(remedy.Name)), remedy.Args[0], remedy.Args[1:]...)
}

// firstClosed returns a path, or the folder above it that cannot be searched.
func firstClosed(path string) string {
	if _, err := os.Lstat(path); os.IsPermission(err) && path != filepath.Dir(path) {
		return firstClosed(filepath.Dir(path))
	}
	return path
}

// areAwaited reports whether there are some losses, and all are only the files of an adopted record.
func areAwaited(losses finding.List) bool {
	return len(losses) > 0 && !slices.ContainsFunc(losses, func(f finding.Finding) bool { return !f.Loss.Adopted })
}
