package main

import (
	"context"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
)

func lsCommand(a *app) *cobra.Command {
	var (
		request query.LsRequest
		long    bool
	)
	command := &cobra.Command{
		Use:        "ls [NAME...]",
		Short:      "List recorded files",
		SuggestFor: []string{"list", "ls-files", "files"},
		Long:       "List the recorded files, or those at any depth below each NAME, one on a line.\n\n" + pointHelp,
		Example: `  sidecar ls shop/memory -l
  sidecar ls --at 3d
  sidecar ls --deleted`,
		RunE: a.tolerant(func(ctx context.Context, names []string) error {
			request.Names = query.NewArgs(names)
			listing, err := client.Ask(ctx, &a.session, engine.Ls, request)
			if err != nil {
				return err
			}
			return printResult(a, listing, func() string { return a.style().Listing(listing, long) })
		}),
	}
	flags := command.Flags()
	flags.Var(pointFlag{&request.At}, "at", "the files as they were at this point")
	flags.BoolVarP(&request.Deleted, "deleted", "d", false, "the files that are gone, and were not just renamed")
	flags.BoolVarP(&long, "long", "l", false, "with each file's last receipt, its time and its size")
	return command
}
