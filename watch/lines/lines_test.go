package lines_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sidecar/chain/history"
	"sidecar/watch"
	"sidecar/watch/lines"
	"sidecar/watch/view"
	"sidecar/watch/watchtest"
)

func blame(r *watchtest.Root, name string) []lines.Blamed {
	return watchtest.Ask(r, func(v view.View) []lines.Blamed {
		reader := lines.NewReader(v)
		defer reader.Close()
		file, _ := v.File("shop/" + name)
		blamed, err := reader.Blame(file)
		require.NoError(r.T, err)
		return blamed
	})
}

func grep(r *watchtest.Root, pattern lines.Pattern) (matches []*lines.Match) {
	matcher, err := pattern.Compile()
	require.NoError(r.T, err)
	return watchtest.Ask(r, func(v view.View) []*lines.Match {
		search := lines.Search{Reader: lines.NewReader(v), Matcher: matcher, Covers: func(string) bool { return true }}
		defer search.Close()
		for file := range v.Ever().Below("shop") {
			matches = append(matches, search.In(file.Name())[0].Lines...)
		}
		return matches
	})
}

// tale is one note's generated history, in a record and in git.
type tale struct {
	*watchtest.Root
	random   *rand.Rand
	name     string
	text     []string
	made     int              // lines so far, each of which is unique
	seqs     map[string]int64 // of each commit's version
	came     map[string]int64 // of each line
	went     map[string]int64
	gitState string
}

func (s *tale) git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "core.fsync=none"}, args...)...)
	cmd.Dir, cmd.Env = s.Dir, append(os.Environ(), "GIT_DIR="+s.gitState, "GIT_WORK_TREE="+s.Dir)
	output, err := cmd.CombinedOutput()
	require.NoError(s.T, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func (s *tale) fresh(count int) (fresh []string) {
	for range count {
		s.made++
		fresh = append(fresh, fmt.Sprintf("- fact number %d about the shop\n", s.made))
	}
	return fresh
}

func (s *tale) edit() {
	at := s.random.IntN(len(s.text))
	switch end := min(at+1+s.random.IntN(3), len(s.text)); s.random.IntN(6) {
	case 0:
		s.text = append(s.text, s.fresh(2)...)
	case 1:
		s.text = slices.Delete(s.text, at, end)
	case 2:
		s.text = slices.Replace(s.text, at, end, s.fresh(1+s.random.IntN(2))...)
	case 3: // far enough that only one line can be the one that moved
		line := s.text[at]
		s.text = slices.Delete(s.text, at, at+1)
		s.text = slices.Insert(s.text, (at+len(s.text)/2)%len(s.text), line)
	default:
		s.text = slices.Insert(s.text, at, s.fresh(1+s.random.IntN(3))...)
	}
}

func (s *tale) commit() {
	s.Save(s.name, strings.Join(s.text, ""))
	s.git("add", "-A")
	s.git("commit", "-qm", "save", "--allow-empty")
	seq := watchtest.Ask(s.Root, func(v view.View) int64 {
		file, _ := v.File("shop/" + s.name)
		return file.Seq
	})
	s.seqs[s.git("rev-parse", "HEAD")] = seq
	for _, line := range s.text {
		if _, known := s.came[line]; !known {
			s.came[line] = seq
		}
	}
	for line := range s.came {
		if s.went[line] == 0 && !slices.Contains(s.text, line) {
			s.went[line] = seq
		}
	}
}

func TestBlameAgreesWithGitAndGrepWithWhatHappened(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	for seed := range uint64(4) {
		s := &tale{
			Root: watchtest.New(t, nil), random: rand.New(rand.NewPCG(seed, 19)), name: "note.md", gitState: t.TempDir(),
			seqs: map[string]int64{}, came: map[string]int64{}, went: map[string]int64{},
		}
		s.git("init", "-q")
		s.text = s.fresh(30)
		s.commit()
		for round := range 24 {
			for range 1 + s.random.IntN(2) {
				s.edit()
			}
			if round%8 == 3 {
				s.Remove(s.name)
				s.name = fmt.Sprintf("%c/renamed-%d.md", 'z'-s.random.IntN(26), round)
			}
			s.commit()
		}
		require.NoError(t, watch.Pack(t.Context(), s.Recorder))

		var theirs, ours []int64
		for line := range strings.Lines(s.git("blame", "-l", "-s", "--root", s.name)) {
			theirs = append(theirs, s.seqs[strings.Fields(line)[0]])
		}
		for _, line := range blame(s.Root, s.name) {
			ours = append(ours, line.Origin.Seq)
		}
		require.Equal(t, theirs, ours, "seed %d", seed)

		matches := grep(s.Root, lines.Pattern{Text: `fact number \d+`})
		require.Len(t, matches, len(s.came), "seed %d", seed)
		for _, m := range matches {
			line := m.Text + "\n"
			require.Equal(t, "shop/"+s.name, m.Name)
			require.Equal(t, s.came[line], m.Came.Seq, line)
			require.Equal(t, slices.Index(s.text, line)+1, m.Line, line)
			if m.Line == 0 {
				require.Equal(t, s.went[line], m.Went.Seq, line)
			}
		}
	}
}

func TestLineEndsAndEncodingsChangeNoLine(t *testing.T) {
	r := watchtest.New(t, nil)
	r.Save("a.md", "one\ntwo")
	first := r.Receipts[len(r.Receipts)-1].Seq
	for _, saved := range []string{"one\r\ntwo\r\n", "\ufeffone\ntwo\n", "\xff\xfeo\x00n\x00e\x00\n\x00t\x00w\x00o\x00"} {
		r.Save("a.md", saved)
		blamed := blame(r, "a.md")
		require.Equal(t, []string{"one", "two"}, []string{blamed[0].Text, blamed[1].Text})
		require.Equal(t, []int64{first, first}, []int64{blamed[0].Origin.Seq, blamed[1].Origin.Seq})
		require.Len(t, grep(r, lines.Pattern{Text: "^two$"}), 1)
	}
}

func TestPatterns(t *testing.T) {
	r := watchtest.New(t, map[string]string{"a.md": "Straße a.b\nSTRAßE axb\ncatalog\nthe cat\nthe cat\n", "b.bin": "the cat\x00"})
	for pattern, want := range map[lines.Pattern]int{
		{Text: "a.b"}: 2, {Text: "a.b", Fixed: true}: 1, {Text: "straße"}: 0, {Text: "straße", IgnoreCase: true}: 2,
		{Text: "cat"}: 2, {Text: "cat", WholeWords: true}: 1, {Text: "(?i)CAT$|log"}: 2,
	} {
		require.Len(t, grep(r, pattern), want, "%+v", pattern)
	}
	_, err := lines.Pattern{Text: strings.Repeat("a", 5000)}.Compile()
	require.ErrorContains(t, err, "may have 4096 bytes")
}

func TestALineInANameThatWasUsedAgainIsStillFound(t *testing.T) {
	r := watchtest.New(t, map[string]string{"a.md": "the first secret\n", "b.md": "another note\n"})
	r.Remove("a.md")
	r.Sync()
	require.NoError(t, os.Rename(r.Path("b.md"), r.Path("a.md")))
	r.Sync()
	var found []string
	for _, m := range grep(r, lines.Pattern{Text: "secret|note"}) {
		found = append(found, fmt.Sprint(m.Name, ":", m.Line, ":", m.Text))
	}
	require.Equal(t, []string{"shop/a.md:1:another note", "shop/a.md:0:the first secret"}, found)
}

func TestADeltaIsWhatCameAndWentInAllWithWhoDidEach(t *testing.T) {
	r := watchtest.New(t, map[string]string{"a.md": "one\ntwo\nthree\n"})
	var seqs []int64
	for _, saved := range []string{"one\ntwo\nthree\nfour\npassing\n", "three\n\n  one\nfour\n", "three\none\nfour\nfive\n"} {
		r.Save("a.md", saved)
		i := slices.IndexFunc(r.Receipts, func(receipt history.Receipt) bool {
			change, ok := receipt.Record.(history.Change)
			return ok && change.Size == int64(len(saved))
		})
		seqs = append(seqs, r.Receipts[i].Seq)
	}
	told := watchtest.Ask(r, func(v view.View) (told []string) {
		reader := lines.NewReader(v)
		defer reader.Close()
		delta := reader.Compare(reader.Stretches(-1, v.End().Seq)[0])
		reader.Attribute(delta)
		for _, line := range slices.Concat(delta.Came, delta.Went) {
			told = append(told, fmt.Sprint(line.Text, " ", line.Number, " ", slices.Index(seqs, line.By.Seq)))
		}
		return told
	})
	require.Equal(t, []string{"four 3 0", "five 4 2", "two 2 1"}, told)
}
