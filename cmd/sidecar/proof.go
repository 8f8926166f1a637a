package main

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"sidecar/chain"
	"sidecar/cmd/internal/client"
	"sidecar/cmd/internal/engine"
	"sidecar/cmd/internal/exit"
	"sidecar/cmd/internal/query"
)

func proofCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "proof SEQ",
		Short: "Prove to someone else that one receipt is in the log",
		Long: `Print a C2SP tlog-proof of the receipt numbered SEQ. It holds that receipt, the
signed head and the hashes between them, and anyone with the public key can check it.`,
		Example: `  sidecar proof 24 > 24.tlog-proof
  sidecar proof key > sidecar.pub
  sidecar proof check 24.tlog-proof --key sidecar.pub`,
		Args: argsFromUsage,
		RunE: a.tolerant(func(ctx context.Context, args []string) error {
			seq, err := strconv.ParseUint(strings.TrimSpace(args[0]), 10, 63)
			if err != nil {
				return &exit.Error{Code: exit.Usage, Message: strconv.Quote(args[0]) + " is not a receipt's number", Next: []string{"log"}}
			}
			result, err := client.Ask(ctx, &a.session, engine.Prove, int64(seq))
			if err != nil {
				return err
			}
			return printResult(a, result, func() string { return result.Proof })
		}),
	}
	command.AddCommand(proofCheckCommand(a), proofKeyCommand(a))
	return command
}

func proofKeyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "key",
		Short:   "Print the public key that checks proofs and checkpoints",
		Example: `  sidecar proof key > sidecar.pub`,
		Args:    argsFromUsage,
		RunE: a.tolerant(func(ctx context.Context, _ []string) error {
			key, err := client.Ask(ctx, &a.session, engine.PublicKey, true)
			if err != nil {
				return err
			}
			return printResult(a, map[string]string{"key": key}, func() string { return key + "\n" })
		}),
	}
}

func proofCheckCommand(a *app) *cobra.Command {
	var key string
	command := &cobra.Command{
		Use:   "check FILE",
		Short: "Check a proof, and show its receipt",
		Long: `Check a proof against a public key, and show its receipt. With --key it needs
no state; without, it uses the key of this one. Exits 1 if the proof does not hold.`,
		Example: `  sidecar proof check 24.tlog-proof --key sidecar.pub
  sidecar proof 24 | sidecar proof check -`,
		Args: argsFromUsage,
	}
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		if command.Flags().Changed("key") {
			a.command = command.Name()
			if key, err = readPublicKey(key); err != nil {
				return err
			}
			return checkProof(a, args[0], key)
		}
		return a.tolerant(func(ctx context.Context, _ []string) error {
			key, err = client.Ask(ctx, &a.session, engine.PublicKey, true)
			if errors.Is(err, chain.ErrNoRecord) {
				return exit.Usagef("there is no record here to take a key from; add --key, with what `sidecar proof key` prints on the host that made the proof")
			} else if err != nil {
				return err
			}
			return checkProof(a, args[0], key)
		})(command, args)
	}
	command.Flags().StringVar(&key, "key", "", "the public `KEY` of the host that made the proof, or a file that holds it")
	return command
}

func readPublicKey(keyOrPath string) (string, error) {
	if strings.HasPrefix(keyOrPath, "PRIVATE+") {
		return "", exit.Usagef("--key is %v", chain.ErrNotAKey) // without repeating it
	}
	if _, err := os.Stat(keyOrPath); err != nil && strings.Count(keyOrPath, "+") >= 2 {
		return strings.TrimSpace(keyOrPath), nil
	}
	key, err := readSigned("key", keyOrPath, 4<<10)
	return strings.TrimSpace(string(key)), err
}

func checkProof(a *app, path, key string) error {
	proof, err := readSigned("proof", path, 2*chain.MaxProof) // room for UTF-16
	if err != nil {
		return err
	}
	checked, err := query.CheckProof(proof, key)
	if err != nil {
		return exit.Usagef("--key is %v", err)
	}
	if err := printResult(a, checked, func() string { return a.style().Proof(checked) }); err != nil {
		return err
	}
	return exit.With(checked.ExitCode())
}
