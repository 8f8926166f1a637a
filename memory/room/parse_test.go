package room

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestIdentityText(t *testing.T) {
	for content, want := range map[string]string{
		"---\ntags:\n- a\n---\n\n# Market\n": "# Market",
		"---\n---\n# Market\n":               "# Market",
		"---\n# Never closed\n":              "---\n# Never closed",
		"a\n---\nb\n---\nc":                  "a\n---\nb\n---\nc",
		"\u00a0a\u0085\ufeff":                "a\u0085",
		"\ufeffa\xe2\x82b\xff\xfe":           "a\ufffdb\ufffd\ufffd",

		"a" + beginReferences + "[[x]]" + endReferences + "b": "ab",
		endReferences + beginReferences + endReferences:       endReferences + beginReferences + endReferences,
	} {
		assert.Equal(t, want, sectionWith("ROOM.md", content).Identity.Text, "%q", content)
	}
}

func TestReferences(t *testing.T) {
	links := "[[a|]] [[ team/ann | Ann|B ]] [[x/meetings/1]] [[ab/room.MD]] [[a]] [[9a]] [[a]b]] [[[c\nd]]"
	assert.Equal(t, List[Reference]{
		{"team/ann", "team", "Ann|B"},
		{"x/meetings/1", "meeting", "x/meetings/1"},
		{"ab/room.MD", "section", "ab/room.MD"},
		{"a", "artifact", "a"},
		{"9a", "artifact", "9a"},
		{"[c\nd", "artifact", "[c\nd"},
	}, sectionWith("ROOM.md", beginReferences+links+endReferences+"[[outside]]").Identity.References)
}

func TestStateFacts(t *testing.T) {
	for content, want := range map[string]string{
		"": "0 artifacts, 0% complete",
		"- artifacts: 2\n**entries**: 3\nentries: \"4\"":        "0 artifacts, 0% complete",
		"artifacts: many\rENTRIES\n:\n007 files\nartifacts: 9":  "7 artifacts, 0% complete",
		"x\u2028artifact_count: 1\ncompleteness_score: 0.5.1":   "1 artifact, 50% complete",
		"artifact\u017f: 5\ncompleteness_score: .25":            "0 artifacts, 25% complete",
		"completeness_score: .\ncompleteness_score: 1":          "0 artifacts, 0% complete",
		"entries: 1000000000000000000000":                       "1e+21 artifacts, 0% complete",
		"last_activity: 2026-5-17\nlast_activity_at:2026-99-99": "0 artifacts, 0% complete, last updated 2026-99-99",
	} {
		assert.Equal(t, want, sectionWith("STATE.md", content).State.facts(), "%q", content)
	}
	for content, want := range map[string]string{
		"status: active":             "unknown",
		"Status: odd\nStatus: empty": "unknown",
		"Status: 1\nStatus: Seeded.": "seeded",
	} {
		assert.Equal(t, want, sectionWith("STATE.md", content).State.GapStatus, "%q", content)
	}
}

func TestFrontMatterThatFails(t *testing.T) {
	for _, front := range []string{
		"a : b", " a: b", "1a: b", "a: \"", "a: 'b\"", "a: b\u2028c", "a: b\rc", "a: |\n  text",
		"a:\n  - b\n  - c: d", "a:\n  - b\n  - https://x", "a:\n  - 'b", "a:\n  - b: c\n    d: 'e",
	} {
		r := sectionWith("MINTO.md", minto("governing_thought: Lend.\n"+front, "### Claim 1")).Reasoning
		assert.Equal(t, Reasoning{Exists: true, MECE: "fail", Score: some(0.0), Stale: true, StaleReason: "parse_failed"}, r, "%q", front)
	}
	assert.EqualValues(t, "parse_failed", sectionWith("MINTO.md", "---\n---\n").Reasoning.StaleReason)
	assert.EqualValues(t, "invariant_violation", sectionWith("MINTO.md", "x\n# FEYNMINTO_TMP").Reasoning.StaleReason)
}

func TestFrontMatterLists(t *testing.T) {
	for list, want := range map[string]List[string]{
		` [a, "b,c", null, [d], 'e\n', 1,]`: {"a", `c"`, `e\n`, "1", ""},
		" [ ]":                              nil,
		" [a] # note":                       nil,
		" [a]\nflagged_weaknesses: [b]":     {"b"},
		"\n  - a # b\n# c\n- d\n  e: f\n\t- g\nh: i":  {"a # b", "g"},
		"\n  -a\n  - b\rc\n  - null\n  - \n_:\n  - d": {""},
	} {
		r := sectionWith("MINTO.md", minto("flagged_weaknesses:"+list, "")).Reasoning
		assert.False(t, r.Stale, "%q", list)
		assert.Equal(t, want, r.Weaknesses, "%q", list)
	}
	for list, want := range map[string]List[Optional[Decision]]{
		"\n  - action:a\n\n outcome: b\n  # ends it\n    reason: c": {some(Decision{Action: "a", Outcome: "b"})},
		"\n  - action: [a]\n    reason: null\n  - reason: 1":        {some(Decision{}), some(Decision{Reason: "1"})},
		"\n  - a\n  - null\n  - [b]":                                {some(Decision{})},
	} {
		assert.Equal(t, want, sectionWith("MINTO.md", minto("decision_log:"+list, "")).Reasoning.Decisions, "%q", list)
	}
}

func TestTheCalloutStandsInForAMissingThought(t *testing.T) {
	for body, want := range map[string]NullString{
		"x >[!abstract]\nGoverning Thought \n\n>\n Lend. \nmore":    "Lend.",
		"> [!abstract] Other\n> [!abstract] Governing Thought\n> B": "B",
		"[!abstract] Governing Thought\n> A":                        "",
		"> [!abstract]Governing Thought\n> A":                       "",
		"> [!abstract] Governing Thought\n > A":                     "",
	} {
		assert.Equal(t, want, sectionWith("MINTO.md", minto(`governing_thought: ""`, body)).Reasoning.GoverningThought, "%q", body)
	}
}

func TestArgumentsAndMECE(t *testing.T) {
	for _, c := range []struct {
		name, body string
		arguments  int
		mece       string
	}{
		{"claims end with the file", "## Key Claims\n- a\n- b", 2, "fail"},
		{"MECE ends with the file", "## MECE Argument\n- a\n  - b\n\n- c", 0, "pass"},
		{"Z ends nothing", "## Key Claims\n- Zinc\n- b\n## MECE Issue Tree\nZ\n- a\n## End\n- b\n- c", 2, "warn"},
		{"a subheading ends nothing", "## Key Claims\n### More\n- a\n-b\n## Key Claims\n- c", 1, "fail"},
		{"numbered claims win", "###\tCLAIM 1\n### Claim one\n#### Claim 2\n### Claim3\n## Key Claims\n- a\n- b", 1, "fail"},
		{"titles have a case", "## key claims\n- a\n### MECE Argument\n- b", 0, "fail"},
	} {
		r := sectionWith("MINTO.md", minto("", c.body)).Reasoning
		assert.Equal(t, c.arguments, r.Arguments, c.name)
		assert.Equal(t, c.mece, r.MECE, c.name)
	}
}

func TestOnlyISODatesAreDates(t *testing.T) {
	zone := time.FixedZone("", 2*60*60)
	for text, want := range map[string]string{
		"2026":                         "2026-01-01T00:00:00Z",
		"2026-05-18":                   "2026-05-18T00:00:00Z",
		"2026-05-18T09:00":             "2026-05-18T07:00:00Z",
		"2026-05-18T09:00:00.25":       "2026-05-18T07:00:00.25Z",
		"2026-05-18T09:00:00.25-01:00": "2026-05-18T10:00:00.25Z",
		"2026-05-18T09:00+0100":        "2026-05-18T08:00:00Z",
		"2026-05-18T24:00:00Z":         "2026-05-19T00:00:00Z",
	} {
		got, ok := parseDate(text, zone)
		assert.True(t, ok, text)
		assert.Equal(t, want, got.UTC().Format(time.RFC3339Nano))
	}
	for _, text := range []string{"", "May 18 2026", "2026-05-18 09:00:00", "2026-02-30", "draft 1", "2026-05-18T9:00", "2026-05-18T24:00:01Z"} {
		_, ok := parseDate(text, zone)
		assert.False(t, ok, text)
	}
}

func TestBrainDerivation(t *testing.T) {
	version := 3.0
	online := Options{Now: offline.Now, GraphVersion: &version}
	for _, c := range []struct {
		front   string
		options Options
		want    string
	}{
		{"brain_graph_version: 2", offline, "fresh (v2)"},
		{"brain_graph_version: 2", online, "stale (graph version updated, regenerating)"},
		{"brain_graph_version: 9007199254740992", online, "fresh"},
		{"brain_graph_version: 1.", online, "fresh"},
		{"brain_graph_version: '-0'", offline, "fresh (v0)"},
		{"brain_graph_version: 0.00000015", offline, "fresh (v1.5e-7)"},
		{"governing_thought_hash: 'true'\nstaleness: stale", offline, "fresh"},
		{"governing_thought_hash: []", offline, "stale (governing_thought changed, pending Brain connection)"},
		{"brain_generated_at: 2026-05-18", offline, "fresh (2d ago)"},
		{"brain_generated_at: 2026-05-18", Options{Now: offline.Now, MaxAgeDays: 2}, "stale (2d ago, pending Brain connection)"},
		{"brain_generated_at: 1026-05-20", online, "stale (365243d ago, regenerating)"},
		{"a: 'b", online, "stale (parse failed, regenerating)"},
	} {
		room := Read(with("BRAIN.md", "---\n"+c.front+"\n---anything").source(nil), c.options)
		assert.Equal(t, c.want, room.Sections[0].Brain.derivation(), c.front)
	}
}

func TestEntries(t *testing.T) {
	for content, want := range map[string][]Entry{
		`[{"section":"a","reason":7},null,3]`: {{Section: "a", Reason: "7"}, {}, {}},
		`{"sections":[{"Section":"a"}]}`:      {{}},
		`{"pending":[{}]}`:                    nil,
		`{"sections":{"a":{}}}`:               nil,
		`[{}] trailing`:                       nil,
		`null`:                                nil,
	} {
		assert.Equal(t, want, files{stalePath: content}.read().Stale, content)
	}
}
