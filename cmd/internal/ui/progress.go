package ui

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Progress shows a bar on a terminal if work takes long, until stop is called.
// It asks for the total only then, since counting is work too.
func Progress(title string, total func(context.Context) int, done func() int) (stop func()) {
	if !IsTerminal(os.Stderr) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		wait := func(d time.Duration) bool {
			select {
			case <-ctx.Done():
				return false
			case <-time.After(d):
				return true
			}
		}
		if !wait(300 * time.Millisecond) {
			return
		}
		all := total(ctx)
		if all == 0 || ctx.Err() != nil {
			return
		}
		bar := progressbar.NewOptions(all, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(title),
			progressbar.OptionShowCount(), progressbar.OptionFullWidth(), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false))
		for more := true; more; more = wait(100 * time.Millisecond) {
			_ = bar.Set(min(done(), all-1)) // a bar that cannot be drawn is no reason to stop
		}
		_ = bar.Clear()
		_, _ = os.Stderr.WriteString("\r\x1b[K") // and an echoed ^C
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// Counting is [Progress] for work that keeps count as it goes.
func Counting(title string, total, done *atomic.Int64) (stop func()) {
	known := func(ctx context.Context) int {
		for total.Load() == 0 && ctx.Err() == nil {
			time.Sleep(50 * time.Millisecond)
		}
		return int(total.Load())
	}
	return Progress(title, known, func() int { return int(done.Load()) })
}
