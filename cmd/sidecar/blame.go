package main

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
)

func blameCommand(a *app) *cobra.Command {
	var request query.BlameRequest
	command := &cobra.Command{
		Use:        "blame NAME",
		Short:      "Say who wrote each line of a file, and when",
		SuggestFor: []string{"annotate"},
		Long: `Give each line of a file the receipt that brought it, with its time and its writer.
It follows renames, and looks past a restore to whoever first wrote the line.
A ^ marks a line that may be older than its receipt, such as one that was there from the start.

` + pointHelp,
		Example: `  sidecar blame shop/memory/MEMORY.md
  sidecar blame shop/CLAUDE.md -L 10,20 --at 3d`,
		Args: argsFromUsage,
		RunE: a.tolerant(func(ctx context.Context, names []string) error {
			request.Name = query.NewArg(names[0])
			blamed, err := client.Ask(ctx, &a.session, engine.Blame, request)
			if err != nil {
				return err
			}
			return printResult(a, blamed, func() string { return a.style().Blame(blamed) })
		}),
	}
	command.Flags().Var(pointFlag{&request.At}, "at", "the version at this point")
	command.Flags().VarP(linesFlag{&request.From, &request.To}, "lines", "L", "only these lines, as in 10,20 or 10,+5")
	return command
}

// linesFlag takes a range of lines as git blame does. Either end may be left out.
type linesFlag struct{ from, to *int }

func (linesFlag) String() string { return "" }
func (linesFlag) Type() string   { return "FROM,TO" }

func (f linesFlag) Set(text string) error {
	first, last, _ := strings.Cut(strings.ReplaceAll(text, " ", ""), ",")
	from, fromErr := strconv.ParseUint("0"+first, 10, 31)
	to, toErr := strconv.ParseUint("0"+strings.TrimPrefix(last, "+"), 10, 31)
	if strings.HasPrefix(last, "+") {
		to += max(from, 1) - 1
	}
	if fromErr != nil || toErr != nil || from+to == 0 || last != "" && to < max(from, 1) {
		return errors.New("give the first line and the last, counted from 1, as in 10,20")
	}
	*f.from, *f.to = int(from), int(to)
	return nil
}
