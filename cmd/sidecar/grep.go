package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"sidecar/chain/blob"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
)

func grepCommand(a *app) *cobra.Command {
	var (
		request   = query.GrepRequest{Enough: query.MatchesInAPage}
		onlyNames bool
	)
	command := &cobra.Command{
		Use:        "grep PATTERN [NAME...]",
		Short:      "Find lines in the present and the past",
		SuggestFor: []string{"search", "find"},
		Long: `Print each line that matches, once, from any version of any recorded file, with
when it came and, if it has gone, when it went. A renamed file's lines stand under
its last name. PATTERN is a regular expression, as for grep -E.

Exits 1 if no line matches.`,
		Example: `  sidecar grep -i webhook
  sidecar grep -F 'rm -rf' shop/memory`,
		Args: argsFromUsage,
		RunE: a.tolerant(func(ctx context.Context, args []string) error {
			collectSeldom()
			request.Pattern.Text, request.Names = args[0], query.NewArgs(args[1:])
			return runGrep(ctx, a, request, onlyNames)
		}),
	}
	flags := command.Flags()
	flags.BoolVarP(&request.Pattern.IgnoreCase, "ignore-case", "i", false, "match in any letter case")
	flags.BoolVarP(&request.Pattern.Fixed, "fixed-strings", "F", false, "take PATTERN as plain text")
	flags.BoolVarP(&request.Pattern.WholeWords, "word-regexp", "w", false, "match only whole words")
	flags.BoolVarP(&onlyNames, "files-with-matches", "l", false, "print only the files' names")
	flags.BoolP("extended-regexp", "E", false, "take PATTERN as a regular expression, as it is anyway")
	flags.BoolP("line-number", "n", false, "print the lines' numbers, as it does anyway")
	return command
}

func runGrep(ctx context.Context, a *app, request query.GrepRequest, onlyNames bool) error {
	var (
		result struct {
			Matches query.List[query.Match] `json:"matches"`
		}
		found, damaged int
	)
	style := a.style()
	for more := true; more; {
		page, err := client.Ask(ctx, &a.session, engine.Grep, request)
		if err != nil {
			return err
		}
		request.After, more = page.Next, page.More
		found += len(page.Matches)
		damaged += page.Damaged
		if a.json {
			result.Matches = append(result.Matches, page.Matches...)
			continue
		}
		if _, err := os.Stdout.WriteString(style.Matches(page.Matches, onlyNames)); err != nil {
			return err
		}
	}
	switch err := printResult(a, result, func() string { return "" }); {
	case err != nil:
		return err
	case damaged > 0:
		return fmt.Errorf("%s could not be searched: %w", ui.Count(damaged, "version"), blob.ErrDamaged)
	case found == 0:
		return exit.With(exit.Attention)
	}
	return nil
}
