package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"sidecar/chain/event"
	"sidecar/chain/fleet"
	"sidecar/cmd/internal/config"
	"sidecar/cmd/internal/exit"
)

func collectCommand(a *app) *cobra.Command {
	var (
		access    config.Access
		allowlist string
		replicas  uint8
	)
	command := &cobra.Command{
		Use:   "collect [URL]",
		Short: "Verify and keep the receipts that other machines ship",
		Long: `Verify and keep the receipts that other machines ship through the NATS server at
URL (default $NATS_URL), in the foreground. The server needs JetStream.

Each host's copy is a state folder, fleet/hosts/NAME below this one, on which
verify, log and replay work. A host's first key is trusted, unless there is an
allowlist. A rollback, a fork, a new key or an unexplained new chain is an alarm.`,
		Example: `  sidecar collect nats://nats.example.com:4222 --creds collector.creds
  sidecar collect tls://nats.example.com --tlsca ca.pem --allowlist hosts.txt`,
		Args: argsFromUsage,
		RunE: a.action(func(ctx context.Context, args []string) (err error) {
			url := cmp.Or(append(args, os.Getenv("NATS_URL"))...)
			if url == "" {
				return exit.Usagef("name the NATS server, as in nats://host:4222, or set NATS_URL")
			}
			if replicas > 5 {
				return exit.Usagef("--replicas is at most 5, which is JetStream's limit")
			}
			collector := fleet.Collector{Store: fleet.StoreIn(a.session.State), Replicas: int(replicas), Tell: func(news fleet.News) { printNews(a, news) }}
			if collector.Broker, err = access.Broker(url); err != nil {
				return err
			}
			if collector.Allowed, err = config.ReadAllowlist(allowlist); err != nil {
				return err
			}
			signal.Ignore(syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
			defer stop()
			return collector.Run(ctx)
		}),
	}
	flags := command.Flags()
	flags.Var(nameFlag{&allowlist}, "allowlist", "collect only the hosts in `FILE`, which has a name and a public key on each line")
	flags.Uint8Var(&replicas, "replicas", 0, "keep the stream on `N` servers (default 3 on a cluster that has room, and otherwise 1)")
	flags.StringVar(&access.Credentials, "creds", "", "log in with `FILE`: a creds file, an nkey seed, user:password or a token")
	flags.StringVar(&access.CA, "tlsca", "", "trust the CA certificates in `FILE`")
	flags.StringVar(&access.Cert, "tlscert", "", "present the client certificate in `FILE`")
	flags.StringVar(&access.Key, "tlskey", "", "the private key of that certificate is in `FILE`")
	return command
}

func printNews(a *app, news fleet.News) {
	line := a.style().News(news)
	if a.json {
		text, _ := event.Marshal(news) // its types always marshal
		line = string(text)
	}
	fmt.Println(line)
}
