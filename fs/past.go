package fs

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"sidecar/chain/history"
)

// points is at/. Any point can be looked up in it, and the days are listed.
type points struct{}

func (points) list(v *view) ([]child, error) {
	return history.Ask(v.past, func(s *history.Snapshot) (days []child) {
		for _, day := range s.Days(time.Local) {
			days = append(days, child{day, node{folder: points{}, uncached: true}})
		}
		return days
	})
}

func (points) lookup(v *view, name string) (found node, err error) {
	point, err := history.ParsePoint(name, time.Now())
	if err != nil {
		return found, fs.ErrNotExist
	}
	err = v.past.View(func(s *history.Snapshot) error {
		seq, err := s.Resolve(point)
		if err != nil {
			return fs.ErrNotExist
		}
		// A receipt always means the same tree. A time may come to mean a later one.
		found = folderNode(treeFolder{tree: pastTree{seq}})
		found.uncached = !point.Time.IsZero()
		return nil
	})
	return found, err
}

// versionsFolder is a folder of history/. A name has been a file, a folder or
// both, so it holds that file's versions and the names that have been below it.
type versionsFolder struct{ name string }

// withVersions returns the names that have a version to show.
func withVersions(s *history.Snapshot) history.Tree {
	return s.Ever().Map(func(latest history.File) (history.File, bool) {
		if s.Available(latest) {
			return latest, true
		}
		for version := range s.Versions(latest.Name()) {
			if s.Available(version) {
				return version, true
			}
		}
		return latest, false
	})
}

// versionChild pads the number, so that the names sort in order.
func versionChild(version history.File) child {
	n := versionNode(version)
	n.modTime = version.At // so that ls -t sorts them
	const longestExtension = 200
	extension := path.Ext(version.Name())
	if len(extension) > longestExtension {
		extension = ""
	}
	return child{fmt.Sprintf("%09d-%s%s", version.Seq, version.At.UTC().Format(history.CompactTime), extension), n}
}

func (f versionsFolder) below(base string) child {
	return child{base, folderNode(versionsFolder{history.Join(f.name, base)})}
}

func (f versionsFolder) list(v *view) ([]child, error) {
	return history.Ask(v.past, func(s *history.Snapshot) (children []child) {
		if f.name == "" {
			for _, root := range s.Roots() {
				if withVersions(s).IsDir(string(root.Name)) {
					children = append(children, f.below(string(root.Name)))
				}
			}
			return children
		}
		files, names := withVersions(s).Children(f.name)
		for _, file := range files {
			names = append(names, path.Base(file.Name()))
		}
		slices.Sort(names)
		for _, base := range slices.Compact(names) {
			children = append(children, f.below(base))
		}
		for version := range s.Versions(f.name) {
			if !version.Deleted && s.Available(version) {
				children = append(children, versionChild(version))
			}
		}
		return children
	})
}

func (f versionsFolder) lookup(v *view, base string) (found node, err error) {
	err = v.past.View(func(s *history.Snapshot) error {
		digits, _, _ := strings.Cut(base, "-")
		if seq, err := strconv.ParseInt(digits, 10, 64); err == nil {
			version, ok := s.At(seq).File(f.name)
			if ok && s.Available(version) && strings.TrimLeft(versionChild(version).name, "0") == strings.TrimLeft(base, "0") {
				found = versionChild(version).node
				return nil
			}
		}
		for range withVersions(s).Within(history.Join(f.name, base)) {
			found = f.below(base).node
			return nil
		}
		return fs.ErrNotExist
	})
	return found, err
}
