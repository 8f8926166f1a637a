package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/page"
	"sidecar/cmd/internal/ui"
)

func viewCommand(a *app) *cobra.Command {
	var (
		port   uint16
		noOpen bool
	)
	command := &cobra.Command{
		Use:        "view",
		Short:      "Look at all of it in your browser",
		SuggestFor: []string{"serve", "web", "ui", "open", "browse"},
		Long: `Serve the record as a read-only page on 127.0.0.1, print its address, and open it:
what needs attention, the digest, a timeline, each file's versions, and search.
The address holds a token, and is good until Ctrl-C stops the command.`,
		Example: "  sidecar view\n  sidecar view --no-open --port 8400",
		Args:    argsFromUsage,
		RunE:    a.tolerant(func(ctx context.Context, _ []string) error { return runView(ctx, a, port, noOpen) }),
	}
	command.Flags().Uint16Var(&port, "port", 0, "listen on port `N` (default: any that is free)")
	command.Flags().BoolVar(&noOpen, "no-open", false, "only print the address")
	return command
}

func runView(ctx context.Context, a *app, port uint16, noOpen bool) error {
	if _, err := client.Ask(ctx, &a.session, engine.Head, true); a.stateIsEmpty() && err != nil {
		return err
	}
	if err := a.session.Close(); err != nil {
		return err
	}
	closed := a.session
	site := &page.Site{Connect: func() *client.Session { return new(closed) }, Invocation: a.invocation()}
	if err := site.Listen(port); errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("port %d is in use; give another, or none", port)
	} else if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	line := site.URL()
	if a.json {
		line = fmt.Sprintf(`{"url":%q}`, line)
	}
	if _, err := fmt.Println(line); err != nil {
		return err
	}
	if ui.IsTerminal(os.Stderr) {
		ui.Say("Serving the page until Ctrl-C.")
	}
	if !noOpen {
		go openBrowser(site.Ticket())
	}
	return site.Serve(ctx)
}

// openBrowser does nothing where there is no desktop, since xdg-open would then take over the terminal.
func openBrowser(url string) {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	} else if os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return
	}
	cmd := exec.Command(opener, url)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // or Ctrl-C would close the browser too
	if err := cmd.Run(); err != nil {
		ui.Say("No browser could be opened (%s: %v); open the address yourself.", opener, err)
	}
}
