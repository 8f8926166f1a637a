package engine

import (
	"context"
	"time"

	"sidecar/chain"
	"sidecar/cmd/internal/heartbeat"
	"sidecar/memory/host"
)

// These calls need no index, so only a guest's go to the daemon.
var (
	// Head returns the signed head, having checked only that.
	Head = Call[bool, chain.Head]{name: "read the head", direct: true, do: (*Engine).head}
	// Checkpoint verifies the log, and returns its signed head.
	Checkpoint = Call[bool, chain.Head]{name: "make a checkpoint", direct: true, do: (*Engine).checkpoint}
	// Prove verifies the log, and proves that the receipt of some number is in it.
	Prove = Call[int64, Proof]{name: "prove", direct: true, do: (*Engine).prove}
	// PublicKey returns the key that checks checkpoints and proofs.
	PublicKey = Call[bool, string]{name: "tell the public key", direct: true, do: (*Engine).publicKey}
	// LastCalls returns when each agent last called a hook.
	LastCalls = Call[bool, map[string]time.Time]{name: "tell the last calls", direct: true, do: (*Engine).lastCalls}
)

// Proof is what proof --json prints.
type Proof struct {
	Seq      int64  `json:"seq"`
	Receipts int64  `json:"receipts"`
	Proof    string `json:"proof"`
}

func (e *Engine) head(context.Context, bool) (chain.Head, error) {
	report, err := chain.VerifyHead(e.State)
	if err != nil {
		return chain.Head{}, err
	}
	return report.Head, report.Err()
}

func (e *Engine) checkpoint(context.Context, bool) (chain.Head, error) {
	report, err := verifiedHead(e.State)
	return report.Head, err
}

func (e *Engine) prove(_ context.Context, seq int64) (Proof, error) {
	report, err := verifiedHead(e.State)
	if err != nil {
		return Proof{}, err
	}
	proof, err := chain.Prove(e.State, report.Head, seq)
	return Proof{seq, report.Head.Size, string(proof)}, err
}

func (e *Engine) publicKey(context.Context, bool) (string, error) { return chain.PublicKey(e.State) }

func (e *Engine) lastCalls(context.Context, bool) (map[string]time.Time, error) {
	calls := map[string]time.Time{}
	for _, agent := range host.Agents() {
		calls[agent] = heartbeat.LastCall(e.State, agent)
	}
	return calls, nil
}
