// Package shell reads what an agent is about to do, without doing it: the
// commands that a shell line would run, the paths that it would write, and the
// changes in a Codex patch. It touches neither the disk nor the environment.
//
// It reports only what is plain from the text. A path built from an unknown
// variable is left out, and so is whatever a script file or a build tool does.
// It assumes that cd succeeds.
package shell

import (
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxLine is how many bytes of a line are read.
	maxLine = 1 << 20

	// GitRoot is the key in Parse's vars for the top of the call's worktree.
	GitRoot = "git rev-parse --show-toplevel"

	// Now is the key for the local time, in the form of RFC 3339. A daily note is named by the date.
	Now = "date -Iseconds"

	maxFrames = 2000 // of the stack, while parsing
	maxDepth  = 500  // of statements within statements
	maxPath   = 4096

	// Work is counted in bytes handled, so that loops, braces and variables
	// cannot make a short line costly.
	maxWork  = 16 * maxLine
	stepWork = 128
)

var (
	errTooLong    = errors.New("the command is longer than 1 MiB")
	errTooDeep    = errors.New("the command is nested too deeply")
	errTooComplex = errors.New("the command expands to too much")
)

// Line is what a shell line would do.
type Line struct {
	Commands []Command
	Writes   []Write
	// Err says why the line was read word by word. Nothing is then Implied.
	Err error
}

// Command is one simple command. An expansion whose value is unknown appears
// in its word as ${NAME} or $?.
type Command struct {
	// Words start at the program, and lack git's own options.
	Words []string
	// Raw is every word, with assignments, wrappers and git's options.
	Raw []string
	// Implied is whether the line's success implies that of this command.
	Implied bool
	Dir     Dir
}

// Program is the base name of what the command runs.
func (c Command) Program() string { return path.Base(c.Words[0]) }

// Dir is where a command runs.
type Dir struct {
	// Path is absolute, or relative to the call's directory. It is empty if Unknown.
	Path    string
	Unknown bool
}

func (d Dir) enter(to word) Dir {
	switch {
	case to.unknown || to.glob != "" || len(d.Path)+len(to.text) > maxPath:
		return Dir{Unknown: true}
	case path.IsAbs(to.text):
		return Dir{Path: path.Clean(to.text)}
	case d.Unknown:
		return d
	}
	return Dir{Path: path.Join(d.Path, to.text)}
}

// Parse reads a line as bash would. Vars gives the variables that are known:
// HOME for ~, PWD for the call's directory, GitRoot, and any others.
func Parse(line string, vars map[string]string) Line {
	read, err := parseWhole(line, vars)
	if err == nil {
		return read
	}
	w := newWalker(vars)
	w.wordByWord(line[:min(len(line), maxLine)])
	w.Err = err
	return w.Line
}

func parseWhole(line string, vars map[string]string) (Line, error) {
	if len(line) > maxLine {
		return Line{}, errTooLong
	}
	file, err := parse(line)
	if err != nil {
		return Line{}, err
	}
	w := newWalker(vars)
	w.list(file.Stmts, true)
	return w.Line, w.Err
}

func parse(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(shallowReader{strings.NewReader(script)}, "")
}

// shallowReader fails once its caller's stack is deep. The parser recurses
// without a limit, and a stack overflow cannot be recovered from.
type shallowReader struct{ text *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return r.text.Read(p)
}

// script follows text that is handed to a shell.
func (w *walker) script(text string, implied bool) {
	if !w.spend(len(text) + 8*stepWork) {
		return
	}
	if file, err := parse(text); err == nil {
		w.list(file.Stmts, implied)
	} else {
		w.wordByWord(text)
	}
}

// wordByWord reads what does not parse: every operator ends a command, every
// blank ends a word, and quotes count for nothing.
func (w *walker) wordByWord(text string) {
	keywords := []string{"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
	isOperator := func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }
	for piece := range strings.FieldsFuncSeq(text, isOperator) {
		var args []word
		redirect := ""
		piece = strings.ReplaceAll(strings.ReplaceAll(piece, ">", " > "), ">  >", ">>")
		for field := range strings.FieldsSeq(piece) {
			if !w.spend(stepWork) {
				return
			}
			arg := w.bareWord(field)
			switch {
			case field == ">" || field == ">>":
				redirect = field
			case redirect != "":
				w.write(w.dir, arg, Write{Append: redirect == ">>"})
				redirect = ""
			case len(args) > 0 || !slices.Contains(keywords, field):
				args = append(args, arg)
			}
		}
		w.run(call{args: args, raw: texts(args), dir: w.dir})
	}
}

func (w *walker) bareWord(field string) word {
	field = strings.ReplaceAll(strings.ReplaceAll(field, `"`, ""), "'", "")
	bare := w.withHome(field)
	bare.unknown = bare.unknown || strings.Contains(field, "$")
	return bare
}
