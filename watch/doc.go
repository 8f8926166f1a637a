// Package watch compares the real directories with their history, and records
// the difference.
//
// There is one way to learn what is on disk: a scan of some names, through the
// confined door. Notifications are only hints about which names to scan, and
// timed scans cover what they miss. A [Recorder] commits what a scan finds;
// [Look] reports it and writes nothing.
//
// A name that cannot be read is an obstacle. It is never taken for a deletion,
// and what was last recorded there stands.
package watch
