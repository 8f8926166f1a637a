package scan

import (
	"errors"

	"sidecar/chain/history"
	"sidecar/memory"
)

// whyWithheld has the reason to give for each kind of file that is left out, and yet could be memory.
var whyWithheld = map[memory.Verdict]error{
	memory.Database:         errors.New("a database whose name or folder suggests an agent's own transcripts or keys, so it is not opened"),
	memory.UnlistedDatabase: errors.New("a database in an agent's home, a project or a skill, where none is opened"),
	memory.PinnedDatabase:   errors.New("a database that would be a pin, which no *.sqlite or state.db can be"),
	memory.SoundsSecret:     errors.New("its name suggests credentials, so it is not opened"),
	memory.SoundsTranscript: errors.New("its name suggests a transcript, so it is not opened"),
}

// leaveOut takes a file that is not selected out of the record, and names it if it could be memory.
func (w *walk) leaveOut(e entry, verdict memory.Verdict) error {
	err := w.removeFile(e, true)
	if err != nil || whyWithheld[verdict] == nil {
		return err
	}
	return w.block(e.rel, whyWithheld[verdict], true)
}

// signsIn returns what suggests an agent in a folder. What was ever recorded there
// counts too, or an agent that wipes its memory would have its keys opened.
func (w *walk) signsIn(folder string) memory.Signs {
	known, ok := w.signs.Load(folder)
	if ok {
		return known.(memory.Signs)
	}
	signs := memory.SignsIn(func(name string) bool {
		rel := history.Join(folder, name)
		_, err := w.door.Load().Stat(rel)
		return err == nil || w.everHeld(w.root.NameOf(rel))
	})
	w.signs.Store(folder, signs)
	return signs
}

// everHeld errs towards yes, which keeps a doubtful file shut.
func (w *walk) everHeld(name string) bool {
	held, err := history.Ask(w.Past, func(s *history.Snapshot) bool {
		_, isFile := s.Ever().File(name)
		return isFile || s.Ever().IsDir(name)
	})
	return held || err != nil
}
