// Package ui is the terminal: colour, safe text, questions and progress.
package ui

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/fatih/color"
	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"

	"sidecar/chain/event"
)

// Palette suits text to where it is printed. Its zero value leaves text plain and unwrapped.
type Palette struct {
	on      bool
	columns int
	rows    int // 0 unless it is a terminal
}

const usualRows = 24

// PaletteFor wraps text to a terminal, and colours it unless NO_COLOR says not to.
func PaletteFor(out *os.File) Palette {
	columns, rows, err := term.GetSize(int(out.Fd()))
	if err != nil {
		return Palette{}
	}
	return Palette{os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", columns, max(rows, usualRows)}
}

// Hang wraps plain text that starts at a column, and indents the rest to there. It never breaks a word.
func (p Palette) Hang(column int, text string) string {
	const narrowest = 16
	if p.columns-column < narrowest {
		return text
	}
	return strings.ReplaceAll(wordwrap.WrapString(text, uint(p.columns-column)), "\n", "\n"+strings.Repeat(" ", column))
}

// AtMost returns a palette that wraps at some column, or sooner in a narrower terminal.
func (p Palette) AtMost(columns int) Palette {
	p.columns = min(cmp.Or(p.columns, columns), columns)
	return p
}

// Columns returns where text wraps, or 0 if it does not.
func (p Palette) Columns() int { return p.columns }

// Rows returns a terminal's height, or 0 for a pipe or a file, in which no list is cut short.
func (p Palette) Rows() int { return p.rows }

// Whole returns a palette that cuts no list short.
func (p Palette) Whole() Palette {
	p.rows = 0
	return p
}

// Brief returns a palette that cuts lists short as a terminal's does.
func (p Palette) Brief() Palette {
	p.rows = max(p.rows, usualRows)
	return p
}

// IsTerminal reports whether a person is at the other end.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Tone is what a colour says.
type Tone color.Attribute

// The tones.
const (
	Plain   = Tone(color.Reset)
	Good    = Tone(color.FgGreen)
	Warning = Tone(color.FgYellow)
	Bad     = Tone(color.FgRed)
	Action  = Tone(color.FgCyan)
	Strong  = Tone(color.Bold)
	Faint   = Tone(color.Faint)
)

// Paint returns text in a tone.
func (p Palette) Paint(tone Tone, text string) string {
	if !p.on || tone == Plain {
		return text
	}
	c := color.New(color.Attribute(tone))
	c.EnableColor()
	return c.Sprint(text)
}

// Say prints a message, which is not a result, on stderr.
func Say(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// JSON returns a report as --json prints it.
func JSON[T any](report T) ([]byte, error) {
	compact, err := event.Marshal(report)
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, append(compact, '\n'), "", "  ")
	return indented.Bytes(), err
}

var answers = bufio.NewReader(os.Stdin)

// AskSecret reads a line from the terminal, which does not show it.
func AskSecret(prompt string) ([]byte, error) {
	fmt.Fprint(os.Stderr, prompt, " ")
	defer Say("")
	return term.ReadPassword(int(os.Stdin.Fd()))
}

// Confirm asks a question on the terminal. Anything but yes is no.
func Confirm(question string) bool {
	fmt.Fprintf(os.Stderr, "%s [y/N] ", PaletteFor(os.Stderr).Paint(Strong, question))
	answer, err := answers.ReadString('\n')
	if err != nil {
		Say("")
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
