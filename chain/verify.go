package chain

import (
	"bytes"
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"
)

// Verdict is what verification finds.
type Verdict string

// The first three need no one's help. The rest hold the log for review.
const (
	Intact          Verdict = "intact"
	UncommittedTail Verdict = "uncommitted-tail" // a crash left up to a batch of unsigned bytes
	HeadTorn        Verdict = "head-torn"        // one of the head's two slots is invalid
	ForeignAppend   Verdict = "foreign-append"   // more unsigned bytes than a crash can leave
	Truncated       Verdict = "truncated"        // fewer lines than the head signs
	Altered         Verdict = "altered"          // a line is not the one that was signed
	HeadDamaged     Verdict = "head-damaged"     // neither slot is valid
	Missing         Verdict = "missing"          // a record has existed there, and is gone
	RolledBack      Verdict = "rolled-back"      // a checkpoint kept elsewhere is not a prefix
)

// ForbidsWriting reports whether the record is held until [Restart].
func (v Verdict) ForbidsWriting() bool { return v != Intact && v != UncommittedTail && v != HeadTorn }

// Report is a verdict with its evidence.
type Report struct {
	Verdict Verdict
	Detail  string // in words; empty when intact
	Head    Head   // the newest valid one
	Bad     int64  // for Altered: the first bad receipt
}

// Err returns a [*HoldError] if the verdict holds the log.
func (r Report) Err() error {
	if r.Verdict.ForbidsWriting() {
		return &HoldError{r}
	}
	return nil
}

// HoldError refuses to use a log that failed verification.
type HoldError struct{ Report Report }

func (e *HoldError) Error() string {
	return fmt.Sprintf("the record fails verification (%s): %s", e.Report.Verdict, e.Report.Detail)
}

// Verify checks every line against the signed head, in one pass. Beside a live
// writer it verifies up to the head that it read and ignores what follows.
// An error means that it could not check, and is never a sign of damage.
func Verify(dir string) (Report, error) { return VerifyAgainst(dir, nil) }

// VerifyAgainst is [Verify], and also proves that a checkpoint saved earlier is
// a prefix of the log. A nil checkpoint proves nothing.
func VerifyAgainst(dir string, checkpoint []byte) (Report, error) {
	return besideWriter(dir, func() (*audit, error) { return auditLog(dir, checkpoint) })
}

// VerifyHead checks only the head's signature, in constant time.
func VerifyHead(dir string) (Report, error) {
	return besideWriter(dir, func() (*audit, error) { return auditHead(dir) })
}

// besideWriter runs an audit without mistaking a writer's work for a crash.
func besideWriter(dir string, run func() (*audit, error)) (Report, error) {
	const tries = 3
	for try := 1; ; try++ {
		a, err := run()
		if err != nil {
			return Report{}, err
		}
		if a.Verdict == Intact {
			return a.Report, nil
		}
		// Only a live writer, or one that has signed since, explains what was found.
		busy := HasWriter(dir)
		if again, err := auditHead(dir); err != nil || !bytes.Equal(again.slots.raw, a.slots.raw) {
			busy = true
		}
		switch {
		case busy && (!a.Verdict.ForbidsWriting() || a.Verdict == ForeignAppend):
			return Report{Verdict: Intact, Head: a.Head}, nil
		case !busy || try == tries:
			return a.Report, nil
		}
	}
}

// audit is a report, and what a writer needs to carry on from it.
type audit struct {
	Report
	key   publicKey
	slots slots
	lines stretch // those that are signed, as far as they have been checked
	last  Line    // the last signed line
	tail  int64   // bytes after it
}

func (a *audit) found(verdict Verdict, format string, args ...any) {
	a.Verdict, a.Detail = verdict, fmt.Sprintf(format, args...)
}

// auditHead checks the head's slots and reads no line.
func auditHead(dir string) (*audit, error) {
	err := checkState(dir)
	if errors.Is(err, errGone) {
		return &audit{Report: missing(dir)}, nil
	} else if err != nil {
		return nil, err
	}
	a := &audit{Report: Report{Verdict: Intact}}
	a.key, err = loadPublicKey(dir)
	if errors.Is(err, errBadKey) {
		a.found(HeadDamaged, "the public key is missing or damaged, so no head can be checked")
		return a, nil
	} else if err != nil {
		return nil, err
	}
	if a.slots, err = readSlots(dir, a.key); err != nil {
		return nil, err
	}
	a.Head = a.slots.head
	switch a.slots.valid {
	case [2]bool{false, false}:
		a.found(HeadDamaged, "neither slot of the head holds a validly signed checkpoint")
	case [2]bool{true, false}, [2]bool{false, true}:
		a.found(HeadTorn, "one slot of the head is invalid; the other is whole")
	}
	return a, nil
}

// auditLog checks the head, then every line, then the checkpoint if there is one, and last the tail.
func auditLog(dir string, checkpoint []byte) (*audit, error) {
	a, err := auditHead(dir)
	if err != nil || a.Verdict.ForbidsWriting() {
		return a, err
	}
	saved := Head{Host: a.Head.Host, Root: a.lines.root()}
	if checkpoint != nil {
		saved, err = openCheckpoint(checkpoint, a.key)
		if isOtherKey(err) {
			a.found(RolledBack, "the checkpoint was signed with another key, so this is not the log that it came from")
			return a, nil
		} else if err != nil {
			return nil, fmt.Errorf("the file is not a valid checkpoint, as `sidecar checkpoint` prints one: %w", err)
		}
	}
	rootThen, err := a.checkLines(dir, saved.Size)
	switch {
	case err != nil || a.Verdict.ForbidsWriting():
		return a, err
	case saved.Host != a.Head.Host:
		a.found(RolledBack, "the checkpoint is of chain %s, and this is chain %s", saved.Host, a.Head.Host)
	case saved.Size > a.Head.Size:
		a.found(RolledBack, "the checkpoint signs %d receipts, and the log has only %d", saved.Size, a.Head.Size)
	case saved.Root != rootThen:
		a.found(RolledBack, "the log's first %d receipts are not those that the checkpoint signs", saved.Size)
	default:
		err = a.checkTail(dir)
	}
	return a, err
}

// checkLines reads the signed lines. It returns the root of the first prefix.
func (a *audit) checkLines(dir string, prefix int64) (prefixRoot tlog.Hash, err error) {
	if err := a.checkUntil(dir, min(prefix, a.Head.Size)); err != nil || a.Verdict.ForbidsWriting() {
		return prefixRoot, err
	}
	prefixRoot = a.lines.root()
	if err := a.checkUntil(dir, a.Head.Size); err != nil || a.Verdict.ForbidsWriting() {
		return prefixRoot, err
	}
	if a.lines.root() != a.Head.Root {
		a.foundAltered(a.last.Seq)
		a.Detail += ", or the log was rewritten up to it"
	}
	return prefixRoot, nil
}

// checkUntil extends what has been read. It takes singly the last line, which
// a writer needs, and those that skimming stopped at.
func (a *audit) checkUntil(dir string, until int64) error {
	a.lines.skim(dir, until-1)
	for line, err := range Lines(dir, a.lines.end, until) {
		switch seq := a.lines.end.Seq; {
		case errors.Is(err, errShortLog):
			a.found(Truncated, "receipts %d to %d are missing", seq, a.Head.Size-1)
			if seq == a.Head.Size-1 {
				a.found(Truncated, "receipt %d, the last, is missing", seq)
			}
			return nil
		case err != nil && !errors.Is(err, errLongLine):
			return err
		case err != nil || !hasSeq(line.Bytes, seq):
			a.foundAltered(seq)
			return nil
		case !hasPrev(line.Bytes, a.lines.leaf):
			a.foundAltered(a.blame(dir, line))
			return nil
		}
		a.lines.add(line, line.Leaf())
		if a.lines.end.Seq == until {
			a.last = Line{line.Position, bytes.Clone(line.Bytes)}
		}
	}
	return nil
}

func (a *audit) foundAltered(seq int64) {
	a.Bad = seq
	a.found(Altered, "receipt %d is not the one that was signed", seq)
}

// blame decides which of two lines was changed when the second does not name
// the first: it was the first if the next line, or the head, vouches for the second.
func (a *audit) blame(dir string, second Line) int64 {
	if second.Seq == 0 {
		return 0
	}
	vouched := false
	if end := second.End(); end.Seq < a.Head.Size {
		for next, err := range Lines(dir, end, end.Seq+1) {
			vouched = err == nil && hasPrev(next.Bytes, second.Leaf())
		}
	} else {
		var mended stretch
		for line, err := range Lines(dir, Position{}, second.Seq-1) {
			if err == nil {
				mended.add(line, line.Leaf())
			}
		}
		mended.join(subtree{index: second.Seq - 1, hash: claimedPrev(second.Bytes)})
		mended.add(second, second.Leaf())
		vouched = mended.root() == a.Head.Root
	}
	if vouched {
		return second.Seq - 1
	}
	return second.Seq
}

// checkTail judges the bytes that follow the signed lines.
func (a *audit) checkTail(dir string) error {
	segments, err := listSegments(dir)
	a.tail = bytesAfter(segments, a.lines.end)
	switch {
	case err != nil:
		return err
	case a.tail > MaxBatch:
		a.found(ForeignAppend, "%d unsigned bytes follow the last receipt, more than a crash can leave", a.tail)
	case a.tail > 0:
		a.found(UncommittedTail, "%d unsigned bytes follow the last receipt, as a crash leaves them", a.tail)
	}
	return nil
}
