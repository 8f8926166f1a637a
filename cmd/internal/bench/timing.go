//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

// timings are those of one piece of work, sorted.
type timings []time.Duration

func (t timings) percentile(p int) time.Duration { return t[min(len(t)*p/100, len(t)-1)] }
func (t timings) median() time.Duration          { return t.percentile(50) }

// work does something once, and says how long the part that counts took.
type work func() time.Duration

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

func running(command func() *exec.Cmd) work {
	return func() time.Duration {
		cmd := command()
		return timed(func() { run(cmd) })
	}
}

// inTurn times pieces of work one after another, round after round, so that each meets the same machine.
func inTurn(rounds int, works ...work) []timings {
	all := make([]timings, len(works))
	for range rounds {
		for i, w := range works {
			all[i] = append(all[i], w())
		}
	}
	for _, t := range all {
		slices.Sort(t)
	}
	return all
}

// warm is [inTurn] after a round that does not count.
func warm(rounds int, works ...work) []timings {
	inTurn(1, works...)
	return inTurn(rounds, works...)
}

func short(d time.Duration) string {
	switch {
	case d >= time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	case d >= 100*time.Millisecond:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}

func count(n int, noun string) string { return humanize.Comma(int64(n)) + " " + noun }

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func row(work, ours, theirs, ratio, target, verdict string) {
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", work, ours, theirs, ratio, target, verdict)
}

func ratio(a, b timings) float64 { return float64(a.median()) / float64(b.median()) }

func compare(work string, ours timings, peer string, theirs timings, target float64) {
	ratio := ratio(ours, theirs)
	row(work, short(ours.median()), peer+": "+short(theirs.median()), fmt.Sprintf("%.2f", ratio), fmt.Sprint("≤ ", target), verdict(ratio <= target))
}

// scales holds the work on the large input to twelve times that on a tenth of it.
func scales(large, small timings) { compare("", large, "a tenth of the input", small, 12) }
