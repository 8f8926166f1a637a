package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/ui"
)

func syncCommand(a *app) *cobra.Command {
	var deep bool
	command := &cobra.Command{
		Use:     "sync",
		Short:   "Return once every change so far has a durable receipt",
		Long:    "Return once every change made before the call has a durable receipt and shows\nin the mount. If sidecar is not running, sync records the changes itself.",
		Example: "  sidecar sync && diff -r ~/notes /mnt/agent-memory/current/notes",
		Args:    argsFromUsage,
		RunE: a.tolerant(func(ctx context.Context, _ []string) error {
			a.session.Writing.RestorePins = true
			synced, err := client.Ask(ctx, &a.session, engine.Sync, engine.SyncRequest{Configure: a.configErr == nil, Deep: deep})
			if err != nil {
				return err
			}
			if synced.Unchecked > 0 {
				ui.Say("%s could not be checked; see %s", ui.Count(synced.Unchecked, "name"), a.style().Command("status"))
			}
			if synced.Unreadable > 0 {
				const text = "%s cannot be read back, nor stored again from the disk; to give up on that: %s"
				ui.Say(text, ui.Count(synced.Unreadable, "stored version"), a.style().Command("recover"))
			}
			return printResult(a, synced, func() string {
				return fmt.Sprintf("Up to date, with %s.\n", ui.Count(synced.New, "new receipt"))
			})
		}),
	}
	command.Flags().BoolVar(&deep, "deep", false, "read every file and every stored version, and store again what is damaged")
	return command
}
