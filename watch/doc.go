// Package watch keeps a history in step with the real directories.
//
// A [Recorder] owns the lock and the commit. It decides nothing itself: each
// pass runs the steps that pass.go lists, and a step asks a feature (pins, loss,
// restore, retain, …) for records, given a [view.View], and commits them. The
// owner's operations, such as [Approve] and [Restore], have the same shape.
//
// Notifications only say which names to scan, and timed scans cover what they miss.
//
// Two locks are taken, in this order. Judging holds the first while it reads, so that
// an owner's decision cannot outdate a verdict on its way. Recording needs only the
// second, which a judge takes just to commit.
package watch
