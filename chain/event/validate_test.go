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
