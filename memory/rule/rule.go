// Package rule reads operator rules and judges actions by them. A rule names a
// trigger, the proofs that must have been observed by then, and the verdict if
// one is missing. The files are those of @tech-leads-club/harness-toolkit.
//
// Merge makes a Set from files. Before an action, Set.Firing picks the rules
// and Judge gives the verdict. After one, Set.Proved says what to record.
// Reading files and keeping observations are left to the caller.
package rule

import (
	"fmt"
	"slices"
	"strings"
)

// Tier says whose rule it is.
type Tier string

// A project's rule replaces the global one of its name.
const (
	Global  Tier = "global"
	Project Tier = "project"
)

// Rule is a rule file, parsed.
type Rule struct {
	Name      string  `json:"name"`
	Tier      Tier    `json:"tier"`
	Enabled   bool    `json:"enabled"`
	On        Trigger `json:"on"`
	Require   []Proof `json:"require"`
	Otherwise Verdict `json:"otherwise"`
	Body      string  `json:"body"`
}

// Error says why a file is no rule.
type Error struct {
	Name    string `json:"name"`
	Tier    Tier   `json:"tier"`
	Code    string `json:"error"`
	Message string `json:"message"`
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s rule %q: %s (%s)", e.Tier, e.Name, e.Message, e.Code)
}

// File is a rule file's base name and its content.
type File struct {
	Name string
	Text string
}

// Set is the rules of both tiers. Only Rules are enforced.
type Set struct {
	Rules    []Rule  `json:"rules"`
	Disabled []Rule  `json:"disabled"`
	Errors   []Error `json:"errors"`
}

// Merge parses each tier in the order of its file names. A rule takes the place
// of an earlier one of its name. A file with an error replaces nothing.
func Merge(global, project []File) Set {
	set := Set{Rules: []Rule{}, Disabled: []Rule{}, Errors: []Error{}}
	var merged []Rule
	position := map[string]int{}
	take := func(tier Tier, files []File) {
		byName := func(a, b File) int { return strings.Compare(a.Name, b.Name) }
		for _, file := range slices.SortedStableFunc(slices.Values(files), byName) {
			r, problem := parse(strings.TrimSuffix(file.Name, ".md"), tier, file.Text)
			if problem != nil {
				set.Errors = append(set.Errors, *problem)
			} else if i, ok := position[r.Name]; ok {
				merged[i] = r
			} else {
				position[r.Name] = len(merged)
				merged = append(merged, r)
			}
		}
	}
	take(Global, global)
	take(Project, project)
	for _, r := range merged {
		if r.Enabled {
			set.Rules = append(set.Rules, r)
		} else {
			set.Disabled = append(set.Disabled, r)
		}
	}
	return set
}
