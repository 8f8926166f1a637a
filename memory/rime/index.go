package rime

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The files of a session.
const (
	IndexName     = "INDEX.hbi"
	CenterSuffix  = "-CENTER.hbp"
	SumSuffix     = ".sha256" // after a center's name
	SessionPrefix = "session-"
)

// Schema is ours.
const Schema = "sidecar.rime.v1"

// Index is a session's levels, oldest first.
type Index struct {
	Own    bool // in our schema
	Levels []Level
}

// Level is a center, and the digests that the index gives for it.
type Level struct {
	Name    string
	Digests []string
}

// ParseIndex reads an index. One of another schema may name no centers; [ByName] then orders them.
func ParseIndex(text []byte) (Index, error) {
	rows, err := Parse(text)
	if err != nil {
		return Index{}, fmt.Errorf("malformed text in %s: %w", IndexName, err)
	}
	if _, err := checkFooter(IndexName, text, rows); err != nil {
		return Index{}, err
	}
	index := Index{Own: rows[0].Get("schema") == Schema}
	if index.Own {
		index.Levels, err = ownLevels(rows)
	} else {
		index.Levels = foreignLevels(rows)
	}
	for _, level := range index.Levels {
		if !isCenter(level.Name) && err == nil {
			err = fmt.Errorf("the center name %.200q is not a plain file name that ends in %s", level.Name, CenterSuffix)
		}
	}
	return index, err
}

// isCenter reports whether a name is a plain file name, and a center's.
func isCenter(name string) bool {
	const longestName = 255
	return strings.HasSuffix(name, CenterSuffix) && len(name) <= longestName && !strings.ContainsAny(name, "/\\\x00")
}

func ownLevels(rows []Row) ([]Level, error) {
	levels := make([]Level, len(rows))
	for i, row := range rows {
		if row.Tag != "IDX" || row.Get("schema") != Schema || row.Int("level") != i+1 {
			return nil, fmt.Errorf("failed commitment: row %d of %s is not that of level %d", i+1, IndexName, i+1)
		}
		levels[i] = Level{row.Get("center"), []string{row.Get("sha256")}}
	}
	return levels, nil
}

func foreignLevels(rows []Row) (levels []Level) {
	position := map[string]int{}
	for _, row := range rows {
		digest := cmp.Or(row.Get("hbp_sha256"), row.Get("sha256"))
		for _, value := range row.Fields() {
			if !strings.HasSuffix(value, CenterSuffix) {
				continue
			}
			if _, seen := position[value]; !seen {
				position[value] = len(levels)
				levels = append(levels, Level{Name: value})
			}
			// The digest is of the first center that its row names.
			if level := &levels[position[value]]; digest != "" {
				level.Digests = append(level.Digests, digest)
				digest = ""
			}
		}
	}
	return levels
}

var digitRuns = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+`) })

// ByName returns the centers among some file names, in order, with runs of digits compared as numbers.
func ByName(names []string) (levels []Level) {
	keys := map[string]string{}
	for _, name := range names {
		if isCenter(name) {
			levels = append(levels, Level{Name: name})
			keys[name] = digitRuns().ReplaceAllStringFunc(name, func(digits string) string {
				digits = strings.TrimLeft(digits, "0")
				return fmt.Sprintf("%03d%s", len(digits), digits)
			})
		}
	}
	slices.SortFunc(levels, func(a, b Level) int {
		return cmp.Or(cmp.Compare(keys[a.Name], keys[b.Name]), cmp.Compare(a.Name, b.Name))
	})
	return levels
}

// Check tests the center of the level at a position against all that commits to
// it, and reports whether anything did. The sum is the file beside it, or nil.
func (index Index) Check(i int, center, sum []byte) (checked bool, err error) {
	level := index.Levels[i]
	rows, err := Parse(center)
	if err != nil {
		return false, fmt.Errorf("malformed text in %s: %w", level.Name, err)
	}
	leaf := Hash(center)
	if slices.ContainsFunc(level.Digests, func(digest string) bool { return !sameDigest(digest, leaf) }) {
		return false, fmt.Errorf("failed commitment: %s does not have the digest that %s gives", level.Name, IndexName)
	}
	if index.Own {
		return true, index.checkOwn(i, rows)
	}
	if sum != nil && !sumAgrees(sum, level.Name, leaf) {
		return false, fmt.Errorf("failed commitment: %s does not have the digest in %s", level.Name, level.Name+SumSuffix)
	}
	hasFooter, err := checkFooter(level.Name, center, rows)
	return hasFooter || sum != nil || len(level.Digests) > 0, err
}

func (index Index) checkOwn(i int, rows []Row) error {
	prev := Genesis
	if i > 0 {
		prev = index.Levels[i-1].Digests[0]
	}
	for _, want := range [][2]string{
		{"schema", Schema}, {"level", strconv.Itoa(i + 1)}, {"prev", prev}, {"center_membership", Membership}, {"center_traversal", Traversal},
	} {
		if rows[0].Tag != "CENTER" || rows[0].Get(want[0]) != want[1] {
			return fmt.Errorf("failed commitment: %s has the wrong %s", index.Levels[i].Name, want[0])
		}
	}
	return nil
}

func checkFooter(name string, text []byte, rows []Row) (present bool, err error) {
	last := rows[len(rows)-1]
	digest := last.Get("body_sha256")
	if !strings.HasSuffix(strings.ToUpper(last.Tag), "FTR") || digest == "" {
		return false, nil
	}
	if !sameDigest(digest, Hash(text[:last.Offset])) {
		return true, fmt.Errorf("failed commitment: the footer of %s does not match its body", name)
	}
	return true, nil
}

func sameDigest(claimed, actual string) bool {
	return strings.TrimPrefix(strings.ToLower(claimed), "sha256:") == actual
}

// NewLevel returns the files for a level in our schema. Prev is the last center's leaf, or [Genesis].
func NewLevel(level int, prev, responseDigest string, responseBytes int64) (name, center, indexRow string) {
	number := strconv.Itoa(level)
	center = Format("CENTER", "schema", Schema, "level", number, "response_sha256", responseDigest,
		"response_bytes", strconv.FormatInt(responseBytes, 10), "prev", prev, "center_membership", Membership, "center_traversal", Traversal)
	return CenterName(level), center, IndexRow(level, Hash(center))
}

// CenterName returns the name of a level's center in our schema.
func CenterName(level int) string { return fmt.Sprintf("%08d%s", level, CenterSuffix) }

// IndexRow returns the row that commits a level in our schema.
func IndexRow(level int, leaf string) string {
	return Format("IDX", "schema", Schema, "level", strconv.Itoa(level), "center", CenterName(level), "sha256", leaf)
}
