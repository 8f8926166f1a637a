package shell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var testVars = map[string]string{"HOME": "/home/me", "PWD": "/repo/app", GitRoot: "/repo"}

func parsed(t *testing.T, line string) Line {
	t.Helper()
	l := Parse(line, testVars)
	require.NoError(t, l.Err, line)
	return l
}

func commandsOf(l Line, keep func(Command) bool) string {
	var all []string
	for _, c := range l.Commands {
		if keep(c) {
			all = append(all, strings.Join(c.Words, ","))
		}
	}
	return strings.Join(all, " ")
}

func every(Command) bool { return true }

func TestCommands(t *testing.T) {
	for line, want := range map[string]string{
		``:                                ``,
		`a 1; b && c | d || (e) & { f; }`: `a,1 b c d e f`,
		"a $(b) `c` <(d) \"$(e)\"":        `b c d e a,$?,$?,$?,$?`,
		`if a; then b; elif c; then d; else e; fi`:                                    `a b c d e`,
		`while a; do b; done; case $(c) in x) d;; esac`:                               `a b c d`,
		`[[ $(a) ]]; (( $(b) )); export x=$(c); : ${y:+$(d)}`:                         `a b c d :,$?`,
		`for x in 1 2; do a $x; done`:                                                 `a,1 a,2`,
		`f() { a "$1"; f; }; g() { never; }; f x`:                                     `f,x a,x f`,
		`A=1 env -i -u X B=2 sudo -u me nohup nice -n 5 timeout -k 1 5s command a -x`: `a,-x`,
		`time -p exec a`:                      `a`,
		`env -S 'a b' c`:                      `a,b,c`,
		`flock /tmp/l -c 'a b'`:               `sh,-c,a b a,b`,
		`echo 1 2 | xargs -n 1 a`:             `echo,1,2 a,1,2`,
		`command -v git`:                      `command,-v,git`,
		`git -C x -c a=b --no-pager push -f`:  `git,push,-f`,
		`git --version`:                       `git,--version`,
		`bash -euo pipefail -lc 'a "$1"' _ x`: `bash,-euo,pipefail,-lc,a "$1",_,x a,x`,
		`bash -n -c a`:                        `bash,-n,-c,a`,
		`eval "a;" b`:                         `eval,a;,b a b`,
		"sh <<'E'\na\nE":                      `sh a`,
		"cat <<-E | sh\n\ta\n\tE":             `cat sh a`,
		"sh run.sh <<E\na\nE":                 `sh,run.sh`,
		"cat <<E\na $(b)\nE":                  `b cat`,
		"cat <<'E'\n$(b)\nE":                  `cat`,
		"cat <<\\E\n$(b)\nE":                  `cat`,
		`x="git push"; $x; "$x"`:              `git,push git push`,
		`\g'i't $'pu\x73h' a\ b "\$x" {c,d}e`: `git,push,a b,$x,ce,de`,
		`a ~ ~/x "~" $NONE ${NONE:-y}`:        `a,/home/me,/home/me/x,~,${NONE},y`,
		`find . -exec a {} \;`:                `find,.,-exec,a,{},; a,.`,
		"a\r\nb\r\n\r\n":                      `a b`,
	} {
		assert.Equal(t, want, commandsOf(parsed(t, line), every), line)
	}
}

func TestRawKeepsWrappers(t *testing.T) {
	c := parsed(t, `CI=1 sudo /bin/git -C x push`).Commands[0]
	assert.Equal(t, []string{"CI=1", "sudo", "/bin/git", "-C", "x", "push"}, c.Raw)
	assert.Equal(t, "git", c.Program())
}

func TestImplied(t *testing.T) {
	isX := func(c Command) bool { return c.Implied && c.Program() == "x" }
	for _, line := range []string{
		`x`, `x;`, `x > log 2>&1`, `a; x`, `a && x && b`, `a | x`, `(x)`, `{ a; x; }`, `time x`, `timeout 5 x`,
		`bash -c 'a; x'`, `eval x`, "sh <<E\nx\nE", `out=$(x)`, `uv run x`, `f() { x; }; f`, `a || b && x`,
		`set -o pipefail; x | tail`, `cd a && set -o pipefail && x | tail`, `bash -o pipefail -c 'x | tail'`,
		`set -e; x; a`, `set -euo pipefail; x | tail; a`, `sh -ec 'x; a' && b`,
		`x || exit 1; a`, `x || exit; a`, `x || exit $?; a`, `x || { echo no; exit 2; }`, `cd a || exit; x`,
		`if a; then exit 1; fi; x`, `trap 'rm t' EXIT; x`,
	} {
		assert.Equal(t, "x", commandsOf(parsed(t, line), isX), line)
	}
	for _, line := range []string{
		`echo x`, `x || true`, `a || x`, `x | tail`, `x; a`, "x\na", `! x`, `x &`, `x & wait`, `a && x || b`,
		`echo $(x)`, `export out=$(x)`, `a <(x)`, `if x; then a; fi`, `if a; then x; fi`, `while a; do x; done`,
		`for i in $a; do x; done`, `f() { x; }`, `x() { true; }; x`, `xargs x`, `setsid x`, `sudo -b x`, `find . -exec x \;`,
		`bash -c x || true`, `bash -c 'x; a'`, `bash -c 'x "'`, `bash -n -c x`, `set -n; x`,
		`set -o pipefail; bash -c 'x | tail'`, `(set -o pipefail); x | tail`, `a && set -o pipefail; x | tail`,
		`set -o pipefail; set +o pipefail; x | tail`, `if a; then set -e; fi; x; b`,
		`set -e; x && a; b`, `set -e; set +e; x; a`, `(set -e; x; a) && b`, `set -e; o=$(x; a)`, `set -e; ! x; a`,
		`exit 0; x`, `a && exit; x`, `a || exit 0; x`, `exec a; x`, `trap 'exit 0' EXIT; x`, `f() { return; x; }; f`,
		`x || exit 0`, `x || exit 256`, `x || { echo no; exit; }`, `x || { exit 0; exit 1; }`, `x || (exit 1); a`,
	} {
		assert.Empty(t, commandsOf(parsed(t, line), isX), line)
	}
}

func TestDir(t *testing.T) {
	const unknown = ""
	for line, want := range map[string]string{
		`x`:                          ".",
		`cd a && cd ../b/c; x`:       "b/c",
		`cd ..; x`:                   "..",
		`cd; x`:                      "/home/me",
		`cd -P ~/w; x`:               "/home/me/w",
		`cd a; cd b; cd -; x`:        "a",
		`pushd a; pushd b; popd; x`:  "a",
		`(cd a); cd b | c; cd d & x`: ".",
		`o=$(cd a); sh -c 'cd b'; x`: ".",
		`{ cd a; }; eval cd b; x`:    "a/b",
		`cd a || exit; x`:            "a",
		`cd a || x`:                  ".",
		`cd a; git -C b -C c x`:      "a/b/c",
		`git -C b status; x`:         ".",
		`env -C a sh -c 'cd b; x'`:   "a/b",
		`d=a; cd "$d"; x`:            "a",
		`cd a; cd "$(pwd)/b"; x`:     "/repo/app/a/b",
		`cd $NONE; cd /a; x`:         "/a",
		`cd "$(git rev-parse --show-toplevel)" && x`: "/repo",
		`if a; then cd b; else x; fi`:                ".",
		`cd $NONE; cd a; x`:                          unknown,
		`cd "$(mktemp -d)"; x`:                       unknown,
		`cd a*; x`:                                   unknown,
		`cd ~other; x`:                               unknown,
		`cd a || cd b; x`:                            unknown,
		`if a; then cd b; fi; x`:                     unknown,
		`if a; then cd b; else c; fi; x`:             unknown,
		`d=a; if b; then d=c; fi; cd $d; x`:          unknown,
		`d=a; read d; cd $d; x`:                      unknown,
		`git --git-dir=/a/.git x`:                    unknown,
		`GIT_DIR=/a/.git git x`:                      unknown,
	} {
		commands := parsed(t, line).Commands
		assert.Equal(t, Dir{Path: want, Unknown: want == unknown}, commands[len(commands)-1].Dir, line)
	}
}

func TestWordByWord(t *testing.T) {
	l := Parse(`if cd a && sudo git push >>~/log; then rm 'b' "unclosed`, testVars)
	require.Error(t, l.Err)
	assert.Equal(t, "cd,a git,push rm,b,unclosed", commandsOf(l, every))
	assert.Empty(t, commandsOf(l, func(c Command) bool { return c.Implied }))
	assert.Equal(t, "/home/me/log+append a/b+entry a/unclosed+entry", describe(l.Writes))
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		rest string
		want error
	}{
		"long":        {strings.Repeat("a", maxLine), errTooLong},
		"subshells":   {strings.Repeat("( ", maxLine/3), errTooDeep},
		"arithmetic":  {"((" + strings.Repeat("1+", 100_000) + "1))", errTooDeep},
		"chain":       {strings.Repeat("a && ", 10_000) + "a", errTooDeep},
		"eval itself": {`x='eval $x'; eval $x`, errTooDeep},
		"doubling":    {"a=a" + strings.Repeat("; a=$a$a", 64), errTooComplex},
		"loop body":   {"for i in " + strings.Repeat("a ", 9000) + "; do case a in " + strings.Repeat("a);;", 9000) + " esac; done", errTooComplex},
		"loops":       {strings.Repeat("for i in 1 2 3 4; do ", 30) + "a" + strings.Repeat("; done", 30), errTooComplex},
	} {
		l := Parse("git push && "+c.rest, nil)
		require.ErrorIs(t, l.Err, c.want, name)
		assert.Equal(t, Command{Words: []string{"git", "push"}, Raw: []string{"git", "push"}, Dir: Dir{Path: "."}}, l.Commands[0], name)
	}
	body := strings.Repeat("rm a line of text\n", maxLine/20)
	assert.Equal(t, "out", describe(parsed(t, "cat > out <<E\n"+body+"E").Writes))
	assert.Len(t, parsed(t, strings.Repeat("a b c\n", 10_000)).Commands, 10_000)
}

func FuzzParse(f *testing.F) {
	for _, line := range everydayCommands(f) {
		f.Add(line)
	}
	f.Add("apply_patch <<E\n" + samplePatch + "E")
	f.Fuzz(func(t *testing.T, line string) {
		l := Parse(line, testVars)
		for _, c := range l.Commands {
			require.NotEmpty(t, c.Words)
			require.Equal(t, c.Dir.Unknown, c.Dir.Path == "")
			require.False(t, c.Implied && l.Err != nil)
		}
		for _, w := range l.Writes {
			require.NotEmpty(t, w.Path)
		}
		for _, c := range Parse("(\n"+line+"\n) || true", testVars).Commands {
			// Unless the line closes the subshell itself.
			require.False(t, c.Implied && c.Program() != "true" && l.Err == nil)
		}
	})
}
