package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/ui"
)

const widestHelp = 100

// printHelp is cobra's help, fitted to the terminal. Examples are left whole, so that they can be pasted.
func printHelp(command *cobra.Command, _ []string) {
	palette := ui.PaletteFor(os.Stdout).AtMost(widestHelp)
	for paragraph := range strings.SplitSeq(cmp.Or(command.Long, command.Short+"."), "\n\n") {
		if !strings.HasPrefix(paragraph, "\t") { // which marks a command
			paragraph = palette.AtMost(80).Hang(0, strings.ReplaceAll(paragraph, "\n", " "))
		}
		fmt.Print(paragraph, "\n\n")
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(command.UsageString(), "\n"), "\n") {
		if !strings.Contains(command.Example, line) {
			line = fitTableRow(palette, line)
		}
		fmt.Println(line)
	}
}

// fitTableRow wraps the description of a flag or a command: beside it if there is room, and else below.
func fitTableRow(palette ui.Palette, line string) string {
	const narrowest, indent = 32, "        "
	name := strings.TrimLeft(line, " ")
	gap := strings.Index(name, "  ")
	if len(line) <= palette.Columns() || gap < 0 {
		return palette.Hang(0, line)
	}
	text := strings.TrimLeft(name[gap:], " ")
	head := strings.TrimSuffix(line, text)
	if palette.Columns()-len(head) < narrowest {
		head = strings.TrimRight(head, " ") + "\n" + indent
		return head + palette.Hang(len(indent), text)
	}
	return head + palette.Hang(len(head), text)
}

// refuseUnknownTopics has help treat a mistyped command as the command line does. Cobra's would exit 0.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Example = "  sidecar help restore"
	help.Args = func(_ *cobra.Command, topic []string) error {
		_, _, err := root.Find(topic)
		return err
	}
}
