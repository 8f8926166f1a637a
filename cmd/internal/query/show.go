package query

import (
	"fmt"
	"slices"
	"strconv"

	"sidecar/chain/history"
	"sidecar/cmd/internal/exit"
	"sidecar/watch/restore"
	"sidecar/watch/view"
)

// ShowRequest names a version: the latest, the one at a point, or the approved one.
type ShowRequest struct {
	Name     Arg
	At       When
	Approved bool
}

// Shown is a version and its bytes.
type Shown struct {
	File    history.File
	Content []byte
}

// Show returns a recorded version.
func Show(v view.View, request ShowRequest) (Shown, error) {
	name, err := NameOf(v, request.Name)
	if err != nil {
		return Shown{}, err
	}
	at, err := request.At.orImplied(v.Snapshot, request.Name)
	if err != nil {
		return Shown{}, err
	}
	seq, err := at.resolve(v.Snapshot, v.End().Seq-1)
	if err != nil {
		return Shown{}, err
	}
	tree := v.At(seq)
	if request.Approved {
		tree = v.Approved()
	}
	file, ok := tree.File(name)
	if !ok {
		return Shown{}, whyAbsent(v, name, seq, request.Approved)
	}
	if file.IsLink() {
		hops, isSecondName := v.Follow(file, tree.File)
		if !isSecondName {
			return Shown{}, fmt.Errorf("%s is a link to %s, which is not recorded", name, file.Link)
		}
		file = hops[len(hops)-1]
	}
	if !file.Ref.Stored {
		return Shown{}, fmt.Errorf("%s was fingerprinted but not stored: %w", name, file.Withheld)
	}
	file, content, err := restore.WithLog(v, file, seq)
	if err != nil {
		return Shown{}, fmt.Errorf("%s cannot be shown: %w", name, err)
	}
	if content == nil {
		content, err = v.Past.Read(file)
	}
	return Shown{file, content}, err
}

func whyAbsent(v view.View, name string, seq int64, approved bool) error {
	last, existed := v.Version(name, seq)
	_, isFile := v.Ever().File(name)
	obstacles := v.Obstacles()
	blocked := slices.IndexFunc(obstacles, func(o history.Obstacle) bool { return string(o.Name) == name })
	switch {
	case !isFile && blocked >= 0 && !v.Ever().IsDir(name):
		return fmt.Errorf("%s was not read: %w", name, obstacles[blocked].Reason)
	case !isFile && v.Ever().IsDir(name):
		return fmt.Errorf("%s is a folder; name one file in it", name)
	case !isFile:
		return errUnrecorded(name)
	case approved:
		return fmt.Errorf("%s has no approved version", name)
	case existed:
		fate := "was deleted"
		if root, rel := v.Layout.Find(name); root != nil && (!root.Files.Reaches(rel) || !root.Files.Selects(rel, last.IsLink())) {
			fate = "was left out"
		}
		return &exit.Error{
			Code: exit.Attention, Message: fmt.Sprintf("%s %s, at receipt %d", name, fate, last.Seq),
			Next: []string{"show", name, "--at", strconv.FormatInt(last.Seq-1, 10)},
		}
	}
	return &exit.Error{Code: exit.Attention, Message: name + " had not been recorded at that point", Next: []string{"log", name}}
}
