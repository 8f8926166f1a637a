// Package chain keeps the receipt log: JSON lines that are the leaves of an
// RFC 6962 tree, under a signed head.
//
// A writer takes the state folder's [Lock], calls [Open], and then [Log.Append].
// What Append acknowledges is signed, and what is signed is durable. Readers
// need no lock and change nothing: [Verify] judges the log and [Lines] reads it.
//
// Open repairs what a crash leaves behind and nothing else. Any other damage is
// a [*HoldError] until [Restart] sets the evidence aside.
package chain
