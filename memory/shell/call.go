package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call is a simple command on its way through its wrappers.
type call struct {
	args    []word
	raw     []string
	env     []binding // set for this command alone
	dir     Dir
	in      stream
	implied bool
}

func (c call) program() string { return path.Base(c.args[0].text) }

// running returns the call that c makes of another program.
func (c call) running(args []word) call {
	c.args, c.raw = args, texts(args)
	return c
}

func (w *walker) simple(cmd *syntax.CallExpr, in stream, implied bool) stream {
	if len(cmd.Args) == 0 {
		for i, a := range cmd.Assigns {
			w.assign(a, implied && i == len(cmd.Assigns)-1)
		}
		return stream{}
	}
	c := call{args: w.fields(cmd.Args), dir: w.dir, in: in, implied: implied}
	for _, a := range cmd.Assigns {
		value := w.value(a.Value)
		c.env = append(c.env, binding{name: a.Name.Value, value: value})
		c.raw = append(c.raw, a.Name.Value+"="+value.text)
	}
	c.raw = append(c.raw, texts(c.args)...)
	if len(c.args) > 0 {
		if body := w.functions[c.args[0].text]; body != nil {
			return w.function(c, body)
		}
	}
	return w.run(c)
}

// function follows a call of a function. The call itself proves nothing, since
// the function may bear the name of a real program.
func (w *walker) function(c call, body *syntax.Stmt) stream {
	name, implied := c.args[0].text, c.implied
	c.implied = false
	w.record(c)
	if !w.repeat(body.Pos(), body.End()) {
		return stream{}
	}
	delete(w.functions, name) // so that recursion ends
	callers := make([]word, 9)
	for i := range callers {
		callers[i] = w.lookup(strconv.Itoa(i + 1))
	}
	w.bindArguments(c.args[1:])
	out := w.stmt(body, c.in, implied)
	w.bindArguments(callers)
	w.functions[name] = body
	return out
}

func (w *walker) record(c call) {
	w.Commands = append(w.Commands, Command{Words: texts(c.args), Raw: c.raw, Implied: c.implied && !w.mayQuit, Dir: c.dir})
}

func (w *walker) run(c call) stream {
	defer w.ascend()
	if !w.descend() {
		return stream{}
	}
	replacesShell := false
	for {
		c.takeAssignments()
		if len(c.args) == 0 || !w.spend(c.size()) {
			return stream{}
		}
		program := c.program()
		wasWrapper := c.unwrap()
		if !wasWrapper {
			break
		}
		replacesShell = replacesShell || program == "exec"
	}
	if c.program() == "git" {
		c.skipGitOptions()
	}
	w.record(c)
	out := w.follow(c)
	w.mayQuit = w.mayQuit || replacesShell
	return out
}

func (c call) size() int {
	n := len(c.env) * stepWork
	for _, arg := range c.args {
		n += stepWork/8 + len(arg.text)
	}
	return n
}

func (c *call) takeAssignments() {
	c.env = slices.Clip(c.env) // other calls may share it
	for len(c.args) > 0 {
		name, value, ok := strings.Cut(c.args[0].text, "=")
		if !ok || !syntax.ValidName(name) {
			return
		}
		c.env = append(c.env, binding{name: name, value: word{text: value, unknown: c.args[0].unknown}})
		c.args = c.args[1:]
	}
}

func (c *call) skipGitOptions() {
	a := getopt(c.args[1:], "+ C c git-dir work-tree namespace config-env attr-source")
	c.dir = a.enter(c.dir, "C")
	elsewhere := func(b binding) bool { return among(b.name, "GIT_DIR GIT_WORK_TREE") }
	if a.has("git-dir work-tree") || slices.ContainsFunc(c.env, elsewhere) {
		c.dir = Dir{Unknown: true}
	}
	if len(a.operands) > 0 {
		c.args = slices.Concat(c.args[:1], a.operands)
	}
}

// follow notes what a command does to the shell and to files, and returns its output.
func (w *walker) follow(c call) stream {
	args := c.args[1:]
	switch program := c.program(); program {
	case "cd", "pushd", "popd":
		w.changeDirectory(program, getopt(args, "+").operands)
	case "set":
		w.setOptions(args)
	case "read", "unset", "mapfile", "readarray":
		for _, name := range args {
			w.forget(name.text)
		}
	case "shift":
		w.bindArguments(nil)
	case "exit", "return":
		w.mayQuit = w.mayQuit || program == "return" || len(args) == 0 || !isFailure(args[0].text)
	case "eval":
		w.script(strings.Join(texts(args), " "), c.implied)
	case "trap":
		if operands := getopt(args, "+").operands; len(operands) > 1 {
			w.subshell(func() { w.script(operands[0].text, false) })
		}
	case "sh", "bash", "zsh", "dash", "ksh", "ash":
		w.subshell(func() { w.nestedShell(c) })
	case "uv", "poetry", "pipenv", "pdm", "bundle":
		if len(args) > 1 && among(args[0].text, "run exec") {
			return w.run(c.running(getopt(args[1:], "+ with python p project extra group").operands))
		}
	case "find":
		return w.find(c)
	default:
		w.writes(c)
		w.heed(c)
		return w.output(c)
	}
	return stream{}
}

func (w *walker) changeDirectory(program string, operands []word) {
	to := Dir{Unknown: true}
	switch {
	case program == "popd":
		if w.pushed != nil && len(operands) == 0 {
			to, w.pushed = w.pushed.dir, w.pushed.below
		}
	case len(operands) == 0:
		if program == "cd" {
			to = w.dir.enter(w.lookup("HOME"))
		}
	case operands[0].text == "-":
		to = w.previous
	default:
		to = w.dir.enter(operands[0])
	}
	if program == "pushd" {
		w.pushed = &pushedDir{w.dir, w.pushed}
	}
	w.dir, w.previous = to, w.dir
}

// setOptions takes the options of set or of a shell. It returns their operands
// and the letters that were turned on.
func (w *walker) setOptions(args []word) (operands []word, letters string) {
	var on strings.Builder
	for len(args) > 0 && len(args[0].text) > 0 && strings.IndexByte("-+", args[0].text[0]) >= 0 {
		flags := args[0].text
		args = args[1:]
		if flags == "--" || flags == "-" {
			break
		}
		if strings.HasPrefix(flags, "--") {
			continue
		}
		name, enable := "", flags[0] == '-'
		if strings.ContainsAny(flags, "oO") && len(args) > 0 {
			name, args = args[0].text, args[1:]
		}
		if strings.Contains(flags, "e") || name == "errexit" {
			w.errexit = enable
		}
		if name == "pipefail" {
			w.pipefail = enable
		}
		if enable {
			on.WriteString(flags)
		}
	}
	// With -n a shell only checks the syntax of what follows, and succeeds.
	w.mayQuit = w.mayQuit || strings.Contains(on.String(), "n")
	return args, on.String()
}

func (w *walker) nestedShell(c call) {
	w.scope = scope{dir: c.dir, previous: Dir{Unknown: true}, vars: w.vars}
	for _, b := range c.env {
		w.bind(b.name, b.value)
	}
	mayQuit := w.mayQuit
	defer func() { w.mayQuit = mayQuit }()
	operands, letters := w.setOptions(c.args[1:])
	switch {
	case strings.Contains(letters, "n"):
	case strings.Contains(letters, "c") && len(operands) > 0:
		w.bindArguments(operands[min(2, len(operands)):])
		w.script(operands[0].text, c.implied)
	case c.in.known && (len(operands) == 0 || strings.Contains(letters, "s")):
		w.bindArguments(operands)
		w.script(c.in.text, c.implied)
	}
}
