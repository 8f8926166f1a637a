package event

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const afterVersion = `"id":"a","host":"h","seq":0,"causes":[],"at":0,"type":"turn.started","payload":{"turnId":"t"}}`

func TestVersionsAreComparedAsJavaScriptDoes(t *testing.T) {
	for code, versions := range map[string]string{
		"UPCAST":  `0 2 1.5 -1 1e999 null false "0" "2" "" "0x2" "2e0" "-Infinity" [] [2] [["0"]] [null]`,
		"VERSION": `"1" true "0x1" "one" "inf" "1_0" "0x1p4" "2e" {} [1] [2,2] [false]`,
	} {
		for version := range strings.FieldsSeq(versions) {
			_, err := Upcast(`{"v":` + version + `,` + afterVersion)
			var got *Error
			require.ErrorAs(t, err, &got, version)
			assert.Equal(t, []string{code, version}, []string{got.Code, string(got.Detail)})
		}
	}
	_, err := Upcast(`{` + afterVersion)
	require.ErrorContains(t, err, "VERSION")
	_, err = Upcast(`{"v":10e-1,` + afterVersion)
	require.NoError(t, err)
}

func TestNestingIsLimitedAndBracketsInTextAreNot(t *testing.T) {
	with := func(extra string) []byte { return []byte(`{"v":1,"x":` + extra + `,` + afterVersion) }
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	require.NoError(t, Validate(with(nested(maxDepth-1))))
	require.ErrorContains(t, Validate(with(nested(maxDepth))), "256 deep")
	require.NoError(t, Validate(with(`"\"`+nested(2*maxDepth)+`"`)))
}

// FuzzUpcast holds the decoder to what encoding/json reads from the same line.
func FuzzUpcast(f *testing.F) {
	for _, name := range []string{"14-all-types.jsonl", "validate-lines.jsonl"} {
		for line := range strings.Lines(string(readVectors(f, name))) {
			f.Add(line)
		}
	}
	f.Fuzz(func(t *testing.T, line string) {
		stored, err := Upcast(line)
		require.Equal(t, err == nil, Validate([]byte(line)) == nil)
		if err != nil {
			var got *Error
			require.ErrorAs(t, err, &got)
			require.Equal(t, tooDeep(line) || !json.Valid([]byte(line)), got.Code == CodeSyntax)
			_, err = Marshal(got)
			require.NoError(t, err)
			return
		}
		var keys map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(line), &keys))
		require.Equal(t, string(keys["payload"]), stored.Payload.Raw)
		var (
			seq    float64
			causes []string
		)
		require.NoError(t, json.Unmarshal(keys["seq"], &seq))
		require.InDelta(t, seq, stored.Seq, 0)
		require.NoError(t, json.Unmarshal(keys["causes"], &causes))
		require.Len(t, stored.Causes, len(causes))
	})
}
