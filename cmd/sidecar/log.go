package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"sidecar/chain/history"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
)

func logCommand(a *app) *cobra.Command {
	var (
		request query.LogRequest
		follow  bool
		command *cobra.Command
	)
	command = &cobra.Command{
		Use:        "log [NAME]",
		Short:      "Say what happened, oldest first",
		SuggestFor: []string{"history"},
		Long:       "Say what happened, oldest first. With --json, print the receipts' exact lines.\n\n" + pointHelp,
		Example: `  sidecar log --since 2h
  sidecar log -n 20
  sidecar log shop/CLAUDE.md --patch`,
		Args: argsFromUsage,
		RunE: a.tolerant(func(ctx context.Context, names []string) error {
			request.Names, request.Unrecorded = query.NewArgs(names), follow
			request.Patch = request.Patch && !a.json
			request.Limited = command.Flags().Changed("max-count")
			if request.Last < 0 {
				return exit.Usagef("--max-count needs a number of receipts, and was given %d", request.Last)
			}
			return runLog(ctx, a, request, follow)
		}),
	}
	flags := command.Flags()
	flags.Var(pointFlag{&request.Since}, "since", "only what came after this point")
	flags.Var(pointFlag{&request.Until}, "until", "only what had happened by this point")
	flags.IntVarP(&request.Last, "max-count", "n", 0, "only the last `N` receipts")
	flags.BoolVarP(&follow, "follow", "f", false, "go on printing receipts as they are written")
	flags.BoolVarP(&request.Patch, "patch", "p", false, "show what each change did")
	return command
}

func runLog(ctx context.Context, a *app, request query.LogRequest, follow bool) error {
	for {
		page, err := client.Ask(ctx, &a.session, engine.Log, request)
		if err != nil {
			return err
		}
		if err := printPage(a, page); err != nil {
			return err
		}
		request.From, request.Limited = page.Next, false
		if page.More {
			continue
		}
		if !follow || page.Closed {
			return nil
		}
		if err := awaitReceipt(ctx, a, page.Next); err != nil {
			return err
		}
	}
}

func printPage(a *app, page query.LogPage) error {
	out, style := bufio.NewWriter(os.Stdout), a.style()
	for _, entry := range page.Entries {
		text := string(entry.Line.Bytes)
		if !a.json {
			receipt, err := history.Decode(entry.Line)
			if err != nil {
				return err
			}
			text = style.Receipt(receipt)
		}
		text += "\n"
		if entry.Diff != nil {
			text += style.Diff(*entry.Diff)
		}
		_, _ = out.WriteString(text) // Flush reports the first error
	}
	return out.Flush()
}

// awaitReceipt waits for the head to sign a receipt. It holds nothing open
// meanwhile, so that daemons can come and go.
func awaitReceipt(ctx context.Context, a *app, seq int64) error {
	if err := a.session.Close(); err != nil {
		return err
	}
	for host := ""; ; {
		head, err := client.Ask(ctx, &a.session, engine.Head, true)
		time.Sleep(50 * time.Millisecond)
		if errors.Is(err, client.ErrServiceStopped) {
			continue
		} else if err != nil {
			return err
		}
		host = cmp.Or(host, head.Host)
		if head.Host != host || head.Size < seq {
			return errors.New("the record was replaced while it was being followed")
		} else if head.Size > seq {
			return nil
		}
	}
}
