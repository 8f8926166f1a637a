package shell

import (
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
)

// stream is what flows through a pipe, as far as it is known.
type stream struct {
	text  string
	known bool
	rough bool   // the text is known but for the values of some variables
	paths []word // listed by find or ls
}

// output is what a command prints, for the few that make it plain.
func (w *walker) output(c call) stream {
	args := c.args[1:]
	switch c.program() {
	case "echo":
		return echoed(args)
	case "date":
		return dated(args, w.given[Now])
	case "printf":
		return printed(args)
	case ":", "true":
		return stream{known: true}
	case "cat":
		if len(args) == 0 {
			return c.in
		}
	case "ls":
		if globs := getopt(args, "").operands; !slices.ContainsFunc(globs, func(a word) bool { return a.glob == "" }) {
			return stream{paths: globs}
		}
	case "pwd":
		return stream{paths: []word{w.workingDirectory()}}
	case "git":
		if root := w.given[GitRoot]; root != "" && c.dir.Path == "." && strings.Join(texts(c.args), " ") == GitRoot {
			return stream{text: root, known: true}
		}
	}
	return stream{}
}

// echoed returns the output of echo.
func echoed(args []word) stream {
	var flags string
	for len(args) > 0 && isEchoFlag(args[0].text) {
		flags += args[0].text
		args = args[1:]
	}
	text := strings.Join(texts(args), " ")
	if strings.LastIndex(flags, "e") > strings.LastIndex(flags, "E") {
		text, _, _ = expand.Format(nil, "%b", []string{text}) // only a format can be wrong
	}
	if !strings.Contains(flags, "n") {
		text += "\n"
	}
	return madeFrom(args, text)
}

func isEchoFlag(text string) bool { return len(text) > 1 && strings.TrimRight(text, "neE") == "-" }

// madeFrom returns the output for some arguments. Where a value is unknown, its text is only a rough one.
func madeFrom(args []word, text string) stream {
	isRough := slices.ContainsFunc(args, isVague)
	return stream{text: text, known: !isRough, rough: isRough}
}

func isVague(a word) bool { return a.unknown || a.glob != "" || a.found }

// printed returns the output of printf.
func printed(args []word) stream {
	const mostRounds = 10_000
	if len(args) > 0 && args[0].text == "--" {
		args = args[1:]
	}
	// A width can make any output huge.
	if len(args) == 0 || args[0].text == "-v" || hasWidth(args[0].text) || len(args[0].text)*len(args) > maxLine {
		return stream{}
	}
	var out strings.Builder
	values := append([]string{}, texts(args[1:])...) // given nil, Format reads no % at all
	for range mostRounds {
		text, used, err := expand.Format(nil, args[0].text, values)
		if err != nil {
			return stream{}
		}
		out.WriteString(text)
		values = values[used:]
		if used == 0 || len(values) == 0 {
			return madeFrom(args, out.String())
		}
	}
	return stream{}
}

func hasWidth(format string) bool {
	return slices.ContainsFunc(strings.Split(format, "%")[1:], func(rest string) bool { return strings.ContainsAny(rest[:min(2, len(rest))], "0123456789*") })
}

// dated returns the output of date, for the formats that name a day.
func dated(args []word, now string) stream {
	at, err := time.Parse(time.RFC3339, now)
	if len(args) > 0 && among(args[0].text, "-u --utc") {
		at, args = at.UTC(), args[1:]
	}
	if err != nil || len(args) != 1 {
		return stream{}
	}
	format := args[0].text
	if among(format, "-I -Idate --iso-8601") {
		format = "+%F"
	}
	day := strings.NewReplacer("%F", at.Format(time.DateOnly), "%Y", at.Format("2006"), "%y", at.Format("06"), "%m", at.Format("01"), "%d", at.Format("02"))
	text, isFormat := strings.CutPrefix(day.Replace(format), "+")
	return stream{text: text + "\n", known: isFormat && !strings.Contains(text, "%")}
}
