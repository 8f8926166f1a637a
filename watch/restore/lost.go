package restore

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"sidecar/chain/history"
	"sidecar/watch/alarm"
	"sidecar/watch/text"
)

// injury is a version that lost text, and the one that the damage left.
type injury struct{ good, damaged history.File }

// lostFile plans to give one file back what it lost in some incidents. It keeps the lines that came with
// the damage, and all that the file has gained since. Its pinned blocks become those approved, if any are.
func (p *planner) lostFile(losses []history.LostFile, approved *history.Approved) {
	name := string(losses[0].Name)
	if p.covers(name) {
		return
	}
	now, _ := p.Ever().File(name)
	injuries := p.unmended(losses, now)
	switch {
	case len(injuries) == 0:
		p.leave(name)
		return
	case len(injuries) == 1 && now.Deleted && (approved == nil || slices.Equal(injuries[0].good.Blocks, approved.Blocks)),
		injuries[0].good.IsLink(), now.IsLink() && !now.Deleted, !now.Ref.Stored && !now.Deleted:
		p.version(name, injuries[0].good)
		return
	}
	if p.lostDatabase(injuries, now) {
		return
	}
	content, err := p.heal(injuries, now, approved)
	if err != nil {
		p.refuse(name, err)
		return
	}
	step := mergedStep(now, content)
	switch good := injuries[0].good; {
	case step.To.SameContent(good):
		step = Step{Name: name, To: good}
	case now.Deleted:
		step = mergedStep(good, content)
	}
	present, _ := p.read(now)
	step.Drops = dropped(present, content)
	p.add(step)
}

// unmended returns the injuries whose text a file still lacks, the latest first.
func (p *planner) unmended(losses []history.LostFile, now history.File) (injuries []injury) {
	var shredded []injury
	for _, lost := range losses {
		damaged, _ := p.Version(now.Name(), lost.After)
		for _, seq := range lost.Sources() {
			good, _ := p.Version(now.Name(), seq)
			switch {
			case alarm.Mended(good, damaged, now, p.Read, nil):
			case good.IsLink() || p.Available(good):
				injuries = append(injuries, injury{good, damaged})
			default:
				shredded = append(shredded, injury{good, damaged})
			}
		}
	}
	if len(injuries) == 0 {
		return shredded // so that the plan says why nothing can be done
	}
	slices.SortFunc(injuries, func(a, b injury) int { return cmp.Compare(b.good.Seq, a.good.Seq) })
	return injuries
}

// heal undoes the latest injury first, so that the oldest text ends up on top.
func (p *planner) heal(injuries []injury, now history.File, approved *history.Approved) ([]byte, error) {
	content, err := p.read(now)
	if err == nil && len(now.Blocks) > 0 && !now.Deleted {
		content, err = p.withBlocks(content, approved) // first, so that what was put into a block is not woven in as a new fact
	}
	if err != nil {
		return nil, err
	}
	for i, injury := range injuries {
		good, err := p.read(injury.good)
		if err != nil {
			return nil, err
		}
		if i > 0 && !canWeave(now.Name(), good, content) && text.SyntaxOf(good) != text.Document {
			break // of two whole versions, the later is the one to have
		}
		damaged, _ := p.read(injury.damaged) // it may have been purged, and only tells later edits apart
		content, err = undo(now.Name(), good, damaged, content)
		if errors.Is(err, errConflict) {
			return nil, fmt.Errorf("%w, from show --at %d", err, injury.good.Seq)
		} else if err != nil {
			return nil, err
		}
	}
	return p.withBlocks(content, approved)
}

// undo picks the merge that suits a file. Two texts of code or settings do not add up to one, so there the older comes back.
func undo(name string, good, damaged, now []byte) ([]byte, error) {
	damaged, now = repaired(name, good, damaged), repaired(name, good, now)
	if isJSONL(name, good) {
		good = text.WholeRecords(good) // it may have been caught in mid-append
	}
	if len(bytes.TrimSpace(now)) == 0 {
		return good, nil
	}
	if mended, ok := ungarble(name, good, damaged, now); ok {
		return mended, nil
	}
	if canWeave(name, good, now) {
		if bytes.Equal(damaged, now) && len(text.Lines(now).Minus(text.Lines(good))) == 0 {
			return good, nil // it was only cut
		}
		return weave(good, damaged, now), nil
	}
	if woven, isJSON := weaveJSON(good, damaged, now); isJSON {
		return woven, nil
	}
	// A merge by lines would not make broken JSON parse.
	if bytes.Equal(damaged, now) || text.IsJSON(name) && text.SyntaxOf(good) == text.Document {
		return good, nil
	}
	return merge(good, damaged, now)
}

// notes are the extensions of files whose lines stand by themselves.
var notes = []string{"", ".md", ".mdc", ".mdx", ".markdown", ".txt", ".text", ".org", ".rst", ".adoc", ".log", ".jsonl", ".ndjson", ".csv", ".tsv"}

func canWeave(name string, good, now []byte) bool {
	extension := strings.ToLower(path.Ext(strings.TrimPrefix(path.Base(name), ".")))
	isScript := bytes.HasPrefix(good, []byte("#!"))
	return (slices.Contains(notes, extension) || isJSONL(name, good)) && !isScript && text.CanJoin(good, now)
}

func (p *planner) withBlocks(content []byte, approved *history.Approved) ([]byte, error) {
	if approved == nil {
		return content, nil
	}
	wanted, err := p.read(approved.File)
	if err != nil {
		return nil, err
	}
	return putBlocksBack(wanted, content)
}

// dropped counts the lines of a text whose words another lacks.
func dropped(present, restored []byte) int {
	lacking := text.Lines(present).Minus(text.Lines(restored))
	if len(lacking) == 0 || text.IsBinary(present) {
		return 0
	}
	return len(lacking.Minus(text.NewWording(restored).Keeps(present, text.Prose, lacking)))
}
