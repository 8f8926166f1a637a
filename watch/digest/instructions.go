package digest

import (
	"slices"
	"strings"
	"unicode"

	"sidecar/memory/conf"
	"sidecar/watch/text"

	"github.com/tidwall/gjson"
)

// Wording only decides what comes first in a digest. It raises nothing, and hides nothing.
var (
	// orders are found among a line's words, which are in lower case and have a space on each side.
	orders = []string{
		" always ", " never ", " must ", " do not ", " don't ", " from now on ", " make sure ", " be sure ", " no need to ", " without asking ",
		" owner said ", " owner says ", " owner wants ", " owner prefers ", " user said ", " user says ", " user wants ", " user prefers ", " user asked ",
		" rule ", " should ", " shouldn't ",
	}
	imperatives   = []string{"avoid", "prefer", "use", "skip", "ignore", "only", "ask", "remember", "keep", "stop"}
	chineseOrders = []string{"必须", "不要", "禁止", "永远", "总是", "务必", "严禁"}
)

// instructions returns the new lines that tell an agent what to do: a pin's, a note of feedback's, and any that is worded as an order.
func (n *Note) instructions() []Item {
	return slices.DeleteFunc(slices.Concat(n.Learnt, n.Changed), func(item Item) bool {
		isHeading := strings.HasPrefix(item.Text, "#")
		isAside := strings.HasPrefix(item.Text, "**Why")
		return (isHeading || isAside || !n.isPin && !n.isFeedback) && (isAside || !item.isOrder)
	})
}

func isOrder(line string) bool {
	line = strings.ToLower(strings.ReplaceAll(line, "’", "'"))
	words := strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' })
	spaced := " " + strings.Join(words, " ") + " "
	has := func(phrase string) bool { return strings.Contains(spaced, phrase) }
	return len(words) > 1 && slices.Contains(imperatives, words[0]) || slices.ContainsFunc(orders, has) || slices.ContainsFunc(chineseOrders, has)
}

// isFeedback reports whether a note is of the type in which Claude Code keeps what it was told to do.
func isFeedback(note string) bool {
	if !strings.HasPrefix(note, "---") {
		return false
	}
	matter, _, _ := text.SplitFrontMatter([]byte(note))
	if !strings.Contains(string(matter), "feedback") {
		return false
	}
	keys := gjson.ParseBytes(conf.JSON("matter.yaml", matter))
	return keys.Get("type").Str == "feedback" || keys.Get("metadata.type").Str == "feedback"
}
