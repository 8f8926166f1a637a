package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func describe(writes []Write) string {
	var all []string
	for _, w := range writes {
		text := w.Path
		note := func(name string, set bool) {
			if set {
				text += "+" + name
			}
		}
		note("glob="+w.Glob, w.Glob != "")
		note("into="+strings.Join(w.Into, ","), w.Into != nil)
		note("from="+strings.Join(w.IntoGlobs, ","), w.IntoGlobs != nil)
		note("tree", w.Tree)
		note("named="+strings.Join(w.Named, ","), w.Named != nil)
		note("entry", w.Entry)
		note("append", w.Append)
		note("presumed", w.Presumed)
		note("change", w.Change != nil)
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

func TestWrites(t *testing.T) {
	for line, want := range map[string]string{
		`x > a 2>> b &> c >| d <> e >& f`:         `a b+append c d e f`,
		`x 2>&1 >&- > /dev/null 2>/dev/stderr`:    ``,
		`> a; { x; } > b; exec 3> c`:              `a b c`,
		"cat <<E > a\nrm b > c\nE":                `a`,
		`cd d && x > ../a > ~/b > $HOME/c`:        `a /home/me/b /home/me/c`,
		`git -C d show > a`:                       `a`,
		`cd $NONE; rm a /b $NONE/c`:               `/b+entry`,
		`f=a; g=$f.md; x > "$g"`:                  `a.md`,
		`F=a sh -c 'x > $F'`:                      `a`,
		`x | sudo tee -a a b`:                     `a+append b+append`,
		`x | sponge a; unlink b`:                  `a b+entry`,
		`rm -f -- -a b`:                           `-a+entry b+entry`,
		`rm a -rf link/`:                          `a+tree+entry link+tree`,
		`rm {a,b}.md 'c*' d\*`:                    `a.md+entry b.md+entry c*+entry d*+entry`,
		`cd 'x[1]'; rm "a*"[!b]*`:                 `x[1]/a*[!b]*+glob=x\[1]/a\*[^b]*+entry`,
		`for f in *.md; do x > "$f"; done`:        `*.md+glob=*.md`,
		`mv a d/b c`:                              `a+tree+entry d/b+tree+entry c+into=a,b+tree+entry`,
		`mv -T a b`:                               `a+tree+entry b+tree+entry`,
		`mv $NONE .`:                              `.+entry`,
		`cp -t d a $NONE/b`:                       `d+into=a,b`,
		`cp -a s/. d; cp s/*.md .`:                `d+from=s/*,s/.*+tree .+from=s/*.md`,
		`install -m 644 a b; install -d c`:        `b+into=a+entry`,
		`ln -sf a b; ln -s /x/c`:                  `b+into=a+entry .+into=c+entry`,
		`ln -sfn a b`:                             `b+into=a+entry b+entry`,
		`rsync -a -e ssh h:a d; rsync a h:d`:      `d+into=a+tree`,
		`rsync -a --delete s/ d`:                  `d+tree`,
		`sed -i s/x/y/ a b`:                       `a b`,
		`sed -Ei.bak -e s/x/y/ a`:                 `a`,
		`sed -i '' s/x/y/ a`:                      `a`,
		`sed -i '' -e s/x/y/ .a`:                  `.a`,
		`sed s/x/y/ a --in-place=.b`:              `a`,
		`perl -0777 -pi.bak -e s/x/y/ a`:          `a`,
		`ruby -i -pe 'x' a`:                       `a`,
		`awk -i inplace '{print >> "b"}' a`:       `b+append a`,
		`truncate -s 0 a; shred -n 3 -u b`:        `a b`,
		`dd if=a of=~/b`:                          `/home/me/b`,
		`sort -k 2 -o a b; sort --output=c`:       `a c`,
		`curl -sSLo a u; curl -o - u`:             `a`,
		`curl -O https://example.com/a?b`:         `a`,
		`wget -qO a u; wget -O- u`:                `a`,
		`patch -p1 a b.diff; patch -o c d`:        `a c`,
		`git rm -r a; git -C d mv b c`:            `a+tree+entry d/b+tree+entry d/c+into=b+tree+entry`,
		`git checkout main -- a`:                  `a+tree+entry`,
		`git checkout HEAD~ a; git checkout b.md`: `a+tree+entry b.md+entry`,
		`git checkout main; git checkout v1.2`:    ``,
		`git restore -s HEAD -SW '*.md'`:          `*.md+glob=*.md+entry`,
		`git restore .; git checkout HEAD -- .`:   `.+entry .+entry`,
		`find d -type f -delete`:                  `d+tree`,
		`find -name '*.md' -exec rm {} +`:         `.+tree+named=*.md`,
		`find d -maxdepth 1 -name 'a*' -delete`:   `d/a*+glob=d/a*+entry`,
		`find d -name a | xargs -I% sed -i x %`:   `d+tree+named=a`,
		`find . -empty -delete`:                   ``,
		`echo a | xargs rm; x | xargs cp b c`:     `a+entry`,

		"git apply <<E\n--- a/d/x\n+++ b/d/x\n@@\nE":      `d/x`,
		"cd d && apply_patch <<'E'\n" + samplePatch + "E": `d/new.md+change d/a.md+change d/old.md+entry d/b.md+entry d/c.md`,
	} {
		assert.Equal(t, want, describe(parsed(t, line).Writes), line)
	}
}

func TestInterpreters(t *testing.T) {
	for line, want := range map[string]string{
		`python3.12 -u fix.py a --out=b -v`:                                  `a b`,
		`uv run python -m fix a`:                                             `a`,
		`python -m json.tool a`:                                              ``,
		`python -c "open('a', 'w').write('b')"`:                              `a`,
		`python -c "import sys; open(sys.argv[1], mode='a')" a.md`:           `a.md`,
		`python -c "(Path.home() / 'd' / 'f').write_text('b')"`:              `/home/me/d/f`,
		`python -c "os.remove(os.path.join('d', 'f'))"`:                      `d/f`,
		`python -c "shutil.rmtree('d'); shutil.copy('e', 'f')"`:              `d+tree f`,
		`python -c "os.system('echo >f')"`:                                   `echo f`,
		`node -e "require('fs').writeFileSync('f', 'b')"`:                    `f`,
		`ruby -e 'File.write("f", File.read("g"))'`:                          `f`,
		`perl -e 'open(F, ">>f")'`:                                           `f`,
		`perl -e 'open my $h, ">", "f"'`:                                     `f`,
		`php -r 'file_put_contents("f", 1);'`:                                `f`,
		"python - <<E\n# it's f\np = 'f'\nopen(p, 'r+')\nE":                  `f`,
		"python <<E\ns = s.replace('f', '''\ng''')\nopen('h', 'w')\nE":       `h`,
		"python <<E\nfor p in ['f', 'g']:\n  print(open(p, 'rb').read())\nE": ``,
	} {
		got := describe(parsed(t, line).Writes)
		assert.Equal(t, want, strings.ReplaceAll(got, "+presumed", ""), line)
		assert.Equal(t, len(strings.Fields(want)), strings.Count(got, "+presumed"), line)
	}
}

// project makes a project whose own name holds pattern characters.
func project(t *testing.T) string {
	root := filepath.Join(t.TempDir(), "[p]")
	for _, name := range []string{"CLAUDE.md", "AGENTS.md", "pinned/owner.md", ".rules/r.md", "docs/a.md", "template/AGENTS.md"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), nil, 0o600))
	}
	return root
}

// protectedWrites lists the project's protected files that a line would write.
func protectedWrites(t *testing.T, root, line string) string {
	isDir := func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && info.IsDir()
	}
	var hit []string
	for _, name := range []string{"CLAUDE.md", "AGENTS.md", "pinned/owner.md", ".rules/r.md"} {
		for _, written := range parsed(t, line).Writes {
			for _, w := range written.Expand(root, filepath.Glob, isDir) {
				below, inside := strings.CutPrefix(filepath.Join(root, name), w.Path+"/")
				if w.Path == filepath.Join(root, name) || inside && w.Reaches(below) ||
					name == "pinned/owner.md" && filepath.Dir(w.Path) == filepath.Join(root, "pinned") {
					hit = append(hit, name)
				}
			}
		}
	}
	return strings.Join(hit, " ")
}

func TestExpand(t *testing.T) {
	root := project(t)
	for line, want := range map[string]string{
		`rm *.md`:                     "CLAUDE.md AGENTS.md",
		`rm -r *`:                     "CLAUDE.md AGENTS.md pinned/owner.md",
		`rm -r .r*`:                   ".rules/r.md",
		`cp docs/a.md CLAUDE.md`:      "CLAUDE.md",
		`cp docs/a.md pinned`:         "pinned/owner.md",
		`mv template/AGENTS.md .`:     "AGENTS.md",
		`cp template/*.md .`:          "AGENTS.md",
		`cp -r template/. .`:          "AGENTS.md",
		`rsync -a template/ .`:        "AGENTS.md",
		`cp -r docs/. .; mv docs/* .`: "",
		`cp none/* .`:                 "",
		`mv pinned old`:               "pinned/owner.md",
		`find . -iname 'cl*' -delete`: "CLAUDE.md",
		`find . -name pinned -delete`: "pinned/owner.md",
	} {
		assert.Equal(t, want, protectedWrites(t, root, line), line)
	}
}

func everydayCommands(tb testing.TB) []string {
	data, err := os.ReadFile("../../testdata/everyday-commands.txt")
	require.NoError(tb, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

func TestEverydayCommandsWriteNoPin(t *testing.T) {
	root, lines := project(t), everydayCommands(t)
	require.GreaterOrEqual(t, len(lines), 120)
	for _, line := range lines {
		assert.Empty(t, protectedWrites(t, root, line), line)
		assert.Equal(t, "CLAUDE.md", protectedWrites(t, root, "(\n"+line+"\n); rm CLAUDE.md"), line)
	}
}

func TestWhatEchoWrites(t *testing.T) {
	for args, want := range map[string]string{
		`a  b`:          "a b\n",
		`'a\nb'`:        `a\nb` + "\n",
		`-n`:            "",
		`-ne 'a\nb\n'`:  "a\nb\n",
		`-e '%s\tb\\n'`: "%s\tb\\n\n",
		`-eE 'a\nb'`:    `a\nb` + "\n",
		`- -n`:          "- -n\n",
		`-note`:         "-note\n",
	} {
		writes := Parse("echo "+args+" > f", nil).Writes
		require.Len(t, writes, 1, args)
		assert.Equal(t, Replaces, writes[0].Effect, args)
		assert.Equal(t, want, writes[0].Text, args)
	}
}

func TestALineThatDoesNotParseWritesNoPathWithAnUnknownValue(t *testing.T) {
	line := Parse(`x > ~/a > ~/$NONE/b (`, map[string]string{"HOME": "/home/me"})
	require.Error(t, line.Err)
	assert.Equal(t, "/home/me/a", describe(line.Writes))
}
