package hookfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

// mark ends the line before an item that was put into an empty list, object or file
// of the user's. What stands before it is theirs, and is left when the item goes.
// A host that reformats the file loses the mark, and then the empty thing goes too.
const mark = " "

// layout is how a file is laid out.
type layout struct{ newline, step string }

func (d *document) layout() layout {
	l := layout{"\n", "  "}
	if first, _, _ := strings.Cut(d.text, "\n"); strings.HasSuffix(first, "\r") && first != d.text {
		l.newline = "\r\n"
	}
	if members := d.top().children(); len(members) > 0 {
		l.step = cmp.Or(d.indentAt(members[0].start), l.step)
	}
	return l
}

// format lays out an item, which is a member if it has a key.
func (l layout) format(key, value, indent string) string {
	var out bytes.Buffer
	if key != "" {
		out.WriteString(`"` + key + `": `)
	}
	_ = json.Indent(&out, []byte(value), indent, l.step) // it is our own JSON
	return strings.ReplaceAll(out.String(), "\n", l.newline)
}

// indentAt returns the indentation of the line that holds an offset.
func (d *document) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// blankBefore returns where the white space before an offset begins, and whether it ends a line comment.
func (d *document) blankBefore(offset int) (start int, afterLineComment bool) {
	start = len(strings.TrimRight(d.text[:offset], blanks))
	for _, comment := range d.comments {
		if comment.start < start && start <= comment.end {
			return comment.end, d.text[comment.start+1] == '/'
		}
	}
	return start, false
}

// insert returns the text with an item at the end of a list, an object or the file.
func (d *document) insert(into *node, key, value string) string {
	l, end := d.layout(), into.inside.end
	if into == d.file {
		return d.text + mark + l.newline + l.format(key, value, "") + l.newline
	}
	outer := d.indentAt(into.start)
	indent := outer + l.step
	if len(into.items) == 0 {
		return d.text[:end] + mark + l.newline + indent + l.format(key, value, indent) + l.newline + outer + d.text[end:]
	}
	last := into.items[len(into.items)-1]
	if strings.Contains(d.text[into.start:last.start], "\n") {
		indent = d.indentAt(last.start)
	}
	end, _ = d.blankBefore(end) // a comment stays with the item that it follows
	return d.text[:last.end] + "," + d.text[last.end:end] + l.newline + indent + l.format(key, value, indent) + d.text[end:]
}

// remove returns the text without an item, and without whatever held only that item
// and was not there before it. If that is the whole file, it is gone.
func (d *document) remove(item *node) (text string, gone bool) {
	from := item.parent
	if len(from.items) > 1 {
		return d.cut(item), false
	}
	before, after := d.text[from.inside.start:item.start], d.text[item.end:from.inside.end]
	if theirs, marked := d.beforeMark(item); marked && isBlank(after) {
		return theirs + d.text[from.inside.end:], false
	}
	switch blank := isBlank(before + after); {
	case from == d.file && blank:
		return "", true
	case from == d.file:
		return before + "{}" + after, false
	case blank:
		return d.remove(from)
	}
	return d.cut(item), false
}

// beforeMark returns the text up to an item's mark, if it has one.
func (d *document) beforeMark(item *node) (text string, marked bool) {
	// Within brackets a comment's own trailing space is no mark, or the closing one would land in it.
	blank, _ := d.blankBefore(item.start)
	if item.parent == d.file {
		blank = len(strings.TrimRight(d.text[:item.start], blanks))
	}
	lineEnd := strings.LastIndexByte(d.text[blank:item.start], '\n')
	gap, marked := strings.CutSuffix(strings.TrimSuffix(d.text[blank:blank+max(0, lineEnd)], "\r"), mark)
	return d.text[:blank] + gap, marked
}

func isBlank(text string) bool { return strings.Trim(text, blanks) == "" }

// cut returns the text without an item, the white space before it, and one comma.
func (d *document) cut(item *node) string {
	start, afterLineComment := d.blankBefore(item.start)
	before, after := d.text[:start], d.text[item.end:]
	if siblings := item.parent.items; item.comma > 0 {
		after = d.text[item.end:item.comma] + d.text[item.comma+1:]
	} else if len(siblings) > 1 {
		comma := siblings[len(siblings)-2].comma
		before = before[:comma] + before[comma+1:]
	}
	if afterLineComment && !strings.HasPrefix(strings.TrimLeft(after, " \t\r"), "\n") {
		before += d.text[start:item.start]
	}
	return before + after
}
