//go:build linux

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// megabytes reads a field of /proc/PID/status.
func (p *process) megabytes(field string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid)))), field+":")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) * 1024 / 1e6
}

func (p *process) processorTime() time.Duration {
	const tick, userAt, systemAt = 10 * time.Millisecond, 11, 12
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid)))), ") ")
	fields := strings.Fields(rest)
	return time.Duration(must(strconv.Atoi(fields[userAt]))+must(strconv.Atoi(fields[systemAt]))) * tick
}

func daemonFootprint(b *bench) {
	const limit, idle = 150, 65 * time.Second // which takes in one of the checks that come each minute
	resident := func(work string, daemon *process) {
		peak := daemon.megabytes("VmHWM")
		row(work, fmt.Sprintf("%.0f MB at its peak, %.0f MB of it heap now", peak, daemon.megabytes("RssAnon")), "", "", fmt.Sprintf("≤ %d MB", limit), verdict(peak <= limit))
		daemon.stop()
	}
	resident("Daemon's memory, first record of "+count(b.files, "files"), b.daemon(b.fresh("first"), b.corpus(b.files)))
	resident("The same, restarted", b.daemon(b.recorded(b.files)))
	resident("The same, with "+count(10*b.files, "receipts"), b.daemon(b.longLog(b.files)))

	daemon := b.daemon(b.recorded(b.files))
	defer daemon.stop()
	before := daemon.processorTime()
	time.Sleep(idle)
	share := 100 * float64(daemon.processorTime()-before) / float64(idle)
	row("Daemon, idle", fmt.Sprintf("%.2f%% of a core", share), "", "", "< 1%", verdict(share < 1))
}
