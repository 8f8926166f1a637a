package main

import (
	"context"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
)

func revertCommand(a *app) *cobra.Command {
	var consent planFlags
	command := &cobra.Command{
		Use:   "revert SEQ",
		Short: "Take back one change, and keep the later ones",
		Long: `Take back the change that has the receipt SEQ, which digest, blame, grep and log
show. Later changes stay, and the file is found even if it has been renamed since.
If the same lines have been edited again, nothing is changed.

What a revert replaces is recorded, so restore --undo takes it back.`,
		Example: "  sidecar revert 1482\n  sidecar revert 1482 --dry-run",
		Args:    argsFromUsage,
		RunE: a.tolerant(func(ctx context.Context, args []string) error {
			var request query.RestoreRequest
			if (idFlag[int64]{&request.Revert}).Set(args[0]) != nil {
				return exit.Usagef("%q is not the number of a change's receipt, which blame and log show", args[0])
			}
			plan, err := client.Ask(ctx, &a.session, engine.PlanRestore, request)
			if err != nil {
				return err
			}
			return carryOut(ctx, a, plan, "Change", consent)
		}),
	}
	consent.addTo(command)
	return command
}
