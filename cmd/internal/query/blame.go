package query

import (
	"fmt"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/cmd/internal/exit"
	"sidecar/watch/lines"
	"sidecar/watch/moves"
	"sidecar/watch/view"
)

// VersionRequest names a file, and the point of one of its versions if that is not the latest.
type VersionRequest struct {
	Name Arg
	At   When
}

// find follows renames both ways, and links to what is recorded.
func (r VersionRequest) find(v view.View, finder *moves.Finder) (history.File, error) {
	name, err := NameOf(v, r.Name)
	if err != nil {
		return history.File{}, err
	}
	at, err := r.At.orImplied(v.Snapshot, r.Name)
	if err != nil {
		return history.File{}, err
	}
	seq, err := at.resolve(v.Snapshot, v.End().Seq-1)
	if err != nil {
		return history.File{}, err
	}
	file, found := underAnyName(v, finder, name, seq)
	if !found {
		return file, whyAbsent(v, name, seq, false)
	}
	if hops, arrives := v.Follow(file, v.At(seq).File); file.IsLink() && arrives {
		file = hops[len(hops)-1]
	}
	return file, nil
}

// underAnyName returns the version, as of a receipt, of the file that had a name then or had it last.
func underAnyName(v view.View, finder *moves.Finder, name string, seq int64) (history.File, bool) {
	if file, exists := v.At(seq).File(name); exists {
		return file, true
	}
	last, known := v.Ever().File(name)
	if !known {
		return last, false
	}
	for file := range finder.Back(finder.Latest(last)) {
		if file.Seq <= seq {
			return file, !file.Deleted
		}
	}
	return last, false
}

// BlameRequest is blame's argument and flags.
type BlameRequest struct {
	VersionRequest
	From, To int // lines, from 1; a zero is no bound
}

// Blamed is what blame --json prints.
type Blamed struct {
	Name  event.Text       `json:"name"`
	Lines List[BlamedLine] `json:"lines"`
}

// BlamedLine is a line, and the receipt that brought it.
type BlamedLine struct {
	Line int        `json:"line"`
	Text event.Text `json:"text"`
	Origin
}

// Blame says who wrote each line of a version.
func Blame(v view.View, request BlameRequest) (Blamed, error) {
	reader := lines.NewReader(v)
	defer reader.Close()
	file, err := request.find(v, reader.Moves)
	if err != nil {
		return Blamed{}, err
	}
	all, err := reader.Blame(file)
	if err != nil {
		return Blamed{}, fmt.Errorf("%s has no lines to blame: %w", file.Name(), err)
	}
	if request.From > len(all) {
		return Blamed{}, exit.Usagef("%s has no line %d; its last is %d", file.Name(), request.From, len(all))
	}
	blamed := Blamed{Name: file.Ref.ID}
	for i, line := range all {
		if number := i + 1; number >= request.From && (request.To == 0 || number <= request.To) {
			blamed.Lines = append(blamed.Lines, BlamedLine{number, event.Text(line.Text), originOf(*line.Origin)})
		}
	}
	return blamed, nil
}
