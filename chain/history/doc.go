// Package history is the fold over the receipt log: what was where, when, and
// what is approved.
//
// A [Record] is what one receipt says. A [Store] commits records and stores
// content; a [Reader] only reads. Both answer questions through a [Snapshot].
//
// The fold lives in an on-disk index, so neither start-up nor memory grows with
// the log. The index is a cache: one that is missing, behind or from another
// chain is brought up to date by the same code that folds each commit.
//
// A name is ROOT/relative/path, in any bytes.
package history
