package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"sidecar/chain/event"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/ui"
	"sidecar/watch/purge"
)

func purgeCommand(a *app) *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "purge NAME",
		Short: "Destroy a file's stored versions, for a secret that got into memory",
		Long: `Destroy the stored versions of a file, or of all in a folder, for good, under
every name that it has had. Their receipts stay, and still verify.

Content that is on disk now or approved is spared, so take the secret out of the
file first. Another file that has had the same content loses that version too.`,
		Example: "  sidecar purge shop/memory/deploys.md",
		Args:    argsFromUsage,
		RunE: a.tolerant(func(ctx context.Context, names []string) error {
			if err := a.needTerminal(yes, "purge"); err != nil {
				return err
			}
			return runPurge(ctx, a, query.NewArg(names[0]), yes)
		}),
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return command
}

func runPurge(ctx context.Context, a *app, name query.Arg, yes bool) error {
	plan, err := client.Ask(ctx, &a.session, engine.PlanPurge, name)
	if err != nil {
		return err
	}
	asking := !yes && len(plan.Doomed) > 0
	if out, style := a.preview(asking); asking {
		fmt.Fprint(out, style.Purge(plan.Plan))
		if !a.ask("Destroy " + ui.Count(len(plan.Doomed), "version") + " for good?") {
			return errDeclined
		}
	}
	done, err := client.Ask(ctx, &a.session, engine.Purge, plan)
	if err != nil {
		return err
	}
	var result struct {
		Shredded query.List[event.Digest] `json:"shredded"`
		Spared   query.List[purge.Spared] `json:"spared"`
		Shared   query.List[event.Text]   `json:"shared"`
		Renamed  query.List[event.Text]   `json:"renamed"`
	}
	result.Spared, result.Shared, result.Renamed = done.Spared, texts(done.Shared), texts(done.Renamed)
	for _, file := range done.Doomed {
		result.Shredded = append(result.Shredded, file.Ref.Hash)
	}
	err = printResult(a, result, func() string {
		if asking {
			return purgeSummary(done.Plan)
		}
		return a.style().Purge(done.Plan) + purgeSummary(done.Plan)
	})
	switch {
	case err != nil:
		return err
	case len(done.Doomed) > 0:
		tellOfCopies(a)
		return nil
	case len(done.Spared) > 0:
		return errors.New("nothing was shredded: all that is stored of " + name.Text + " is still in use")
	}
	return errors.New("nothing was shredded: " + name.Text + " has no stored version")
}

func purgeSummary(done purge.Plan) string {
	if len(done.Doomed) == 0 {
		return ""
	}
	text := "Shredded " + ui.Count(len(done.Doomed), "version")
	if len(done.Spared) > 0 {
		text += ", and spared " + ui.Count(len(done.Spared), "version") + " still in use"
	}
	return text + ".\n"
}
