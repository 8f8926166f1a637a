package host

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// OpenClaw loads its start-up files in this order, each within an allowance of its own and what is left of a total.
// The notices that it puts in place of what it cuts count too, so their lengths decide which lines arrive.
var openClawOrder = []string{agentsFile, "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md"}

const (
	openClawLongestUser = 4_000   // no setting raises it
	openClawLeastRoom   = 64      // with less of the total left, it loads no further file
	openClawLargestFile = 2 << 20 // a larger one is not read
)

func jsLength(text string) int { return utf16Units.count([]byte(text)) }

func openClawStartup(j *judge, w workspace) {
	each, total := w.allowance("bootstrapMaxChars", 20_000), w.allowance("bootstrapTotalMaxChars", 60_000)
	used := 0
	for _, base := range openClawOrder {
		file, exists := j.byPath[path.Join(w.dir, base)]
		own := each
		if base == "USER.md" {
			own = min(each, openClawLongestUser)
		}
		switch {
		case exists && openClawReads(j, file):
			used += openClawLoad(j, file, own, total, used)
		case w.misses(base):
			used = min(total, used+jsLength("[MISSING] Expected at: "+path.Join(w.dir, base)))
		}
	}
	for _, file := range j.files {
		if match("users/*/USER.md", strings.TrimPrefix(file.Path, w.dir+"/")) { // a person's own is loaded whole or not at all
			j.weigh(file, OpenClaw, limit{at: []measure{{min(each, openClawLongestUser), utf16Units}}, loses: Everything, trimmed: true}, 0)
		}
	}
}

// misses reports whether OpenClaw sends a notice in place of a file that is not there. It stops
// looking for BOOTSTRAP.md once the first run's set-up is over, which with skipBootstrap it never is.
func (w workspace) misses(base string) bool {
	if base == "BOOTSTRAP.md" {
		return w.defaults.Get("skipBootstrap").Bool()
	}
	return base != "USER.md" && base != "MEMORY.md"
}

// openClawReads reports whether it gets as far as measuring a file.
func openClawReads(j *judge, file File) bool {
	switch {
	case file.Size > openClawLargestFile:
		u := measure{openClawLargestFile, Bytes}.usage(int(file.Size), 0, Everything)
		all := AllOf(file)
		u.FromLine, u.ToLine = all.FromLine, all.ToLine
		j.note(file, OpenClaw, u)
		return false
	case j.IsLinked(file):
		j.whole(file, OpenClaw, Malformed, "it is a link, or has a hard link")
		return false
	}
	return !j.drop(file, OpenClaw, savedAsUTF16)
}

// openClawLoad notes how a file stands, and returns how much of the total it takes.
func openClawLoad(j *judge, file File, own, total, used int) (taken int) {
	content := file.Read()
	e := excerptOf(numbered(bytes.TrimRightFunc(content, unicode.IsSpace)))
	size, left := utf16Units.count(e.text), total-used
	u := measure{own, utf16Units}.usage(size, 0, TheMiddle)
	shared := measure{total, utf16Units}.usage(size, used, TheMiddle)
	if left < own && (shared.isNear() || u.isNear()) {
		u = shared
	}
	room := min(own, left)
	switch {
	case size == 0:
		return 0
	case left < openClawLeastRoom:
		u.FromLine, u.ToLine = e.linesBetween(0, len(e.text))
		u.Loses, u.Headroom = Everything, min(u.Headroom, -1)
	case size <= room:
		taken = size
	default:
		c := cutEvenly(path.Base(file.Path), size, room)
		if path.Base(file.Path) == agentsFile {
			c = cutWithDigest(e.text, size, room)
		}
		u.FromLine, u.ToLine, u.KeptLines = c.lost(e)
		taken = min(c.length, room)
	}
	j.note(file, OpenClaw, u)
	return taken
}

// cut is what OpenClaw keeps of a file that is too long, in UTF-16 units.
type cut struct {
	head, tail int
	digest     map[int]bool // the lines that it quotes whole from anywhere in the file
	length     int          // of all that it sends
}

// lost returns the first and the last line that do not arrive, and those between them that do.
func (c cut) lost(e excerpt) (first, last int, kept []int) {
	from, to := e.linesBetween(utf16Units.offset(e.text, c.head), utf16Units.offsetFromEnd(e.text, c.tail))
	for number, line := range numbered(e.text) {
		switch {
		case number < from || number > to || isBlank(line):
		case !c.digest[number]:
			last = number
			if first == 0 {
				first = number
			}
		case first > 0:
			kept = append(kept, number)
		}
	}
	return first, last, slices.DeleteFunc(kept, func(number int) bool { return number > last })
}

// cutEvenly gives the head three quarters of what the notice leaves, and the tail one.
func cutEvenly(name string, size, room int) (c cut) {
	notice := func(c cut) int {
		lines := fmt.Sprintf("\n[...truncated, read %s for full content...]\n…(truncated %s: kept %d+%d chars of %d)…\n", name, name, c.head, c.tail, size)
		return jsLength(lines) + min(c.head, 1) + min(c.tail, 1)
	}
	const leastText = 16
	if room-notice(cut{head: 1, tail: 1}) < leastText {
		notice = func(c cut) int { return jsLength(fmt.Sprintf("[…truncated %d+%d/%d]", c.head, c.tail, size)) }
	}
	for range 3 { // the notice names the lengths that depend on it
		text := max(room-notice(c), 0)
		c.head, c.tail = text*3/4, text/4
	}
	c.tail = max(min(c.tail, room-notice(c)-c.head), 0)
	c.length = c.head + c.tail + notice(c)
	return c
}

// cutWithDigest gives the head 45%, the tail 15%, and 35% to the lines that look like rules. The notices come out of the tail first.
func cutWithDigest(text []byte, size, room int) cut {
	rules, budget := rulesIn(text), room*35/100
	c := cut{head: room * 45 / 100, tail: room * 15 / 100}
	for {
		var length, omitted int
		c.digest, length, omitted = digestOf(rules, budget)
		notice := fmt.Sprintf("\n[...truncated, read AGENTS.md for full content...]\n…(truncated AGENTS.md: kept %d+policy %d+%d chars of %d)…", c.head, length, c.tail, size)
		if length > 0 {
			notice += "\n[Policy digest from AGENTS.md]\n"
		}
		if omitted > 0 {
			notice += fmt.Sprintf("\n[...%d more policy lines omitted...]", omitted)
		}
		c.length = c.head + jsLength(notice) + length + min(c.tail, 1) + c.tail
		over := c.length - room
		switch {
		case over > 0 && c.tail > 0:
			c.tail = max(c.tail-over, 0)
		case over > 0 && c.head > 1:
			c.head = max(c.head-over, 1)
		case over > 0 && budget > 0:
			budget = max(budget-over, 0)
		default:
			return c
		}
	}
}

// quote is a line that may go into the digest, together with the line of prose that leads to it.
type quote struct {
	whole    []int // those of its lines that are not shortened
	length   int
	isUrgent bool
}

type ruleSigns struct{ urgent, ordinary *regexp.Regexp }

var openClawRuleSigns = sync.OnceValue(func() ruleSigns {
	return ruleSigns{
		urgent:   regexp.MustCompile(`(?i)\b(agents\.md|before subtree|credential|do not|must|never|required|scoped|secret|security)\b|🔴|不得|切勿|嚴禁|禁止|絕不|絕對不`),
		ordinary: regexp.MustCompile(`(?i)^([-*+]|#{1,6}|\d+[.)]) \S|\b(command|commit|github|owner|pr|push|test|validation)\b|一律|務必|必須|紅線`),
	}
})

// rulesIn returns the headings, the items of lists and the lines with a word of command.
func rulesIn(text []byte) (rules []quote) {
	const longest = 240
	signs := openClawRuleSigns()
	var lead quote
	for number, raw := range numbered(text) {
		line := bytes.Join(bytes.Fields(raw), []byte(" "))
		q := quote{whole: []int{number}, length: utf16Units.count(line)}
		if q.length > longest {
			line = line[:utf16Units.offset(line, longest-1)]
			q = quote{length: utf16Units.count(line) + 1}
		}
		q.isUrgent = signs.urgent.Match(line)
		switch {
		case len(line) == 0, bytes.HasPrefix(line, []byte("```")), bytes.HasPrefix(line, []byte("~~~")):
			lead = quote{}
		case q.isUrgent || signs.ordinary.Match(line):
			q.whole = append(q.whole, lead.whole...)
			q.length += lead.length + min(lead.length, 1)
			rules, lead = append(rules, q), quote{}
		default:
			lead = q
		}
	}
	return rules
}

// digestOf takes the urgent rules that fit a budget, and then the others.
func digestOf(rules []quote, budget int) (lines map[int]bool, length, omitted int) {
	lines = map[int]bool{}
	for _, urgent := range []bool{true, false} {
		for _, rule := range rules {
			longer := length + min(length, 1) + rule.length
			switch {
			case rule.isUrgent != urgent:
			case longer > budget:
				omitted++
			default:
				length = longer
				for _, number := range rule.whole {
					lines[number] = true
				}
			}
		}
	}
	return lines, length, omitted
}
