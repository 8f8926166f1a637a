//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// mishap is what befalls one step on the simulated disk.
type mishap struct {
	name    string
	at      func(step) bool
	fate    fate
	lasts   bool // later steps of the kind share the fate
	kills   bool
	noPower bool
}

func needsSpace(s step) bool { return s.call == "write" || s.call == "create" }

func readsTheRoot(s step) bool { return !s.changes() && strings.HasPrefix(s.path, "shop") }

var (
	stopped = fate{err: syscall.ENOTCONN} // nobody lives to see it

	powerLoss  = mishap{name: "power", at: step.changes, fate: stopped, lasts: true, kills: true, noPower: true}
	killed     = mishap{name: "kill", at: step.changes, fate: stopped, lasts: true, kills: true}
	failed     = mishap{name: "error", at: step.changes, fate: fate{err: syscall.EIO}}
	doneAnyway = mishap{name: "anyway", at: step.changes, fate: fate{err: syscall.EIO, anyway: true}}
	full       = mishap{name: "full", at: needsSpace, fate: fate{err: syscall.ENOSPC, half: true}, lasts: true}
	unread     = mishap{name: "unread", at: readsTheRoot, fate: fate{err: syscall.EIO}}
)

// bench holds a job that is ready to start, so that it can be tried many times.
type bench struct {
	rig   *rig
	task  task
	disk  *simulatedDisk
	ready *medium
}

func newBench(t *testing.T, jobName string) *bench {
	w := newWorld(t)
	b := &bench{disk: newSimulatedDisk(w), rig: newRig(w, 0)}
	i := slices.IndexFunc(jobs, func(j job) bool { return j.name == jobName })
	if i > 0 {
		b.rig.bait()
		b.rig.must(runOnce...)
	}
	b.task = jobs[i].prepare(b.rig)
	b.disk.locked(func() { b.ready = b.disk.medium.clone() })
	return b
}

// run starts the job afresh. The mishap befalls the first step that chosen accepts, given those up to it.
func (b *bench) run(r *rig, m mishap, chosen func(steps []step) bool) (steps []step, struck, done bool) {
	victim := make(chan *process, 1)
	relieve := func() {
		b.disk.locked(func() {
			if struck && !m.kills {
				b.disk.decide = nil
			}
		})
	}
	b.disk.offline(r.world, func() {
		b.disk.medium, b.disk.uncached = b.ready.clone(), m.fate.anyway
		b.disk.decide = func(s step) fate {
			switch {
			case !m.at(s) || struck && !m.lasts:
				return fate{}
			case struck:
				return m.fate
			case len(steps) > 0 && steps[len(steps)-1] == s && strings.HasSuffix(s.path, "/index"):
				return fate{} // the pages of one transaction are one step
			}
			steps = append(steps, s)
			if !chosen(steps) {
				return fate{}
			}
			struck = true
			if m.kills {
				kill(<-victim)
			}
			return m.fate
		}
	})
	_, done = r.attempt(b.task, fault{begin: func(p *process) { victim <- p }, relieve: relieve})
	b.disk.locked(func() { b.disk.decide = nil })
	return steps, struck, done
}

// try checks the record after a mishap. Unless that was a loss of power, one
// follows the next run, which may have relied on what was never synced.
func (b *bench) try(r *rig, m mishap, chosen func(steps []step) bool) (struck bool) {
	steps, struck, done := b.run(r, m, chosen)
	if struck {
		r.Log("struck:", steps[len(steps)-1])
		r.blinded = !steps[len(steps)-1].changes()
	}
	if m.noPower || done {
		b.disk.reboot(r.world, []*rand.Rand{nil, r.random}[r.random.IntN(2)])
	}
	if !m.noPower {
		b.task.judge(r, done)
		r.converge()
		b.disk.reboot(r.world, nil)
	}
	r.checkAfter(b.task, done)
	return struck
}

func TestSoakEachStep(t *testing.T) {
	t.Parallel()
	mishaps := []mishap{powerLoss, killed, failed, doneAnyway, full, unread}
	for i, j := range jobs {
		t.Run(j.name, func(t *testing.T) {
			t.Parallel()
			// The short form tries one step of each job, and takes the mishaps in turn.
			for _, m := range scaled([]mishap{mishaps[(i+4)%len(mishaps)]}, mishaps) {
				if j.name == "migration" && m.name == unread.name {
					continue // its roots are not on this disk
				}
				t.Run(m.name, func(t *testing.T) {
					b := newBench(t, j.name)
					r := b.rig.fork(t, i)
					steps, _, done := b.run(r, m, func([]step) bool { return false })
					require.True(t, done)
					require.NotEmpty(t, steps)
					order := r.random.Perm(len(steps))
					for _, n := range scaled(order[:1], slices.Sorted(slices.Values(order))) {
						t.Run(fmt.Sprint(n), func(t *testing.T) {
							b.try(b.rig.fork(t, n), m, func(steps []step) bool { return len(steps) > n })
						})
					}
				})
			}
		})
	}
}
