package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
)

func moveCommand(a *app) *cobra.Command {
	var consent planFlags
	command := &cobra.Command{
		Use:        "move MEMORY DIR",
		Short:      "Give a moved project its memory back",
		SuggestFor: []string{"mv", "rename"},
		Long: `Move Claude Code's memory of a project to where it looks when it works in DIR.
MEMORY is the folder that status calls stranded, or the project's old name or path.

A note that both places have gets the lines of both. Each is removed only once it
has arrived, and restore --undo takes all of it back.`,
		Example: `  sidecar move shop ~/src/store
  sidecar move claude/projects/shop/memory . --dry-run`,
		Args: argsFromUsage,
		RunE: a.tolerant(func(ctx context.Context, args []string) error {
			dir, _ := realDir(args[1])
			if info, err := os.Stat(dir); err != nil || !info.IsDir() || args[1] == "" {
				return exit.Usagef("%q is not a directory; name the project's folder as it is now", args[1])
			}
			plan, err := client.Ask(ctx, &a.session, engine.PlanMove, query.MoveRequest{Memory: query.NewArg(args[0]), Project: dir})
			if err != nil {
				return err
			}
			return carryOut(ctx, a, plan, "Change", consent)
		}),
	}
	consent.addTo(command)
	return command
}
