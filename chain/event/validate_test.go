package event

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readVectors(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../testdata/events", name))
	require.NoError(t, err)
	return bytes.TrimSuffix(data, []byte("\n"))
}

func TestValidateAgreesWithTheVectors(t *testing.T) {
	var expected struct {
		Validate struct {
			File  string
			Lines []struct {
				Line       int
				Note, Code string
				Valid      bool
				Detail     json.RawMessage
			}
		}
	}
	require.NoError(t, json.Unmarshal(readVectors(t, "expected.json"), &expected))
	lines := bytes.Split(readVectors(t, expected.Validate.File), []byte("\n"))
	require.Len(t, expected.Validate.Lines, len(lines))
	for _, want := range expected.Validate.Lines {
		t.Run(want.Note, func(t *testing.T) {
			err := Validate(lines[want.Line-1])
			if want.Valid {
				require.NoError(t, err)
				return
			}
			var got *Error
			require.ErrorAs(t, err, &got)
			assert.Equal(t, want.Code, got.Code)
			detail, err := json.Marshal(got.Detail)
			require.NoError(t, err)
			assert.JSONEq(t, string(want.Detail), string(detail))
		})
	}
}

func TestAll24TypesAreValid(t *testing.T) {
	seen := map[Type]bool{}
	for line := range bytes.SplitSeq(readVectors(t, "14-all-types.jsonl"), []byte("\n")) {
		e, err := Parse(line)
		require.NoError(t, err, "%s", line)
		seen[e.Type] = true
	}
	assert.Len(t, seen, 24)
	assert.Len(t, payloads, 24)
}

func TestEveryCutOfALineIsASyntaxError(t *testing.T) {
	line, _, _ := bytes.Cut(readVectors(t, "14-all-types.jsonl"), []byte("\n"))
	for length := range line {
		var got *Error
		require.ErrorAs(t, Validate(line[:length]), &got)
		require.Equal(t, "JSON_SYNTAX", got.Code, "%s", line[:length])
	}
}

func TestAnErrorNamesWhatIsWrong(t *testing.T) {
	for rest, want := range map[string]string{
		`"turn.begun","payload":{}`:                                                `TYPE: "turn.begun" is not a type of event`,
		`"privacy.egress","payload":{"host":"h","redacted":1}`:                     "PAYLOAD: the payload of privacy.egress has no valid controlled or redacted",
		`"capability.invoked","payload":{"capability":"c","effects":"idempotent"}`: "PAYLOAD: the payload of capability.invoked has no valid actor or idempotencyKey or scope",
	} {
		assert.EqualError(t, Validate([]byte(`{"v":1,"id":"a","host":"h","seq":0,"causes":[],"at":0,"type":`+rest+`}`)), want)
	}
}
