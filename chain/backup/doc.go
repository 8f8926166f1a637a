// Package backup keeps an encrypted copy of a record in a folder or an S3 bucket, and reads it back.
//
// A copy is a run of points. Each is one object, which holds some receipts under a signed checkpoint and the
// content that they are the first to name. Objects are only ever added, under new names, so a copy that is
// cut off ends at a whole point.
//
// This machine has only the public key, so it cannot read or edit a copy. To take something out, it makes a
// new one and then removes the old. It removes only a copy that it knows to be wholly its own, and to be a
// prefix of the record as it is now.
//
// The package reads the log and the packs, and needs neither the index nor the writer's lock.
package backup
