package query

import (
	"cmp"
	"maps"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/pins"
	"sidecar/watch/restore"
	"sidecar/watch/view"
	"sidecar/watch/vouch"
)

// DiffRequest says what to compare. With no names and no points, that is the pins.
type DiffRequest struct {
	Names    []Arg
	From, To When
	Incident int
}

// DiffReport is what diff --json prints.
type DiffReport struct {
	Files List[FileDiff] `json:"files"`

	Read []history.Approval `json:"-"` // of the versions from upstream that it shows
}

// NeedsDisk reports whether the newer side is the files as they are now.
func (r DiffRequest) NeedsDisk() bool { return !r.To.Given && r.Incident == 0 }

// Diff compares pins with their approved versions, and other files with earlier ones.
func Diff(v view.View, request DiffRequest) (report DiffReport, err error) {
	seen := v.Content
	v.Content = map[event.Digest][]byte{} // withLog adds to it
	maps.Copy(v.Content, seen)
	d := differ{comparer: comparer{v}, request: request}
	if d.names, err = resolveThroughLinks(v.Snapshot, request.Names, true); err != nil {
		return report, err
	}
	d.names = withMemories(v.Snapshot, d.names)
	if len(d.names) == 0 && (request.From.Given || request.To.Given) {
		d.names = v.Layout.RootNames()
	}
	if request.Incident != 0 {
		report.Files, err = d.incident()
	} else {
		report, err = d.files()
	}
	return report, err
}

// differ chooses the two sides for each file.
type differ struct {
	comparer
	request DiffRequest
	names   []string
}

func (d differ) wants(name string) bool { return len(d.names) == 0 || withinAny(name, d.names) }

// incident shows what one took.
func (d differ) incident() (diffs []FileDiff, err error) {
	incident, err := d.FindIncident(d.request.Incident)
	for _, lost := range incident.Loss.Files {
		if name := string(lost.Name); d.wants(name) {
			older, existed := d.At(lost.Before).File(name)
			newer, exists := d.At(lost.After).File(name)
			diffs = append(diffs, d.compare(name, d.side(d.withLog(older, lost.After), existed), d.side(d.withLog(newer, lost.After), exists)))
		}
	}
	return diffs, err
}

func (d differ) files() (report DiffReport, err error) {
	from, fromErr := d.request.From.resolve(d.Snapshot, -1)
	to, toErr := d.request.To.resolve(d.Snapshot, d.End().Seq-1)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return report, err
	}
	newer, err := d.newerVersions(to, from)
	if err != nil {
		return report, err
	}
	if !d.request.From.Given && !d.request.To.Given {
		report = d.takePins(newer)
	}
	for _, name := range slices.Sorted(maps.Keys(newer)) {
		file := newer[name]
		if !slices.Contains(d.names, name) && restore.IsJournal(d.View, file) {
			continue
		}
		older, existed := d.At(from).File(name)
		until := from
		if !d.request.From.Given {
			older, existed = d.previous(file)
			until = file.Seq
			if !existed && !slices.Contains(d.names, name) && !d.isOnlyOnDisk(file) {
				continue // in a folder, a file that never changed is no news
			}
		}
		older, file = d.withLog(older, until), d.withLog(file, to)
		if existed == file.Deleted || existed && !older.SameContent(file) {
			report.Files = append(report.Files, d.compare(name, d.side(older, existed), d.side(file, !file.Deleted)))
		}
	}
	return report, nil
}

// withLog joins a database to the log that was recorded apart from it, as of a receipt.
func (d differ) withLog(file history.File, until int64) history.File {
	whole, content, err := restore.WithLog(d.View, file, until)
	if err != nil {
		whole.Ref.Stored, whole.Withheld = false, history.ReasonOf(err)
	} else if content != nil {
		d.Content[whole.Ref.Hash] = content
	}
	return whole
}

// takePins sets the pins against their approved versions, and those from upstream against
// the last that was read. It takes them out of the files to compare.
func (d differ) takePins(files map[string]history.File) (report DiffReport) {
	list, unread := vouch.Apply(d.View, pins.Read(d.View))
	for _, p := range list {
		if !d.wants(p.Name) {
			continue
		}
		if p.Differs() {
			report.Files = append(report.Files, d.comparePin(p, d.side(d.File(p.Name))))
		}
		if p.Differs() || p.Now != nil && p.Now.Whole {
			delete(files, p.Name)
		}
	}
	for _, u := range unread {
		if d.wants(string(u.Name)) {
			report.Files = append(report.Files, d.compareUnread(u))
			report.Read = append(report.Read, u.Approval)
			delete(files, string(u.Name))
		}
	}
	return report
}

// newerVersions returns, for each name asked about, its version or its deletion as of to.
func (d differ) newerVersions(to, from int64) (map[string]history.File, error) {
	newer := map[string]history.File{}
	for _, name := range d.names {
		for file := range d.Ever().Within(name) {
			if version, ok := d.Version(file.Name(), to); ok {
				newer[file.Name()] = version
			} else if from > to {
				file.Deleted = true // looking backwards
				newer[file.Name()] = file
			}
		}
		found := known(d.Snapshot, name)
		for _, change := range d.Pending {
			if history.Within(change.Name(), name) {
				found = true
				newer[change.Name()] = change.File
			}
		}
		if !found {
			return nil, errUnrecorded(name)
		}
	}
	return newer, nil
}

func (d differ) previous(file history.File) (history.File, bool) {
	if _, recorded := d.Current().File(file.Name()); d.isOnlyOnDisk(file) && !file.Deleted && !recorded {
		return history.File{}, false
	}
	return d.Previous(file)
}
