// Package fs mounts a history as a read-only filesystem.
//
// It serves recorded versions, never the real files, so it cannot be led
// through a link and never tears a read. A node's content never changes: a new
// version is a new node. That lets the kernel cache everything and skip open
// and opendir altogether, which is where a FUSE filesystem loses its time.
// In return, [Server.Changed] must be told of every commit.
//
// A process must not read its own mount: killed meanwhile, it could never exit.
package fs
