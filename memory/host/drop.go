package host

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"sidecar/memory/conf"
	"sidecar/memory/markdown"
	"sidecar/memory/plain"
)

// drop says which flaws make an agent do without some files, though they are intact.
type drop struct {
	files string
	when  []flaw
}

// flaw looks at a file as an agent's loader does, and returns nil if that would take it.
type flaw func(content []byte) *fault

// fault is why a loader turns a file down. It never quotes the file.
type fault struct {
	reason, by string
	line       int // 0 if it is in no one line
}

// applyDrops reports whether a file is dropped, given which globs match it.
func (j *judge) applyDrops(file File, agent string, drops []drop, matches func(glob string) bool) bool {
	for _, d := range drops {
		if matches(d.files) && j.drop(file, agent, d.when...) {
			return true
		}
	}
	return false
}

// drop notes the first of some flaws that a file has, and reports whether it has one.
func (j *judge) drop(file File, agent string, flaws ...flaw) bool {
	found := firstFault(file.Read(), flaws...)
	if found == nil {
		return false
	}
	finding := Finding{Name: file.Name, Agent: agent, Reason: found.reason, By: found.by, Usage: AllOf(file), Line: found.line}
	if !slices.ContainsFunc(j.findings, func(f Finding) bool { return f.Name == file.Name && f.Agent == agent && f.By == found.by }) {
		j.findings = append(j.findings, finding)
	}
	return true
}

// firstFault finds none in a blank file, which has nothing to lose.
func firstFault(content []byte, flaws ...flaw) *fault {
	if isBlank(content) {
		return nil
	}
	for _, test := range flaws {
		if found := test(content); found != nil {
			return found
		}
	}
	return nil
}

// notUTF8 is the flaw for a loader that decodes strictly.
func notUTF8(content []byte) *fault {
	if utf8.Valid(content) {
		return nil
	}
	for number, line := range numbered(content) {
		if !utf8.Valid(line) {
			return &fault{Encoding, "it is not UTF-8", number}
		}
	}
	return nil
}

// savedAsUTF16 is the flaw for a loader that takes any bytes for UTF-8, and so makes noise of such a file.
func savedAsUTF16(content []byte) *fault {
	if !plain.IsUTF16(content) {
		return nil
	}
	return &fault{reason: Encoding, by: "it is UTF-16"}
}

// startsWithBOM is the flaw for a loader that then misses the front matter.
func startsWithBOM(content []byte) *fault {
	if mark, _ := plain.CutBOM(content); len(mark) == 0 {
		return nil
	}
	return &fault{Encoding, "it starts with a byte order mark", 1}
}

// These are the flaws for a loader that insists on a key.
func lacksName(content []byte) *fault        { return lacksKey(content, "name") }
func lacksDescription(content []byte) *fault { return lacksKey(content, "description") }

// lacksKey asks only for a line that gives the key a value, since loaders mend or forgive much that is not YAML.
func lacksKey(content []byte, key string) *fault {
	matter, _, found := markdown.SplitFrontMatter(content)
	switch {
	case !found:
		return &fault{reason: Malformed, by: "it has no front matter"}
	case !givesValue(matter, key):
		return &fault{reason: Malformed, by: "its front matter has no " + key}
	}
	return nil
}

func givesValue(matter []byte, key string) bool {
	for number, line := range numbered(matter) {
		name, value, _ := bytes.Cut(line, []byte(":"))
		if string(bytes.Trim(name, " \t\"'")) != key {
			continue
		}
		next := bytes.TrimLeft(FromLine(matter, number+1), "\r\n")
		isContinued := bytes.HasPrefix(next, []byte(" "))
		return isContinued || len(bytes.Trim(value, " \t\r\n\"'")) > 0
	}
	return false
}

// badYAML is the flaw for a loader that parses front matter strictly, if there is any.
func badYAML(content []byte) *fault {
	matter, _, _ := markdown.SplitFrontMatter(content)
	if conf.IsYAML(matter) {
		return nil
	}
	return &fault{reason: Malformed, by: "its front matter is not YAML"}
}

// frontMatterValue returns "" if the key is missing, or the front matter is not YAML.
func frontMatterValue(content []byte, key string) string {
	matter, _, _ := markdown.SplitFrontMatter(content)
	return strings.TrimSpace(gjson.GetBytes(conf.JSON(".yaml", matter), key).String())
}

// nameUnlike returns the flaw for a loader that holds the name in the front matter to a pattern.
func nameUnlike(pattern *regexp.Regexp) flaw {
	return func(content []byte) *fault {
		name := frontMatterValue(content, "name")
		if name == "" || pattern.MatchString(name) {
			return nil
		}
		return &fault{reason: Malformed, by: "its name is not of the form " + pattern.String()}
	}
}
