//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// BenchmarkEvidence times the binary on logs in which each receipt has a stored version of its own.
func BenchmarkEvidence(b *testing.B) {
	for _, size := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			home := b.TempDir()
			state := home + "/state"
			writeLongRecord(b, state, size)
			segments, err := filepath.Glob(state + "/log/*.jsonl")
			require.NoError(b, err)
			for _, c := range []struct {
				name    string
				command []string
			}{
				{"openssl", append([]string{"openssl", "dgst", "-sha256"}, segments...)},
				{"checkpoint", []string{sidecar, "checkpoint", "--state", state}},
				{"proof", []string{sidecar, "proof", "12345", "--state", state}},
				{"replay-files", append([]string{sidecar, "replay"}, segments...)},
				{"replay-own", []string{sidecar, "replay", "--state", state}},
			} {
				b.Run(c.name, func(b *testing.B) { measureCommand(b, home, c.command) })
			}
		})
	}
}

func writeLongRecord(b *testing.B, state string, size int) {
	lock, err := chain.TryLock(state)
	require.NoError(b, err)
	defer lock.Close()
	log, err := chain.Open(lock)
	require.NoError(b, err)
	defer log.Close()
	blobs, err := blob.OpenWriter(state + "/blobs")
	require.NoError(b, err)
	defer blobs.Close()
	for entries := make([]chain.Entry, 2000); log.End().Seq < int64(size); {
		for i := range entries {
			content := fmt.Appendf(nil, "version %d of batch %d\n", i, log.End().Seq)
			sealed, err := blob.Seal(event.Sum(content), content, blob.Thorough)
			require.NoError(b, err)
			require.NoError(b, blobs.Add(sealed))
			entries[i] = chain.Entry{Type: event.DataUpdated, Payload: fmt.Appendf(nil,
				`{"ref":{"kind":"note","id":"shop/memory/%d.md","hash":"%s","stored":true},"size":%d,"mode":420,"mtime":"2026-01-31T09:00:00.123456789Z"}`,
				i, event.Sum(content), len(content))}
		}
		require.NoError(b, blobs.Sync())
		_, err = log.Append(entries...)
		require.NoError(b, err)
	}
}

// measureCommand reports medians. GNU time gives the peak memory, which for a child of ours would include our own.
func measureCommand(b *testing.B, home string, command []string) {
	for _, program := range []string{"time", command[0]} {
		if _, err := exec.LookPath(program); err != nil {
			b.Skip("needs " + program)
		}
	}
	var wall, cpu, memory []float64
	for b.Loop() {
		var stderr bytes.Buffer
		cmd := exec.Command("time", append([]string{"-f", "%M"}, command...)...)
		cmd.Env, cmd.Stderr = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, &stderr
		start := time.Now()
		require.NoError(b, cmd.Run(), "%s", &stderr)
		wall = append(wall, time.Since(start).Seconds())
		cpu = append(cpu, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
		kibibytes, err := strconv.ParseFloat(strings.TrimSpace(stderr.String()), 64)
		require.NoError(b, err)
		memory = append(memory, kibibytes/1024)
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range map[string][]float64{"wall-s": wall, "cpu-s": cpu, "peak-MiB": memory} {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}
