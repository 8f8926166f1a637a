package shell

import (
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// Effect is what a write leaves of a file.
type Effect int

// The effects. One is Untold also where the line has taken care: it has
// copied the file's text first, or writes only after a test of the file.
const (
	Untold    Effect = iota
	Removes          // the file is gone
	Moves            // its text lives on under another name
	Replaces         // it holds Text
	Copies           // it holds what its source does
	Truncates        // it holds some program's output
)

// care is what a line has done with the paths that it names, so far.
type care struct {
	read     map[string]bool
	captured map[string]bool // read within $(…), and so before any redirection
	tested   map[string]bool
}

func newCare() care {
	return care{read: map[string]bool{}, captured: map[string]bool{}, tested: map[string]bool{}}
}

// heed notes the files that a command tests, or whose text it may carry elsewhere.
func (w *walker) heed(c call) {
	switch program := c.program(); {
	case among(program, "[ test"):
		w.mark(w.care.tested, c.dir, c.args[1:])
	case among(program, "cp mv rsync install"):
		sources, _ := endpoints(getopt(c.args[1:], "t target-directory"))
		w.mark(w.care.read, c.dir, sources)
	case !among(program, "rm unlink truncate tee sponge ls wc stat file du mkdir touch chmod echo printf git"):
		w.mark(w.care.read, c.dir, c.args[1:])
	}
}

func (w *walker) mark(paths map[string]bool, dir Dir, words []word) {
	for _, a := range words {
		if a.placed(dir) && w.spend(len(dir.Path)+len(a.text)) {
			name := joinUnlessAbs(dir.Path, a.text)
			paths[name] = true
			w.care.captured[name] = w.care.captured[name] || w.capturing
		}
	}
}

// heedTest is for [[ … ]].
func (w *walker) heedTest(x syntax.TestExpr) {
	defer w.ascend()
	if !w.descend() {
		return
	}
	switch x := x.(type) {
	case *syntax.BinaryTest:
		w.heedTest(x.X)
		w.heedTest(x.Y)
	case *syntax.UnaryTest:
		w.heedTest(x.X)
	case *syntax.ParenTest:
		w.heedTest(x.X)
	case *syntax.Word:
		w.mark(w.care.tested, w.dir, []word{w.value(x)})
	}
}

// heeded returns what is left of a write's effect, given the care that the line has taken.
func (w *walker) heeded(how Write, target word) Effect {
	if how.Effect == Moves {
		return Moves
	}
	isFolder := how.Tree && how.Effect == Removes && target.glob == "" && path.Ext(how.Path) == ""
	isCarried := w.care.read[how.Path] && !isFolder
	if how.Append || target.some || isCarried || how.Effect != Removes && w.care.tested[how.Path] {
		return Untold
	}
	return how.Effect
}

// pour gives a write its command's output, now that this is known.
func (w *walker) pour(write *Write, out stream) {
	hasText := out.known || out.rough
	if hasText {
		write.Text = out.text
	}
	switch {
	case write.Effect != Truncates:
	case w.care.captured[write.Path]:
		write.Effect = Untold
	case hasText:
		write.Effect = Replaces
	}
}

// takesOutput tells a redirection of what a command prints from one of its errors.
func takesOutput(r *syntax.Redirect) bool {
	operators := []syntax.RedirOperator{syntax.RdrOut, syntax.RdrClob, syntax.RdrAll, syntax.AppOut, syntax.AppAll}
	return (r.N == nil || r.N.Value == "1") && slices.Contains(operators, r.Op)
}
