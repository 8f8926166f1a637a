package query

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/moves"
	"sidecar/watch/roots"
	"sidecar/watch/view"
)

// LsRequest is ls's arguments and flags.
type LsRequest struct {
	Names   []Arg
	At      When
	Deleted bool
}

// Listing is what ls --json prints.
type Listing struct {
	Files List[Listed] `json:"files"`
}

// Listed is a file's version or, if it is deleted, the receipt of that with its last size and hash.
type Listed struct {
	Name    event.Text   `json:"name"`
	Size    int64        `json:"size"`
	Hash    event.Digest `json:"hash"`
	Seq     int64        `json:"seq"`
	At      time.Time    `json:"at"`
	Stored  bool         `json:"stored"` // it can be read back
	Link    event.Text   `json:"link,omitempty"`
	Deleted bool         `json:"deleted,omitempty"`
}

func newListed(v view.View, file history.File) Listed {
	return Listed{file.Ref.ID, file.Size, file.Ref.Hash, file.Seq, file.At, v.Available(file), file.Link, file.Deleted}
}

// Ls returns the files that there were at a point, or those that had been deleted and not merely renamed.
func Ls(v view.View, request LsRequest) (listing Listing, err error) {
	asked, err := newScope(v.Snapshot, request.Names)
	if err != nil {
		return listing, err
	}
	at, err := request.At.orImplied(v.Snapshot, request.Names...)
	if err != nil {
		return listing, err
	}
	seq, err := at.resolve(v.Snapshot, v.End().Seq-1)
	if err != nil {
		return listing, err
	}
	finder, tree := moves.NewFinder(v), v.Current()
	if request.Deleted {
		tree = deletedBy(v, finder, seq)
	} else if at.Given {
		tree = v.At(seq)
	}
	for _, top := range asked.tops(slices.Sorted(slices.Values(v.Layout.RootNames()))) {
		files := slices.Collect(tree.Within(top))
		if files == nil && !request.Deleted {
			if file, found := underAnyName(v, finder, top, seq); found {
				files = append(files, file)
			}
		}
		for _, file := range files {
			listing.Files = append(listing.Files, newListed(v, file))
		}
	}
	return listing, nil
}

func deletedBy(v view.View, finder *moves.Finder, seq int64) history.Tree {
	return v.Ever().Map(func(last history.File) (history.File, bool) {
		if last.Seq > seq {
			last, _ = v.Version(last.Name(), seq)
		}
		if !last.Deleted {
			return last, false
		}
		_, isEdit := v.Edit(last.Seq)
		_, moved := finder.To(last)
		return last, isEdit && !moved
	})
}

// FolderRequest asks for what is directly in a folder, or with "" for the roots. Labels stand for slugs both ways.
type FolderRequest struct {
	Name       string
	Prefix     string // of the entries
	Skip, Most int
}

// Folder is a part of one, with the folders first.
type Folder struct {
	Entries []Entry
	Total   int
}

// Entry is a file or a folder that has ever been recorded.
type Entry struct {
	Base     string
	IsFolder bool
	Listed   // of a folder, only the name and whether all of it is deleted
}

// ReadFolder lists a folder.
func ReadFolder(v view.View, request FolderRequest) (folder Folder, _ error) {
	labels := roots.ReadLabels(v.Snapshot)
	dir := labels.Stored(request.Name)
	files, folders := v.Ever().Children(dir)
	if dir == "" {
		for _, root := range v.Roots() {
			if v.Ever().IsDir(string(root.Name)) {
				folders = append(folders, string(root.Name))
			}
		}
	}
	var all []Entry
	for _, base := range folders {
		name := history.Join(dir, base)
		all = append(all, Entry{path.Base(labels.Apply(name)), true, Listed{Name: event.Text(name), Deleted: !v.Current().IsDir(name)}})
	}
	slices.SortFunc(all, func(a, b Entry) int { return cmp.Compare(a.Base, b.Base) })
	for _, file := range files {
		all = append(all, Entry{path.Base(file.Name()), false, newListed(v, file)})
	}
	all = slices.DeleteFunc(all, func(e Entry) bool { return !strings.HasPrefix(e.Base, request.Prefix) })
	rest := all[min(max(request.Skip, 0), len(all)):]
	return Folder{rest[:min(max(request.Most, 0), len(rest))], len(all)}, nil
}
