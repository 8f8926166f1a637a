package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/ui"
	"sidecar/watch"
)

func (a *app) approveCommand() *cobra.Command {
	var (
		request  engine.ProposeRequest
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
			if err := needTerminal(yes, "approve"); err != nil {
				return err
			}
			request.Names = engine.NewArgs(names)
			return a.approve(ctx, request, yes, all)
		}),
	}
	flags := command.Flags()
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&all, "all", false, "show everything that is waiting, and ask once")
	flags.BoolVar(&request.Also, "also", false, "keep the earlier version approved too, as for two branches")
	flags.Var(pointFlag{&request.At}, "at", "approve the version recorded at this point")
	flags.BoolVar(&request.Links, "link", false, "accept a link, and watch what it leads to")
	command.MarkFlagsMutuallyExclusive("link", "at")
	command.MarkFlagsMutuallyExclusive("link", "also")
	return command
}

func (a *app) approve(ctx context.Context, request engine.ProposeRequest, yes, all bool) error {
	proposed, err := engine.Propose.In(ctx, &a.session, request)
	if err != nil {
		return err
	}
	if len(proposed.Offers) == 0 {
		return printResult(a, engine.Approved{}, func() string { return "Nothing is waiting for approval.\n" })
	}
	if !yes {
		// Nobody should wait for the lock while the owner thinks.
		if err := a.session.Close(); err != nil {
			return err
		}
	}
	accepted := a.choose(proposed.Offers, yes, all)
	if len(accepted) == 0 {
		return &exit.Error{Code: exit.Attention, Message: "nothing was approved"}
	}
	result, err := engine.Approve.In(ctx, &a.session, engine.ApproveRequest{Proposals: accepted})
	if err != nil {
		return err
	}
	return printResult(a, result, func() string {
		var text strings.Builder
		for _, name := range result.Approved {
			fmt.Fprintf(&text, "Approved %s.\n", ui.Escape(name))
		}
		for _, name := range result.Differing {
			fmt.Fprintf(&text, "On disk, %s differs from what is approved: %s\n", ui.Escape(name), a.style().On(string(name), "diff"))
		}
		return text.String()
	})
}

// choose shows each offer, and returns those that the owner accepts.
func (a *app) choose(offers []engine.Offer, yes, all bool) (accepted []watch.Proposal) {
	// What a question is about goes where the question does.
	out, style := os.Stdout, a.style()
	if a.json || !yes && !ui.IsTerminal(os.Stdout) {
		out, style.Palette = os.Stderr, ui.PaletteFor(os.Stderr)
	}
	for _, offer := range offers {
		fmt.Fprint(out, style.Offer(offer))
		if yes || all || ui.Confirm("Approve "+ui.Escape(offer.Name)+"?") {
			accepted = append(accepted, offer.Proposal)
		}
	}
	if all && !yes && !ui.Confirm("Approve "+ui.Count(len(offers), "change")+"?") {
		return nil
	}
	return accepted
}
