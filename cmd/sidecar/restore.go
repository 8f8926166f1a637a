package main

import (
	"context"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
)

func restoreCommand(a *app) *cobra.Command {
	var (
		request query.RestoreRequest
		consent planFlags
		to      string
	)
	command := &cobra.Command{
		Use:        "restore [NAME...]",
		Short:      "Put files back",
		SuggestFor: []string{"undo"},
		Long: `Put a pin back to its approved version, a deleted file to its last, and any other
file to its previous one. With no NAME, undo all that needs attention: every pin
that differs and every open incident.

What a restore replaces is recorded, so it can be undone. It deletes nothing,
except that --undo removes the files which that restore made.

With --to, write the files into DIR as they would be after that, each under its
whole name. Nothing that is there is replaced.

` + pointHelp,
		Example: `  sidecar restore
  sidecar restore --incident 3
  sidecar restore shop/CLAUDE.md
  sidecar restore shop/memory --at 2d --dry-run
  sidecar restore shop --to ~/shop-files`,
		RunE: a.tolerant(func(ctx context.Context, names []string) error {
			request.Names = query.NewArgs(names)
			if to != "" {
				return restoreTo(ctx, a, request, to, consent.dryRun)
			}
			plan, err := client.Ask(ctx, &a.session, engine.PlanRestore, request)
			if err != nil {
				return err
			}
			return carryOut(ctx, a, plan, "Restore", consent)
		}),
	}
	flags := command.Flags()
	flags.Var(pointFlag{&request.At}, "at", "put back the files as they were at this point, keeping those made since")
	flags.Var(idFlag[int]{&request.Incident}, "incident", "put back what this incident lost, keeping newer lines")
	flags.Var(idFlag[int64]{&request.Undo}, "undo", "take back the restore that has this number")
	flags.Var(nameFlag{&to}, "to", "write plain files into `DIR`, and leave the roots alone")
	consent.addTo(command)
	atMostOneOf(command, "at", "incident", "undo")
	atMostOneOf(command, "to", "undo")
	return command
}
