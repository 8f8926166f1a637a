package rule

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sidecar/memory/shell"
)

func ruleText(on, proofs string, verdict Verdict) string {
	return fmt.Sprintf("---\non: %s\nrequire: %s\notherwise: %s\n---\nDo it first.\n", on, proofs, verdict)
}

func oneRule(t *testing.T, on, proofs string, verdict Verdict) Set {
	t.Helper()
	set := Merge(nil, []File{{"r.md", ruleText(on, proofs, verdict)}})
	require.Empty(t, set.Errors)
	return set
}

func parseOne(name string, tier Tier, text string) (Rule, error) {
	r, problem := parse(name, tier, text)
	if problem != nil {
		return Rule{}, problem
	}
	return r, nil
}

func running(line string) Action { return Action{Tool: "Bash", Line: shell.Parse(line, nil)} }

func always(status Status) Lookup { return func(Proof, shell.Dir) Status { return status } }

func TestFilesAsPeopleSaveThem(t *testing.T) {
	text := ruleText("push", "\n  - gate(a)\n  - command(go test) since session", Deny)
	want, err := parseOne("r", Global, text)
	require.NoError(t, err)
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	for _, saved := range []string{crlf, "\ufeff" + text, text + "\n \n\n", strings.TrimSpace(text), "\ufeff" + crlf + "\r\n\r\n"} {
		got, err := parseOne("r", Global, saved)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"\xff\xfe-\x00":                               "the file is UTF-16; save it as UTF-8 (no-frontmatter)",
		"\n---\n---\n":                                "the first line must be exactly --- (no-frontmatter)",
		"---\non: push\n ---\n":                       "closes the front matter (no-frontmatter)",
		"---\n\non push\n---\n":                       `line 3 has no colon: "on push" (bad-line)`,
		"---\nenabled: yes\n---\n":                    `not "yes" (bad-enabled)`,
		"---\nenabled:\n---\n":                        "(bad-enabled)",
		ruleText("tool (a)", "gate(a)", Deny):         `not "tool (a)" (unknown-trigger)`,
		ruleText("push", "gate(a)", "\x1b[2J"):        `not "\x1b[2J" (bad-verdict)`,
		ruleText("push", "[ ]", Deny):                 "(no-require)",
		ruleText("push", "gate(a) since", Deny):       "(unknown-proof)",
		ruleText("push", "command(a since b)", Deny):  `not "command(a" (unknown-proof)`,
		ruleText("push", "gate(a) since today", Deny): `not since "today" (unknown-window)`,
	} {
		_, err := parseOne("r", Project, text)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, `project rule "r"`)
	}
}

func TestMerge(t *testing.T) {
	on, off := ruleText("push", "gate(a)", Deny), "---\nenabled: FALSE\non: push\notherwise: deny\n---"
	set := Merge([]File{{"b.md", on}, {"a.md", on}, {"a-1.md", on}}, []File{{"b.md", off}, {"a.md", ""}, {"0.md", on}})
	var order []string
	for _, r := range set.Rules {
		order = append(order, r.Name+" "+string(r.Tier))
	}
	assert.Equal(t, []string{"a-1 global", "a global", "0 project"}, order)
	require.Len(t, set.Disabled, 1)
	require.Len(t, set.Errors, 1)

	var wire bytes.Buffer
	var decoded Set
	require.NoError(t, gob.NewEncoder(&wire).Encode(set))
	require.NoError(t, gob.NewDecoder(&wire).Decode(&decoded))
	assert.Equal(t, set.Rules, decoded.Rules)
	assert.Equal(t, set.Errors, decoded.Errors)
}

func TestTriggers(t *testing.T) {
	for on, lines := range map[string]map[string]bool{
		"pr-open": {
			"gh -R o/r pr create -t x": true, "gh pr create --title --draft": true, "gh pr create --draft=false": true,
			"gh pr create -fd": false, "gh pr create -f -d": false, "gh pr ready --undo": false,
			"gh api -X post /repos/o/r/pulls": true, "gh api repos/o/r/pulls --input b.json": true,
			"gh api -F title=x repos/o/r/pulls": true, "gh api -f title=x repos/o/r/pulls": true,
			"gh api repos/o/r/pulls": false, "gh api -XGET repos/o/r/pulls -f state=open": false,
			"gh api repos/o/r/pulls/1/comments -f body=x": false,
		},
		"pr-merge": {
			"gh pr merge 7 --squash": true, "gh api --method=PUT repos/o/r/pulls/7/merge": true,
			"gh api repos/o/r/pulls/7/merge": false, "git merge main": false,
		},
		"commit":                    {"git -c user.name=x commit": true, "git log commit": false, "git commit-tree x": false},
		"command(sudo rm)":          {"sudo /bin/rm x": true, "rm x": false},
		"command(git stash)":        {"git -C x stash": true},
		"command(bin/ship.sh)":      {"./bin/ship.sh": true, "other/bin/ship.sh": false},
		"command(ship.sh)":          {"bash bin/ship.sh": true, "./worship.sh": false},
		`command(psql -c "DROP x")`: {"psql -c 'DROP x'": true, "psql -c DROP x": false},
	} {
		set := oneRule(t, on, "gate(a)", Deny)
		for line, want := range lines {
			assert.Equal(t, want, len(set.Firing(running(line))) == 1, "%s on %s", on, line)
		}
	}
	set := oneRule(t, "pr-open", "gate(a)", Deny)
	for tool, want := range map[string]int{"create_pull_request": 1, "mcp__github__create_pull_request": 1, "create_pull_request_review": 0} {
		assert.Len(t, set.Firing(Action{Tool: tool}), want, tool)
	}
}

func TestProved(t *testing.T) {
	set := oneRule(t, "push", "[command(go test), command(go test) since session, command(CI=1 make), file(*.md)]", Deny)
	goTest := func(dir string) Observation { return Observation{Command, "go test", shell.Dir{Path: dir}} }
	for line, want := range map[string][]Observation{
		"TOKEN=secret /usr/bin/go test ./...": {goTest(".")},
		"go test ./a && go test ./b":          {goTest(".")},
		"(cd ../wt && go test) && go test":    {goTest("../wt"), goTest(".")},
		"CI=1 make all":                       {{Command, "CI=1 make", shell.Dir{Path: "."}}},
		"echo go test":                        nil,
		"go test || true":                     nil,
		"go test | tail":                      nil,
		"go testify && go run ./test && make": nil,
		`go test "unclosed`:                   nil,
	} {
		assert.Equal(t, want, set.Proved(Deed{Line: shell.Parse(line, nil)}), line)
	}
	for file, want := range map[string]int{"docs/a.md": 1, "../a.md": 0, "/tmp/a.md": 0, "a.go": 0} {
		assert.Len(t, set.Proved(Deed{File: file}), want, file)
	}
}

func TestProofMustHoldWhereTheCommandRuns(t *testing.T) {
	set := oneRule(t, "push", "[gate(a), gate(b) since session]", Deny)
	inWorktree := func(p Proof, dir shell.Dir) Status {
		if dir.Path == "wt" || p.Since == Session {
			return Observed
		}
		return OtherCommit
	}
	for line, want := range map[string]Status{
		"git -C wt push": Observed, "git push": OtherCommit, "git -C wt push; git push": OtherCommit, "cd $X && git push": UnknownDir,
	} {
		j := Judge(set.Firing(running(line)), inWorktree, Solo, false)
		if want == Observed {
			assert.Zero(t, j, line)
			continue
		}
		require.Len(t, j.Outcomes, 1, line)
		assert.Equal(t, []Missing{{Proof{Gate, "a", Head}, want}}, j.Outcomes[0].Missing, line)
	}
}

func TestTextIsThatOfTheEarliestStrictest(t *testing.T) {
	set := Merge([]File{
		{"a.md", ruleText("push", "gate(a)", Warn)},
		{"b.md", ruleText("push", "gate(b)", Ask) + "\n  100%  <sure>\n"},
		{"c.md", ruleText("push", "gate(c)", Deny)},
	}, nil)
	j := Judge(set.Firing(running("git push")), always(OtherCommit), Paired, false)
	assert.Equal(t, Denies, j.BeforeAction())
	assert.Equal(t, "The global rule \"b\" (on push) lacks proof:\n- gate(b) since HEAD: observed only at another commit\n\n"+
		"Do it first.\n\n  100%  <sure>", j.Text)
}

func TestStopIsNotRefusedTwice(t *testing.T) {
	j := Judge(oneRule(t, "stop", "gate(a)", FollowUp).Firing(Action{Stop: true}), always(NeverObserved), Solo, true)
	assert.Equal(t, Continue, j.AtStop(false))
	assert.Equal(t, Context, j.AtStop(true))
}

func FuzzParse(f *testing.F) {
	for _, v := range readVectors(f).Parse {
		f.Add(v.Source.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		set := Merge(nil, []File{{"r.md", text}})
		require.Equal(t, 1, len(set.Rules)+len(set.Disabled)+len(set.Errors))
		data, err := json.Marshal(set)
		require.NoError(t, err)
		var decoded Set
		require.NoError(t, json.Unmarshal(data, &decoded))
		require.Equal(t, set, decoded)
		require.Empty(t, set.Proved(Deed{}))
		require.Empty(t, set.Firing(Action{}))
	})
}

func twentyRules() []File {
	triggers := []string{"push", "commit", "pr-open", "pr-merge", "command(terraform apply)"}
	files := make([]File, 20)
	for i := range files {
		proofs := fmt.Sprintf("\n  - command(go test) since HEAD\n  - gate(g%d) since session", i)
		files[i] = File{fmt.Sprintf("r%d.md", i), ruleText(triggers[i%len(triggers)], proofs, Deny)}
	}
	return files
}

func FuzzMatch(f *testing.F) {
	for _, v := range readVectors(f).Trigger {
		f.Add(v.Context.Command)
	}
	set := Merge(twentyRules(), nil)
	f.Fuzz(func(t *testing.T, text string) {
		action := running(text)
		fired := set.Firing(action)
		require.Len(t, Judge(fired, always(NeverObserved), Solo, true).Outcomes, len(fired))
		if proved := set.Proved(Deed{Line: action.Line}); action.Line.Err != nil {
			require.Empty(t, proved)
		}
	})
}

func BenchmarkTwentyRulesOneCommand(b *testing.B) {
	files := twentyRules()
	b.ReportAllocs()
	for b.Loop() {
		fired := Merge(files, nil).Firing(running(`cd app && go vet ./... 2>&1 | tail -5 && git push origin main`))
		if Judge(fired, always(NeverObserved), Solo, true).Verdict != Deny {
			b.Fatal("the push was not denied")
		}
	}
}
