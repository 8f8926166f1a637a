//go:build linux

package main

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"filippo.io/torchwood"
	"github.com/stretchr/testify/require"
	signednote "golang.org/x/mod/sumdb/note"
)

func TestAWitnessAcceptsACheckpointAndItsCosignaturesAreAcceptedInTurn(t *testing.T) {
	w := newWorld(t)
	w.write("a.md", "first\n")
	w.record()
	log := must(signednote.NewVerifier(strings.TrimSpace(w.ok("proof", "key"))))
	signed := must(signednote.Open([]byte(w.ok("checkpoint")), signednote.VerifierList(log)))
	checkpoint := must(torchwood.ParseCheckpoint(signed.Text))
	require.Equal(t, checkpoint.Origin, log.Name())
	require.EqualValues(t, len(w.receipts()), checkpoint.N)

	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	cosigned := string(must(signednote.Sign(signed, must(torchwood.NewCosignatureSigner("witness.example", key)))))
	for i := range 16 { // the size of post-quantum signatures
		cosigned += fmt.Sprintf("— witness-%d.example %s\n", i, base64.StdEncoding.EncodeToString(make([]byte, 4700)))
	}
	require.Greater(t, len(cosigned), 64<<10)
	// A checkpoint of the first release has the one signature, under the key's stored name.
	earlier := signed.Text + "\n" + regexp.MustCompile(`— sidecar \S+\n`).FindString(w.read(w.state+"/head"))

	w.write("a.md", "second\n")
	w.ok("sync")
	for _, text := range []string{cosigned, earlier} {
		w.write(w.dir+"/checkpoint", text)
		w.ok("verify", "--checkpoint", "checkpoint")
		w.write(w.dir+"/checkpoint", strings.Replace(text, fmt.Sprintf("\n%d\n", checkpoint.N), "\n1\n", 1))
		require.NotZero(t, w.finish(w.program(sidecar, "verify", "--checkpoint", "checkpoint")).code)
	}
}
