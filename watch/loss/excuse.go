package loss

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/git"
	"sidecar/watch/alarm"
	"sidecar/watch/text"
)

// judgeWithExcuses leaves out of a case what an agent meant, and what git did and
// can undo. It asks about those only if that could change the verdict.
func (j judge) judgeWithExcuses(c alarm.Case) alarm.Verdict {
	k := &keeper{judge: j, readers: git.Readers{Limit: gitTime}, recent: sync.OnceValue(j.recentIncidents)}
	defer k.readers.Close()
	if c.Discarded == nil {
		c.Discarded = k.discarded
	}
	verdict := j.Settings.Loss.Judge(c)
	if len(verdict.Lost)+len(verdict.Tidied) == 0 {
		return verdict
	}
	excused, differs := excuse(c, j.intents(c), k)
	if !differs {
		return verdict
	}
	return j.Settings.Loss.Judge(excused)
}

// excuse returns a case whose histories begin at their last change that is excused.
func excuse(c alarm.Case, meant intents, k *keeper) (excused alarm.Case, differs bool) {
	trim := func(versions []history.File) []history.File {
		rest := k.sinceGit(meant.since(versions))
		differs = differs || len(rest) < len(versions)
		return rest
	}
	excused = c
	excused.Burst = nil
	for _, versions := range c.Burst {
		excused.Burst = append(excused.Burst, trim(versions))
	}
	var day [][]history.File
	for _, ends := range c.Day() {
		name := ends[0].Name()
		if !k.mayBeGits(name) && len(meant(name)) == 0 {
			day = append(day, ends)
			continue
		}
		rest := trim(c.Since(ends[0]))
		peak := slices.MaxFunc(rest, func(a, b history.File) int { return cmp.Compare(a.Size, b.Size) })
		if history.Shrinks(peak, ends[1]) {
			day = append(day, []history.File{peak, ends[1]})
		}
	}
	excused.Day = func() [][]history.File { return day }
	excused.Kept = text.NewSet(k.kept)
	return excused, differs || len(k.kept) > 0
}

// intents gives those for a name.
type intents func(name string) []history.Intent

// intents gives none in a memory that has been wiped: that is not an agent's to decide.
func (j judge) intents(c alarm.Case) intents {
	if !j.Settings.AcceptMeant || c.HasOnlyPins() {
		return func(string) []history.Intent { return nil }
	}
	spooled := map[event.Text][]history.Intent{}
	for _, meant := range history.SpooledMeant(j.Past.Dir()) {
		spooled[meant.Name] = append(spooled[meant.Name], history.Intent{Meant: meant, At: time.Now()})
	}
	return func(name string) []history.Intent { return slices.Concat(j.Intents(name), spooled[event.Text(name)]) }
}

// since returns a file's versions from the last that an agent meant. A loss before that still counts.
func (meant intents) since(versions []history.File) []history.File {
	all := meant(versions[0].Name())
	start := 0
	for i := 1; i < len(versions) && len(all) > 0; i++ {
		isMeant := slices.ContainsFunc(all, func(intent history.Intent) bool { return fulfils(intent, versions[start:i], versions[i]) })
		if isMeant {
			start = i
		}
	}
	return versions[start:]
}

// fulfils reports whether a version is the outcome of a call that was meant, and only of that.
func fulfils(intent history.Intent, earlier []history.File, next history.File) bool {
	const lifetime = 10 * time.Minute
	if cmp.Or(next.At, time.Now()).Sub(intent.At).Abs() > lifetime {
		return false
	}
	last := earlier[len(earlier)-1]
	if last.Size == 0 && len(earlier) > 1 { // half of a save
		earlier = earlier[:len(earlier)-1]
		last = earlier[len(earlier)-1]
	}
	wasCutBefore := slices.ContainsFunc(earlier, func(f history.File) bool { return 2*f.Size > 3*last.Size })
	isExact := !next.Deleted && next.Ref.Hash == intent.To
	// A host may add to what it was told to write, as a stamp in the front matter.
	isAbout := last.Ref.Hash == intent.From && (intent.To == event.Digest{} || !next.Deleted && next.Size >= intent.Size)
	return (isExact || isAbout) && !wasCutBefore
}
