package watch

import (
	"context"
	"fmt"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// SetPinned makes one file a pin or an ordinary file, and reports whether that
// was news. A new pin is approved as last recorded, unless it has a change pending.
func (r *Recorder) SetPinned(ctx context.Context, name string, pinned bool, actor history.Actor) (changed bool, err error) {
	err = r.exclusively(ctx, func() error {
		var records []history.Record
		err := r.store.View(func(s *history.Snapshot) (err error) {
			records, changed, err = r.pinSetting(s, name, pinned, actor)
			return err
		})
		if err == nil {
			err = r.commitPolicy(records...)
		}
		if err != nil {
			return err
		}
		return r.review(nil, nil)
	})
	return changed, err
}

func (r *Recorder) pinSetting(s *history.Snapshot, name string, pinned bool, actor history.Actor) ([]history.Record, bool, error) {
	l := r.layout.Load()
	p, isPin := findPin(r.recordedPins(s), name)
	file, exists := s.Current().File(name)
	switch root, _ := l.find(name); {
	case s.Current().IsDir(name):
		return nil, false, fmt.Errorf("%s is a folder; name one file, or use a pin pattern", name)
	case root == nil || !exists && !isPin:
		return nil, false, fmt.Errorf("%s is not a watched file", name)
	}
	p.Name, p.Path = name, s.RealPath(name)
	wasWhole := p.Now != nil && p.Now.Whole
	var records []history.Record
	if setting, set := l.settings[p.Path]; !set || setting != pinned {
		records = append(records, history.PinSetting{Actor: actor, Name: event.Text(name), Path: event.Text(p.Path), From: isPin, To: pinned})
	}
	if !pinned {
		if p.Was() != nil {
			records = append(records, approval(actor, history.ByOwner, p, nil))
		}
		return records, isPin, nil
	}
	if exists && !wasWhole && p.Standing() == "" {
		hops, _ := s.Follow(file, s.Current().File)
		for _, version := range append([]history.File{file}, hops...) {
			// What a link leads to becomes a pin with it.
			other, known := findPin(r.recordedPins(s), version.Name())
			if version.Name() == name || !known && !l.unpinned(version.Name()) {
				other.Name, other.Path = version.Name(), s.RealPath(version.Name())
				records = append(records, approval(actor, history.ByOwner, other, &history.Approved{File: version, Whole: true}))
			}
		}
	}
	return records, !wasWhole, nil
}
