package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// writes notes the paths that a program is told to write.
func (w *walker) writes(c call) {
	args, dir := c.args[1:], c.dir
	switch program := c.program(); program {
	case "tee", "sponge":
		a := getopt(args, "")
		first := len(w.Writes)
		w.writeAll(dir, a.operands, Write{Append: a.has("a append"), Effect: Truncates})
		for i := first; i < len(w.Writes); i++ {
			w.pour(&w.Writes[i], c.in)
		}
	case "rm", "unlink":
		a := getopt(args, "")
		w.writeAll(dir, a.operands, Write{Entry: true, Tree: a.has("r R recursive"), Effect: Removes})
	case "truncate", "shred":
		a, how := getopt(args, "s size r reference n iterations random-source"), Write{}
		if program == "shred" || slices.Equal(texts(a.values("s size")), []string{"0"}) {
			how.Effect = Replaces
		}
		w.writeAll(dir, a.operands, how)
	case "ed", "ex":
		w.writeAll(dir, getopt(args, "p c").operands, Write{})
	case "mv":
		w.move(dir, getopt(args, "t target-directory S suffix"))
	case "cp":
		a := getopt(args, "t target-directory S suffix")
		w.transfer(dir, a, Write{Tree: a.has("r R a recursive archive"), Entry: a.has("remove-destination")})
	case "install":
		if a := getopt(args, "t target-directory S suffix m mode o owner g group"); !a.has("d directory") {
			w.transfer(dir, a, Write{Entry: true})
		}
	case "ln":
		w.link(dir, getopt(args, "t target-directory S suffix"))
	case "rsync":
		w.rsync(dir, args)
	case "sed", "gsed":
		w.sed(dir, getopt(args, "e expression f file l line-length i? I?"))
	case "dd":
		for _, arg := range args {
			if name, ok := strings.CutPrefix(arg.text, "of="); ok && !arg.unknown {
				w.write(dir, w.withHome(name), Write{})
			}
		}
	case "sort":
		w.writeAll(dir, getopt(args, "o output k key t field-separator T S").values("o output"), Write{})
	case "curl":
		w.curl(dir, args)
	case "wget":
		a := getopt(args, "O output-document o output-file a P i e t T w U")
		w.writeAll(dir, withoutStdout(a.values("O output-document o output-file")), Write{})
	case "patch":
		w.patch(c)
	case "apply_patch", "applypatch":
		w.applyPatch(c)
	case "git":
		w.git(c)
	default:
		w.interpreter(c, strings.TrimRight(program, "0123456789."))
	}
}

// withHome expands the ~ of a path that does not begin its word.
func (w *walker) withHome(name string) word {
	if strings.HasPrefix(name, "~/") {
		return w.lookup("HOME").plus(word{text: name[1:]})
	}
	return word{text: name}
}

func withoutStdout(names []word) []word {
	return slices.DeleteFunc(names, func(a word) bool { return a.text == "-" })
}

// endpoints returns what cp and its kin take from, and where they put it.
func endpoints(a arguments) (sources []word, target word) {
	if dirs := a.values("t target-directory"); len(dirs) > 0 {
		return a.operands, dirs[0]
	}
	if last := len(a.operands) - 1; last > 0 {
		return a.operands[:last], a.operands[last]
	}
	return nil, word{}
}

func (w *walker) transfer(dir Dir, a arguments, how Write) {
	sources, target := endpoints(a)
	if !a.has("n no-clobber i interactive b backup u update s symbolic") {
		how.Effect = Copies
	}
	for _, source := range sources {
		if source.placed(dir) && !isVague(source) && w.spend(len(dir.Path)) {
			how.Sources = append(how.Sources, joinUnlessAbs(dir.Path, source.text))
		}
	}
	if a.has("T no-target-directory") {
		w.write(dir, target, how)
	} else {
		w.copyInto(dir, sources, target, how)
	}
}

func (w *walker) copyInto(dir Dir, sources []word, target word, how Write) {
	for _, source := range sources {
		name := path.Base(source.text)
		switch {
		case source.found || source.unknown && strings.Contains(name, "$"):
		case name == "." || name == "..":
			if source.placed(dir) && w.spend(2*len(dir.Path)) {
				from := joinUnlessAbs(escapeGlob(dir.Path), source.pattern())
				how.IntoGlobs = append(how.IntoGlobs, path.Join(from, "*"), path.Join(from, ".*"))
			}
		case source.glob == "":
			how.Into = append(how.Into, name)
		case source.placed(dir) && w.spend(len(dir.Path)):
			how.IntoGlobs = append(how.IntoGlobs, joinUnlessAbs(escapeGlob(dir.Path), source.glob))
		}
	}
	if len(how.Into)+len(how.IntoGlobs) == 0 {
		how.Tree = false // what goes into a directory is unknown, but it is not everything
	}
	w.write(dir, target, how)
}

func (w *walker) move(dir Dir, a arguments) {
	sources, _ := endpoints(a)
	w.writeAll(dir, sources, Write{Entry: true, Tree: true, Effect: Moves})
	w.transfer(dir, a, Write{Entry: true, Tree: true})
}

func (w *walker) link(dir Dir, a arguments) {
	if len(a.operands) == 1 && !a.has("t target-directory") {
		a.operands = []word{a.operands[0], {text: "."}}
	}
	w.transfer(dir, a, Write{Entry: true})
	if _, target := endpoints(a); a.has("n h no-dereference") {
		w.write(dir, target, Write{Entry: true})
	}
}

func (w *walker) rsync(dir Dir, args []word) {
	a := getopt(args, "e rsh f filter exclude include exclude-from include-from files-from B T port chmod chown bwlimit")
	last := len(a.operands) - 1
	if last < 1 || a.has("n dry-run list-only") {
		return
	}
	var sources []word
	for _, source := range a.operands[:last] {
		if isRemote(source) {
			_, source.text, _ = strings.Cut(source.text, ":")
			source.unknown = true
		} else if a.has("remove-source-files") {
			w.write(dir, source, Write{Entry: true, Tree: true})
		}
		if strings.HasSuffix(source.text, "/") {
			source = source.plus(word{text: "."})
		}
		sources = append(sources, source)
	}
	target := a.operands[last]
	if isRemote(target) {
		return
	}
	if a.has("delete delete-before delete-during delete-after") && len(sources) == 1 && path.Base(sources[0].text) == "." {
		w.write(dir, target, Write{Tree: true})
		return
	}
	w.copyInto(dir, sources, target, Write{Tree: a.has("r a recursive archive")})
}

func isRemote(a word) bool {
	first, _, _ := strings.Cut(a.text, "/")
	return strings.Contains(first, ":")
}

func (w *walker) sed(dir Dir, a arguments) {
	if !a.has("i I in-place") {
		return
	}
	if !a.has("e expression f file") {
		// BSD's -i takes its suffix as the next word.
		if len(a.operands) > 1 && (a.operands[0].text == "" || strings.HasPrefix(a.operands[0].text, ".")) {
			a.operands = a.after(1)
		}
		a.operands = a.after(1) // the script
	}
	w.writeAll(dir, a.operands, Write{})
}

func (w *walker) curl(dir Dir, args []word) {
	a := getopt(args, "o output output-dir D dump-header c cookie-jar A b d data e E F H header K m r T u w x X")
	w.writeAll(dir, withoutStdout(a.values("D dump-header c cookie-jar")), Write{})
	dir = a.enter(dir, "output-dir")
	w.writeAll(dir, withoutStdout(a.values("o output")), Write{})
	if a.has("O remote-name") {
		for _, url := range a.operands {
			if location, _, _ := strings.Cut(url.text, "?"); strings.Contains(location, "://") && !url.unknown {
				w.write(dir, word{text: path.Base(location)}, Write{})
			}
		}
	}
}

func (w *walker) patch(c call) {
	a := getopt(c.args[1:], "p strip d directory i input o output r reject-file B D F V Y z")
	dir := a.enter(c.dir, "d directory")
	switch {
	case a.has("dry-run C check"):
	case a.has("o output"):
		w.writeAll(dir, withoutStdout(a.values("o output")), Write{})
	case len(a.operands) > 0:
		w.write(dir, a.operands[0], Write{})
	default:
		w.diff(dir, c.in.text, a.values("p strip"))
	}
}

// diff notes the files that a unified diff names, less the folders to strip.
func (w *walker) diff(dir Dir, text string, strip []word) {
	if !w.spend(len(text)) {
		return
	}
	previous := ""
	for line := range strings.Lines(text) {
		old, hasOld := strings.CutPrefix(previous, "--- ")
		name, hasNew := strings.CutPrefix(line, "+++ ")
		previous = line
		if !hasOld || !hasNew {
			continue
		}
		if strings.HasPrefix(name, "/dev/null") {
			name = old
		}
		name, _, _ = strings.Cut(strings.TrimSpace(name), "\t")
		if len(strip) == 0 {
			name = path.Base(name)
		} else if n, err := strconv.ParseUint(strip[0].text, 10, 8); err == nil {
			parts := strings.SplitN(name, "/", int(n)+1)
			name = parts[len(parts)-1]
		}
		w.write(dir, word{text: name}, Write{})
	}
}

func (w *walker) applyPatch(c call) {
	text := c.in.text
	if len(c.args) > 1 {
		text = c.args[1].text
	}
	if !w.spend(len(text)) {
		return
	}
	patch, _ := ParsePatch(text) // what is no patch writes nothing
	for _, write := range patch.Writes() {
		w.write(c.dir, word{text: write.Path}, write)
	}
}

func (w *walker) git(c call) {
	if len(c.args) < 2 {
		return
	}
	args := c.args[2:]
	switch c.args[1].text {
	case "rm":
		if a := getopt(args, ""); !a.has("cached n dry-run") {
			w.pathspecs(c.dir, a.operands, Write{Entry: true, Tree: a.has("r"), Effect: Removes})
		}
	case "mv":
		if a := getopt(args, ""); !a.has("n dry-run") {
			w.move(c.dir, a)
		}
	case "restore":
		if a := getopt(args, "s source"); !a.has("S staged") || a.has("W worktree") {
			w.pathspecs(c.dir, a.operands, Write{Entry: true, Tree: isOtherCommit(a.values("s source"))})
		}
	case "checkout":
		a := getopt(args, "b B orphan")
		paths := checkedOut(a)
		w.pathspecs(c.dir, paths, Write{Entry: true, Tree: isOtherCommit(a.operands[:len(a.operands)-len(paths)])})
	case "apply":
		if a := getopt(args, "p"); !a.has("check stat numstat summary cached") {
			w.diff(c.dir, c.in.text, append(a.values("p"), word{text: "1"}))
		}
	}
}

// isOtherCommit reports whether files are taken from elsewhere than the index or HEAD.
// Those two only undo changes, which says nothing of what else is in a folder.
func isOtherCommit(source []word) bool { return len(source) > 0 && source[0].text != "HEAD" }

// checkedOut tells paths from the branch or commit that may come first.
func checkedOut(a arguments) []word {
	if a.dashes >= 0 {
		return a.after(a.dashes)
	}
	if len(a.operands) > 0 {
		first := a.operands[0].text
		if ext := path.Ext(first); first == "." || len(ext) > 1 && !strings.ContainsAny(ext, "0123456789") {
			return a.operands
		}
	}
	return a.after(1)
}

// pathspecs notes paths whose patterns git expands, quoted or not.
func (w *walker) pathspecs(dir Dir, specs []word, how Write) {
	for _, spec := range specs {
		if !spec.unknown && !spec.found && spec.glob == "" {
			spec = asPattern(spec.text)
		}
		w.write(dir, spec, how)
	}
}
