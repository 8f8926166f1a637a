package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// walker follows a line in the order that a shell would run it. Its methods
// take implied: whether the line's success implies that of the part in hand.
type walker struct {
	Line
	scope
	given     map[string]string
	functions map[string]*syntax.Stmt
	mayQuit   bool // the shell may already have left with success
	depth     int
	work      int
	care      care
}

// scope is what a subshell copies, and loses when it ends.
type scope struct {
	dir, previous Dir
	pushed        *pushedDir
	vars          *binding
	errexit       bool
	pipefail      bool
	capturing     bool // within $(…)
	tested        bool // within a condition, where errexit does nothing
}

type pushedDir struct {
	dir   Dir
	below *pushedDir
}

func newWalker(vars map[string]string) *walker {
	return &walker{given: vars, care: newCare(), scope: scope{dir: Dir{Path: "."}, previous: Dir{Unknown: true}}}
}

// spend reports whether the walk may go on.
func (w *walker) spend(work int) bool {
	w.work += work
	if w.work > maxWork && w.Err == nil {
		w.Err = errTooComplex
	}
	return w.Err == nil
}

// repeat charges for going over a stretch of source once more.
func (w *walker) repeat(from, to syntax.Pos) bool {
	return w.spend(4 * max(1, int(to.Offset())-int(from.Offset())))
}

// descend reports whether the walk may go one level down, and must be paired with ascend.
func (w *walker) descend() bool {
	w.depth++
	if w.depth > maxDepth && w.Err == nil {
		w.Err = errTooDeep
	}
	return w.spend(stepWork)
}

func (w *walker) ascend() { w.depth-- }

func (w *walker) subshell(walk func()) {
	outer := w.scope
	walk()
	w.scope = outer
}

// perhaps follows code that may not run. What it changes is unknown afterwards.
func (w *walker) perhaps(walk func()) {
	before := w.scope
	walk()
	w.distrustOptionsSince(before)
	after := w.scope
	w.dir, w.previous, w.pushed, w.vars = before.dir, before.previous, before.pushed, before.vars
	if after.dir != before.dir {
		w.dir = Dir{Unknown: true}
	}
	for b := after.vars; b != before.vars && w.spend(stepWork); b = b.older {
		w.forget(b.name)
	}
}

// distrustOptionsSince drops the options turned on by code that may not run.
func (w *walker) distrustOptionsSince(before scope) {
	w.errexit = w.errexit && before.errexit
	w.pipefail = w.pipefail && before.pipefail
}

func (w *walker) condition(walk func()) {
	tested := w.tested
	w.tested = true
	walk()
	w.tested = tested
}

func (w *walker) list(stmts []*syntax.Stmt, implied bool) stream {
	var out stream
	for i, s := range stmts {
		out = w.stmt(s, stream{}, implied && (i == len(stmts)-1 || w.failureEndsShell(s)))
	}
	if len(stmts) > 1 {
		return stream{}
	}
	return out
}

func (w *walker) failureEndsShell(s *syntax.Stmt) bool {
	switch cmd := s.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.AndStmt || cmd.Op == syntax.OrStmt {
			return cmd.Op == syntax.OrStmt && exitsFailing(cmd.Y)
		}
	case *syntax.CallExpr, *syntax.Subshell:
	case *syntax.TimeClause:
		return cmd.Stmt != nil && w.failureEndsShell(cmd.Stmt)
	default:
		return false
	}
	return w.errexit && !w.tested
}

// exitsFailing is whether s, run after a failure, ends the shell with one.
func exitsFailing(s *syntax.Stmt) bool {
	block, inBlock := s.Cmd.(*syntax.Block)
	if inBlock && !s.Background && len(block.Stmts) > 0 {
		for _, earlier := range block.Stmts[:len(block.Stmts)-1] {
			if name := literalProgram(earlier); name == "" || name == "exit" || name == "return" || name == "exec" {
				return false
			}
		}
		s = block.Stmts[len(block.Stmts)-1]
	}
	if s.Background || literalProgram(s) != "exit" {
		return false
	}
	args := s.Cmd.(*syntax.CallExpr).Args
	if len(args) == 1 || isLastStatus(args[1]) {
		return !inBlock
	}
	return isFailure(args[1].Lit())
}

func isLastStatus(x *syntax.Word) bool {
	p, ok := x.Parts[0].(*syntax.ParamExp)
	return ok && len(x.Parts) == 1 && p.Short && p.Param != nil && p.Param.Value == "?"
}

func isFailure(status string) bool {
	n, err := strconv.Atoi(status)
	return err == nil && n%256 != 0
}

func literalProgram(s *syntax.Stmt) string {
	if cmd, ok := s.Cmd.(*syntax.CallExpr); ok && len(cmd.Args) > 0 {
		return cmd.Args[0].Lit()
	}
	return ""
}

func (w *walker) stmt(s *syntax.Stmt, in stream, implied bool) (out stream) {
	defer w.ascend()
	if !w.descend() {
		return stream{}
	}
	var outputs []int // the writes that take what it prints
	for _, r := range s.Redirs {
		first := len(w.Writes)
		in = w.redirect(r, in)
		if len(w.Writes) > first && takesOutput(r) {
			outputs = append(outputs, len(w.Writes)-1)
		}
	}
	switch {
	case s.Background:
		w.subshell(func() { w.command(s.Cmd, in, false) })
	case s.Negated:
		w.condition(func() { w.command(s.Cmd, in, false) })
	default:
		out = w.command(s.Cmd, in, implied)
	}
	for _, i := range outputs {
		w.pour(&w.Writes[i], out)
	}
	return out
}

func (w *walker) command(cmd syntax.Command, in stream, implied bool) (out stream) {
	switch cmd := cmd.(type) {
	case nil:
		return stream{known: true}
	case *syntax.TestClause:
		w.heedTest(cmd.X)
	case *syntax.CallExpr:
		return w.simple(cmd, in, implied)
	case *syntax.BinaryCmd:
		return w.binary(cmd, in, implied)
	case *syntax.Block:
		return w.list(cmd.Stmts, implied)
	case *syntax.Subshell:
		w.subshell(func() { out = w.list(cmd.Stmts, implied) })
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return w.stmt(cmd.Stmt, in, implied)
		}
	case *syntax.CoprocClause:
		w.subshell(func() { w.stmt(cmd.Stmt, stream{}, false) })
	case *syntax.IfClause:
		w.branches(cmd)
	case *syntax.WhileClause:
		w.condition(func() { w.list(cmd.Cond, false) })
		w.perhaps(func() { w.list(cmd.Do, false) })
	case *syntax.ForClause:
		w.perhaps(func() { w.loop(cmd) })
	case *syntax.CaseClause:
		w.substitutions(cmd.Word)
		for _, item := range cmd.Items {
			w.perhaps(func() { w.list(item.Stmts, false) })
		}
	case *syntax.DeclClause:
		for _, a := range cmd.Args {
			w.assign(a, false)
		}
	case *syntax.FuncDecl:
		if w.functions == nil {
			w.functions = map[string]*syntax.Stmt{}
		}
		if cmd.Name != nil {
			w.functions[cmd.Name.Value] = cmd.Body
		}
	default:
		w.substitutions(cmd)
	}
	return out
}

func (w *walker) binary(cmd *syntax.BinaryCmd, in stream, implied bool) (out stream) {
	switch cmd.Op {
	case syntax.AndStmt:
		w.condition(func() { w.stmt(cmd.X, in, implied) })
		before := w.scope
		w.stmt(cmd.Y, stream{}, implied)
		if !implied {
			w.distrustOptionsSince(before)
		}
	case syntax.OrStmt:
		before, failing := w.dir, exitsFailing(cmd.Y)
		w.condition(func() { w.stmt(cmd.X, in, implied && failing) })
		after := w.dir
		if literalProgram(cmd.X) != "" {
			w.dir = before // Y runs only if a cd failed
		}
		start, mayQuit := w.dir, w.mayQuit
		w.perhaps(func() { w.stmt(cmd.Y, stream{}, false) })
		if w.dir == start {
			w.dir = after
		}
		if failing {
			w.mayQuit = mayQuit
		}
	default:
		w.subshell(func() { out = w.stmt(cmd.X, in, implied && w.pipefail) })
		w.subshell(func() { out = w.stmt(cmd.Y, out, implied) })
	}
	return out
}

func (w *walker) branches(cmd *syntax.IfClause) {
	defer w.ascend()
	if !w.descend() {
		return
	}
	w.condition(func() { w.list(cmd.Cond, false) })
	start := w.dir
	w.perhaps(func() { w.list(cmd.Then, false) })
	if cmd.Else != nil {
		afterThen := w.dir
		w.dir = start
		w.perhaps(func() { w.branches(cmd.Else) })
		if afterThen.Unknown {
			w.dir = afterThen
		}
	}
}

// loop follows the body once for each item, so that its variable is known.
func (w *walker) loop(cmd *syntax.ForClause) {
	iter, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		w.substitutions(cmd.Loop)
		w.list(cmd.Do, false)
		return
	}
	items := w.fields(iter.Items)
	if len(items) == 0 {
		items = []word{unknownWord()}
	}
	for _, item := range items {
		if !w.repeat(cmd.DoPos, cmd.DonePos) {
			return
		}
		w.bind(iter.Name.Value, item)
		w.list(cmd.Do, false)
	}
}

// substitutions follows the commands within a node whose value does not matter.
func (w *walker) substitutions(node syntax.Node) {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case nil:
			w.ascend()
		case *syntax.CmdSubst:
			w.substitute(n.Stmts, false)
		case *syntax.ProcSubst:
			w.substitute(n.Stmts, false)
		default:
			if w.descend() {
				return true
			}
			w.ascend()
		}
		return false
	})
}

func (w *walker) substitute(stmts []*syntax.Stmt, implied bool) word {
	var out stream
	w.subshell(func() {
		w.errexit, w.capturing = false, true
		out = w.list(stmts, implied)
	})
	switch {
	case len(out.paths) == 1:
		return out.paths[0]
	case out.known:
		return word{text: strings.TrimRight(out.text, "\n")}
	}
	return unknownWord()
}

// redirect notes what r writes, and returns the command's input.
func (w *walker) redirect(r *syntax.Redirect, in stream) stream {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return stream{text: w.heredoc(r), known: true}
	case syntax.WordHdoc:
		return stream{text: w.value(r.Word).text + "\n", known: true}
	case syntax.RdrIn, syntax.DplIn:
		w.mark(w.care.read, w.dir, []word{w.value(r.Word)})
		return stream{}
	}
	how := Write{Append: r.Op == syntax.AppOut || r.Op == syntax.AppAll}
	if takesOutput(r) {
		how.Effect = Truncates
	}
	for _, target := range w.fields([]*syntax.Word{r.Word}) {
		if r.Op != syntax.DplOut || strings.Trim(target.text, "0123456789-") != "" {
			w.write(w.dir, target, how)
		}
	}
	return in
}
