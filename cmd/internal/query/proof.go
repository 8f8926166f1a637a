package query

import (
	"encoding/json"
	"errors"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/cmd/internal/exit"
)

// Head returns the signed head, having checked only that.
func Head(state string) (chain.Head, error) {
	report, err := chain.VerifyHead(state)
	if err != nil {
		return chain.Head{}, err
	}
	return report.Head, report.Err()
}

// Checkpoint verifies the log, and returns its signed head.
func Checkpoint(state string) (chain.Head, error) {
	report, err := verifiedHead(state)
	if err != nil {
		return report.Head, err
	}
	return chain.Publish(state, report.Head)
}

// Proof is what proof --json prints.
type Proof struct {
	Seq      int64  `json:"seq"`
	Receipts int64  `json:"receipts"`
	Proof    string `json:"proof"`
}

// Prove verifies the log, and proves that the receipt of some number is in it.
func Prove(state string, seq int64) (Proof, error) {
	head, err := Checkpoint(state)
	if err != nil {
		return Proof{}, err
	}
	proof, err := chain.Prove(state, head, seq)
	return Proof{seq, head.Size, string(proof)}, err
}

// ProofReport is what proof check --json prints.
type ProofReport struct {
	OK     bool       `json:"ok"`
	Key    string     `json:"key"`
	Reason event.Text `json:"reason,omitempty"` // why it does not hold
	*Proven
}

// Proven is what a proof shows.
type Proven struct {
	Host     string          `json:"host"`
	Seq      int64           `json:"seq"`
	Receipts int64           `json:"receipts"` // under the signed head
	Receipt  json.RawMessage `json:"receipt"`
}

// ExitCode judges the report.
func (r ProofReport) ExitCode() int {
	if r.OK {
		return exit.OK
	}
	return exit.Attention
}

// CheckProof judges a proof. It fails only if the key is none.
func CheckProof(proof []byte, key string) (ProofReport, error) {
	receipt, head, err := chain.CheckProof(proof, key)
	if err == nil {
		err = event.Validate(receipt.Bytes)
	}
	switch {
	case errors.Is(err, chain.ErrNotAKey):
		return ProofReport{}, err
	case err != nil:
		return ProofReport{Key: key, Reason: event.Text(err.Error())}, nil //nolint:nilerr // it is the finding
	}
	return ProofReport{OK: true, Key: key, Proven: &Proven{head.Host, receipt.Seq, head.Size, receipt.Bytes}}, nil
}
