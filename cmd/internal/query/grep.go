package query

import (
	"slices"

	"sidecar/chain/event"
	"sidecar/cmd/internal/exit"
	"sidecar/watch/lines"
	"sidecar/watch/view"
)

// MatchesInAPage is enough to keep the calls few, and their answers small.
const MatchesInAPage = 5000

// GrepRequest is grep's arguments and flags.
type GrepRequest struct {
	Pattern lines.Pattern
	Names   []Arg
	After   GrepPlace // the previous page's Next
	Enough  int       // matches, after which a page ends with the file in hand
}

// GrepPlace is how far a search has got.
type GrepPlace struct {
	Top  int // among the names that were asked for
	Name string
}

// GrepPage is some files' matches.
type GrepPage struct {
	Matches []Match
	Damaged int // versions that could not be searched
	Next    GrepPlace
	More    bool
}

// Match is a line that a file has, or once had.
type Match struct {
	Name event.Text `json:"name"`
	Line *int       `json:"line"` // null once it has gone
	Text event.Text `json:"text"`
	Came Origin     `json:"came"`
	Went *Origin    `json:"went"` // null while it is there
}

// Grep returns a page of the lines that match, by name.
func Grep(v view.View, request GrepRequest) (page GrepPage, err error) {
	matcher, err := request.Pattern.Compile()
	if err != nil {
		return page, exit.Usagef("the pattern cannot be used: %v; for plain text, add -F", err)
	}
	asked, err := newScope(v.Snapshot, request.Names)
	if err != nil {
		return page, err
	}
	search := lines.Search{Reader: lines.NewReader(v), Matcher: matcher, Covers: asked.covers}
	defer search.Close()
	tops := asked.tops([]string{""})
	for place := request.After; place.Top >= 0 && place.Top < len(tops); place = (GrepPlace{Top: place.Top + 1}) {
		for names := namesAfter(v, tops[place.Top], place.Name); len(names) > 0; names = namesAfter(v, tops[place.Top], place.Name) {
			for i, matches := range search.In(names...) {
				if len(page.Matches) >= request.Enough {
					page.Next, page.More = place, true
					return page, nil
				}
				page.Matches = slices.Grow(page.Matches, len(matches.Lines))
				for _, found := range matches.Lines {
					page.Matches = append(page.Matches, newMatch(found))
				}
				place.Name, page.Damaged = names[i], page.Damaged+matches.Damaged
			}
		}
	}
	return page, nil
}

// namesAfter returns the next names to search, which are enough to keep several cores busy.
func namesAfter(v view.View, top, after string) (names []string) {
	const together = 32
	for file := range v.Ever().After(top, after) {
		names = append(names, file.Name())
		if len(names) == together {
			break
		}
	}
	return names
}

func newMatch(found *lines.Match) Match {
	match := Match{Name: event.Text(found.Name), Text: event.Text(found.Text), Came: originOf(found.Came)}
	if found.Went != nil {
		match.Went = new(originOf(*found.Went))
	} else {
		match.Line = &found.Line
	}
	return match
}
