package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/pins"
)

func approveCommand(a *app) *cobra.Command {
	var (
		request  query.ProposeRequest
		yes, all bool
	)
	command := &cobra.Command{
		Use:   "approve [NAME...]",
		Short: "Accept a change to a pin, having seen it",
		Long: `Show how pins differ from their approved versions, ask, and approve exactly the
bytes that were shown. With no NAME, go through everything that is waiting.`,
		Example: `  sidecar approve shop/CLAUDE.md
  sidecar approve --all --yes
  sidecar approve --link shop/AGENTS.md`,
		RunE: a.tolerant(func(ctx context.Context, names []string) error {
			if request.At.Given && len(names) == 0 {
				return exit.Usagef("--at needs the NAME of a pin")
			}
			request.Names = query.NewArgs(names)
			return runApprove(ctx, a, request, yes, all)
		}),
	}
	flags := command.Flags()
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&all, "all", false, "show everything that is waiting, and ask once")
	flags.BoolVar(&request.Also, "also", false, "keep the earlier version approved too, as for two branches")
	flags.Var(pointFlag{&request.At}, "at", "approve the version recorded at this point")
	flags.BoolVar(&request.Links, "link", false, "accept a link, and watch what it leads to")
	atMostOneOf(command, "link", "at")
	atMostOneOf(command, "link", "also")
	return command
}

func runApprove(ctx context.Context, a *app, request query.ProposeRequest, yes, all bool) error {
	proposed, err := client.Ask(ctx, &a.session, engine.Propose, request)
	if err != nil {
		return err
	}
	var refusal error
	if proposed.Refusal != "" {
		refusal = errors.New(proposed.Refusal)
	}
	if len(proposed.Offers) == 0 && refusal != nil {
		return refusal
	} else if len(proposed.Offers) == 0 {
		return printResult(a, engine.Approved{}, func() string { return "Nothing is waiting for approval.\n" })
	}
	if err := a.needTerminal(yes); err != nil {
		return err
	}
	var result engine.Approved
	out, style := a.preview(!yes)
	// One at a time, each answer takes effect at once, so that an interruption loses none.
	each := len(proposed.Offers)
	if !yes && !all {
		each = 1
	}
	for offers := range slices.Chunk(proposed.Offers, each) {
		var proposals []pins.Proposal
		for _, offer := range offers {
			fmt.Fprint(out, style.Offer(offer))
			proposals = append(proposals, offer.Proposal)
		}
		subject := ui.Escape(offers[0].Name)
		if len(offers) > 1 {
			subject = ui.Count(len(offers), "change")
		}
		if !yes && !a.ask("Approve "+subject+"?") {
			continue
		}
		approved, err := client.Ask(ctx, &a.session, engine.Approve, engine.ApproveRequest{Proposals: proposals})
		if err != nil {
			return err
		}
		result.Approved, result.Differing = append(result.Approved, approved.Approved...), append(result.Differing, approved.Differing...)
		fmt.Fprint(out, style.Approved(approved))
	}
	if len(result.Approved) == 0 {
		return errDeclined
	}
	if err := printResult(a, result, func() string { return "" }); err != nil {
		return err
	}
	return refusal
}
