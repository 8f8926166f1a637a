package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
	"sidecar/cmd/internal/report"
	"sidecar/cmd/internal/ui"
)

func ackCommand(a *app) *cobra.Command {
	var request engine.AckRequest
	command := &cobra.Command{
		Use:   "ack [ID|NAME...]",
		Short: "Close incidents as intended, or dismiss hints",
		Long: `Close the incidents that have some IDs as intended. What they lost stays in the
history, and can still be restored. If one of the IDs is not open, none is closed.

Given a NAME, dismiss the hints about that file, or about all in that folder.`,
		Example: "  sidecar ack 3\n  sidecar ack 3 4 7\n  sidecar ack shop/TOOLS.md\n  sidecar ack --hints\n  sidecar ack --all",
		RunE:    a.tolerant(func(ctx context.Context, args []string) error { return runAck(ctx, a, args, request) }),
	}
	command.Flags().BoolVar(&request.All, "all", false, "close every open incident, even one that has no id yet, and dismiss every hint")
	command.Flags().BoolVar(&request.Hints, "hints", false, "dismiss every hint, or with NAMEs theirs")
	return command
}

func runAck(ctx context.Context, a *app, args []string, request engine.AckRequest) error {
	switch {
	case request.All && len(args) > 0:
		return exit.Usagef("give IDs or --all, not both")
	case !request.All && !request.Hints && len(args) == 0:
		return exit.Usagef("ack needs its ID, a NAME, --hints or --all, as in: sidecar ack 3")
	}
	for _, arg := range args {
		if request.Hints || strings.Trim(arg, "#-+0123456789 ") != "" {
			request.Names = append(request.Names, query.NewArg(arg))
			continue
		}
		var id int
		if err := (idFlag[int]{&id}).Set(arg); err != nil {
			return err
		}
		request.IDs = append(request.IDs, id)
	}
	request.Hints = request.Hints || request.All || request.Names != nil
	closed, err := client.Ask(ctx, &a.session, engine.Acknowledge, request)
	if err != nil {
		return err
	}
	words := func() string { return ackWords(a.style(), closed, request.All) }
	if len(args) == 1 && len(request.IDs) == 1 {
		return printResult(a, closed.Incidents[0], words)
	}
	return printResult(a, closed, words)
}

// ackWords says what each incident was if the owner, who named none, may not have seen it.
func ackWords(style report.Style, closed engine.Acknowledged, all bool) string {
	var text strings.Builder
	if len(closed.Incidents) == 0 && all {
		text.WriteString("No incident is open.\n")
	} else if len(closed.Incidents)+len(closed.Dismissed) == 0 {
		text.WriteString("There is no hint.\n")
	}
	for _, incident := range closed.Incidents {
		fmt.Fprintf(&text, "Incident %d is closed as intended", *incident.ID)
		if all {
			fmt.Fprintf(&text, ": %s lost in %s", ui.Count(incident.Lines, "line"), ui.Escape(incident.Root))
		}
		text.WriteString(".\n")
	}
	for _, hint := range closed.Dismissed {
		fmt.Fprintf(&text, "Dismissed: %s.\n", style.Show(hint.Text))
	}
	return text.String()
}
