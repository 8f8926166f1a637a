package room

import (
	"encoding/json"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type output struct {
	Budget   int
	Expected string
	Notes    struct {
		LeftOut        int `json:"left_out"`
		Pending, Stale int
	}
}

type roomVector struct {
	output
	Name, Description string
	Now               time.Time
	Online            bool      `json:"brain_online"`
	GraphVersion      *float64  `json:"brain_graph_version"`
	DefaultModTime    time.Time `json:"default_mtime"`
	Mtimes            map[string]time.Time
	Files             files
	Parsed            json.RawMessage
}

func (v roomVector) read(f files) Room {
	return Read(f.source(v.Mtimes), Options{Now: v.Now, GraphVersion: v.GraphVersion})
}

func readVectors[T any](t testing.TB, name string) (vectors T) {
	t.Helper()
	file, err := os.Open("../../testdata/" + name)
	require.NoError(t, err)
	defer file.Close()
	decoder := json.NewDecoder(file)
	decoder.DisallowUnknownFields() // so that no part of the vectors goes unchecked
	require.NoError(t, decoder.Decode(&vectors))
	return vectors
}

func roomVectors(t testing.TB) []roomVector {
	t.Helper()
	cases := readVectors[struct {
		Note  string
		Cases []roomVector
	}](t, "rooms.json").Cases
	require.NotEmpty(t, cases)
	return cases
}

// check compares all lines but the notes, and the first number in each of those.
func (o output) check(t *testing.T, room Room) {
	t.Helper()
	var rest strings.Builder
	var stated, want []string
	for line := range strings.Lines(room.Format(o.Budget)) {
		if strings.HasPrefix(line, "> NOTE: ") {
			stated = append(stated, regexp.MustCompile(`\d+`).FindString(line))
		} else {
			rest.WriteString(line)
		}
	}
	for _, n := range []int{o.Notes.LeftOut, o.Notes.Pending, o.Notes.Stale} {
		if n > 0 {
			want = append(want, strconv.Itoa(n))
		}
	}
	assert.Equal(t, o.Expected, strings.TrimRight(rest.String(), "\n"))
	assert.Equal(t, want, stated)
}

func TestRoomsAgreeWithTheVectors(t *testing.T) {
	for _, v := range roomVectors(t) {
		t.Run(v.Name, func(t *testing.T) {
			require.Equal(t, saved, v.DefaultModTime)
			require.Equal(t, v.Online, v.GraphVersion != nil)
			room := v.read(v.Files)
			assert.JSONEq(t, string(v.Parsed), asJSON(t, room))
			v.check(t, room)
			assert.Equal(t, room, throughGob(t, room))
		})
	}
}

func TestTheFormatterAgreesWithTheVectors(t *testing.T) {
	vectors := readVectors[struct {
		Note  string
		Cases []struct {
			output
			Name  string
			Input Room
		}
		Settings []struct {
			Value  string
			Budget int
		} `json:"budget_env"`
	}](t, "formatter.json")
	require.NotEmpty(t, vectors.Cases)
	for _, v := range vectors.Cases {
		t.Run(v.Name, func(t *testing.T) {
			v.check(t, v.Input)
			v.check(t, throughGob(t, v.Input))
		})
	}
	require.NotEmpty(t, vectors.Settings)
	for _, v := range vectors.Settings {
		budget, ok := PositiveSetting(v.Value)
		if !ok {
			budget = DefaultBudget
		}
		assert.Equal(t, v.Budget, budget, "%q", v.Value)
	}
}
