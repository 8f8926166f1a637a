package main

import (
	"context"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
)

func digestCommand(a *app) *cobra.Command {
	var (
		request query.DigestRequest
		all     bool
	)
	command := &cobra.Command{
		Use:        "digest [NAME...]",
		Short:      "Read what your agents learnt, changed and forgot",
		SuggestFor: []string{"summary", "news", "review"},
		Long: `Tell what the agents learnt, changed and forgot in the last week, by project, with
their new standing instructions first. Front matter, and text that only moved, are
left out, and credentials are masked. On a terminal it fits one screen.

` + pointHelp,
		Example: `  sidecar digest
  sidecar digest shop --since 1d --all`,
		RunE: a.tolerant(func(ctx context.Context, names []string) error {
			if !request.Since.Given {
				_ = pointFlag{&request.Since}.Set("1w") // which is a point
			}
			collectSeldom()
			request.Names = query.NewArgs(names)
			d, err := client.Ask(ctx, &a.session, engine.Digest, request)
			if err != nil {
				return err
			}
			style := a.style()
			if all {
				style.Palette = style.Whole()
			}
			return printResult(a, d, func() string { return style.Digest(d, request) })
		}),
	}
	flags := command.Flags()
	flags.Var(pointFlag{&request.Since}, "since", "what came after this point (default 1w)")
	flags.Var(pointFlag{&request.Until}, "until", "only what had happened by this point")
	flags.BoolVar(&all, "all", false, "print every line, as in a pipe")
	return command
}
