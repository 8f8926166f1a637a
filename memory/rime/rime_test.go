package rime

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRootsOfThreeLeaves(t *testing.T) {
	require.Equal(t, Roots{
		Forward:       "19f1e37c035710b812eeacb006063fbac77865b99b15dfc1ce25f9945d9a79c7",
		Backward:      "c642c60cd5328cbae6cf406c9359814ed2aa8ed7bb407d5a1e5c843e9c1ab7b1",
		SelfReduction: "1a615e236664c4a788430c1a9c9c89c18e0e0eba8013f62451e3b011e3268756",
	}, RootsOf([]string{Hash("a"), Hash("b"), Hash("c")}))
}

func TestParseAcceptsWhatOtherWritersSave(t *testing.T) {
	rows, err := Parse([]byte("\ufeff# a comment|with a bar\r\n\r\nROW|flag|k=a=b|k=second|pct=100%\r\nprose\r\nEND|x=%7C"))
	require.NoError(t, err)
	require.Len(t, rows, 2)
	require.Equal(t, []string{"ROW", "a=b", "100%", "|"}, []string{rows[0].Tag, rows[0].Get("k"), rows[0].Get("pct"), rows[1].Get("x")})
}

func TestParseNamesWhatIsMalformed(t *testing.T) {
	for text, why := range map[string]string{"A|k=\xff": "not UTF-8", "A|k=\x00": "NUL", "": "no tuple row", "# A|b\nprose\n": "no tuple row"} {
		_, err := Parse([]byte(text))
		require.ErrorContains(t, err, why, "%q", text)
	}
}

func TestForeignCentersGoAsTheIndexFirstNamesThemOrElseByNumber(t *testing.T) {
	index, err := ParseIndex([]byte("R|f=b-CENTER.hbp\nR|a-CENTER.hbp|prev=b-CENTER.hbp|hbp_sha256=AB\n"))
	require.NoError(t, err)
	require.Equal(t, Index{Levels: []Level{{Name: "b-CENTER.hbp"}, {"a-CENTER.hbp", []string{"AB"}}}}, index)
	index, err = ParseIndex([]byte("R|a-CENTER.hbp|sha256=CD\n"))
	require.NoError(t, err)
	require.Equal(t, []Level{{"a-CENTER.hbp", []string{"CD"}}}, index.Levels)
	require.Equal(t, []Level{{Name: "L2-CENTER.hbp"}, {Name: "L09-CENTER.hbp"}, {Name: "L10-CENTER.hbp"}},
		ByName([]string{"L10-CENTER.hbp", "L1.notepad", "L2-CENTER.hbp", "L09-CENTER.hbp"}))
}

func TestEachForeignCheckPassesAndFails(t *testing.T) {
	const body = "C|k=v\r\n"
	footed := func(digest string) string { return body + "C-FTR|body_sha256=" + digest + "\r\n" }
	for name, check := range map[string]func(digest string) (bool, error){
		"footer": func(d string) (bool, error) { return Index{Levels: []Level{{}}}.Check(0, []byte(footed(d)), nil) },
		"sum": func(d string) (bool, error) {
			return Index{Levels: []Level{{}}}.Check(0, []byte(body), []byte(d+"  name\n"))
		},
		"index": func(d string) (bool, error) {
			return Index{Levels: []Level{{"", []string{d}}}}.Check(0, []byte(body), nil)
		},
	} {
		checked, err := check(strings.ToUpper(Hash(body)))
		require.NoError(t, err, name)
		require.True(t, checked, name)
		_, err = check(Hash("other"))
		require.ErrorContains(t, err, "failed commitment", name)
	}
	checked, err := Index{Levels: []Level{{}}}.Check(0, []byte(body), nil)
	require.NoError(t, err)
	require.False(t, checked)
}

func TestASumFileReadsAsSha256sumReadsIt(t *testing.T) {
	right, wrong := Hash("right"), Hash("wrong")
	for sum, agrees := range map[string]bool{
		"RIGHT": true,
		"\ufeff# made by a hook\r\n\r\nRIGHT *c\r\n": true,
		"#WRONG  c\nRIGHT  ./c\n":                    true,
		"WRONG  other\nRIGHT  c\n":                   true,
		"SHA256 (c) = RIGHT\n":                       true,
		`\RIGHT  a\\b/c`:                             true,
		"# RIGHT  c\n":                               false,
		"# a comment\nWRONG  c\n":                    false,
		"RIGHT  other\nWRONG  c\n":                   false,
		"RIGHT  c\nWRONG  c\n":                       false,
		"":                                           false,
	} {
		require.Equal(t, agrees, sumAgrees([]byte(strings.NewReplacer("RIGHT", right, "WRONG", wrong).Replace(sum)), "c", right), "%q", sum)
	}
}

func TestOwnCentersMustChain(t *testing.T) {
	_, first, firstRow := NewLevel(1, Genesis, Hash("a"), 1)
	for prev, chained := range map[string]bool{Hash(first): true, Hash("other"): false} {
		_, second, secondRow := NewLevel(2, prev, Hash("b"), 1)
		index, err := ParseIndex([]byte(firstRow + secondRow))
		require.NoError(t, err)
		_, err = index.Check(1, []byte(second), nil)
		require.Equal(t, chained, err == nil, err)
		_, err = ParseIndex([]byte(secondRow))
		require.ErrorContains(t, err, "is not that of level 1")
	}
}

func FuzzParse(f *testing.F) {
	_, center, row := NewLevel(1, Genesis, Hash("a"), 1)
	for _, seed := range []string{center, row, "\ufeffA|b|c=%zz\r\n\r\n#x|y\nAFTR|body_sha256=0", "R|../x-CENTER.hbp", " |\n", "\xff%\n "} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if index, err := ParseIndex(text); err == nil {
			for i, level := range index.Levels {
				require.NotContains(t, level.Name, "/")
				_, _ = index.Check(i, text, text)
			}
		}
		// Any bytes survive as a value.
		rows, err := Parse([]byte(Format("T", "k", string(text))))
		require.NoError(t, err)
		require.Len(t, rows, 1)
		require.Equal(t, string(text), rows[0].Get("k"))
	})
}
