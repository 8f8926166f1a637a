package query

import (
	"iter"

	"sidecar/chain/history"
	"sidecar/watch/lines"
	"sidecar/watch/view"
)

// FileRequest asks for a version with its text, and for some of its file's versions.
type FileRequest struct {
	VersionRequest
	Skip, Most int
}

// FilePast is a version among the others of its file.
type FilePast struct {
	Shown, Previous Text // Previous is the one just before
	Latest          Listed
	Versions        []Version // the latest first, under whatever names
	Total           int
}

// Version is one of a file's, and what it did.
type Version struct {
	Listed
	Origin Origin
	Growth int64 // in bytes
}

// Text is a version, as lines.
type Text struct {
	Version
	Exists  bool
	Content string
	WhyNot  string // it has no lines to show
}

// ReadFile returns the version that was asked for or, of a file that is gone, its last.
func ReadFile(v view.View, request FileRequest) (past FilePast, err error) {
	reader := lines.NewReader(v)
	defer reader.Close()
	shown, err := request.find(v, reader.Moves)
	if err != nil {
		shown, err = request.findLast(v, err)
	}
	if err != nil {
		return past, err
	}
	latest := reader.Moves.Latest(shown)
	latest, _ = v.Ever().File(latest.Name()) // another file may have had the name since
	past.Latest = newListed(v, latest)
	for file, earlier := range withEarlier(reader.Earlier(latest)) {
		isListed := past.Total >= request.Skip && len(past.Versions) < request.Most
		past.Total++
		if isListed {
			past.Versions = append(past.Versions, newVersion(v, file, earlier))
		}
		if file.Seq == shown.Seq {
			past.Shown = readText(reader, file, earlier)
			past.Previous = readText(reader, earlier, earlier)
		}
	}
	if !past.Shown.Exists { // the name went to a file that was moved there
		past.Shown = readText(reader, shown, shown)
	}
	return past, nil
}

// findLast returns the content that a file had when it was deleted, or else why it was not found.
func (r VersionRequest) findLast(v view.View, why error) (history.File, error) {
	name, err := NameOf(v, r.Name)
	seq, _ := r.At.resolve(v.Snapshot, v.End().Seq)
	last, known := v.Version(name, seq)
	if err != nil || !known || !last.Deleted {
		return last, why
	}
	last, _ = v.Previous(last)
	return last, nil
}

// withEarlier yields each of a file's versions, the latest first, with the one before it or else a deletion.
func withEarlier(versions iter.Seq[history.File]) iter.Seq2[history.File, history.File] {
	return func(yield func(file, earlier history.File) bool) {
		var later *history.File
		for file := range versions {
			if later != nil && !yield(*later, file) {
				return
			}
			later = &file
		}
		yield(*later, history.File{Deleted: true})
	}
}

func sizeOf(file history.File) int64 {
	if file.Deleted {
		return 0
	}
	return file.Size
}

func newVersion(v view.View, file, earlier history.File) Version {
	edit, isEdit := v.Edit(file.Seq)
	edit.File = file
	return Version{newListed(v, file), originOf(lines.Origin{Edit: edit, OrEarlier: !isEdit}), sizeOf(file) - sizeOf(earlier)}
}

func readText(reader *lines.Reader, file, earlier history.File) Text {
	if file.Deleted {
		return Text{}
	}
	t := Text{Version: newVersion(reader.View, file, earlier), Exists: true}
	if file.Size > lines.LongestCompared {
		t.WhyNot = "it is longer than 4 MiB"
		return t
	}
	content, err := reader.Text(file)
	if err != nil {
		t.WhyNot = err.Error()
	}
	t.Content = content
	return t
}
