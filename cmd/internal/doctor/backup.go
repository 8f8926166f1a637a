package doctor

import (
	"slices"

	"sidecar/chain/backup"
	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/watch/finding"
)

// copy warns while one dead disk would take both the files and all that is recorded of them.
func (s Setup) copy() Finding {
	const c check = "backup"
	start := s.Command("backup", "init", "DEST", "--identity", "FILE") + ", where DEST is on another disk or is s3://BUCKET/PREFIX"
	copied, held := s.Status.Backup, s.Status.Findings.Of(finding.Backup)
	isLocal := copied != nil && !backup.IsS3(string(copied.Destination))
	switch {
	case len(held) > 0 && held.Worst() > finding.Notice:
		return c.found(Fault, held[0].Text, s.Command("backup"))
	case len(held) > 0:
		return c.found(Warning, held[0].Text, s.Command("backup"))
	case copied == nil && s.sharesADisk(s.StateDir):
		return c.found(Warning, "the only record is on the same disk as the files that it protects", start)
	case copied == nil:
		return c.ok("no copy is kept, and the record shares no disk with a root")
	case isLocal && s.sharesADisk(s.StateDir) && IsOneDisk(s.StateDir, string(copied.Destination)):
		detail := "the copy in " + string(copied.Destination) + " is on the same disk as the record and the files"
		return c.found(Warning, detail, "unless another program syncs that folder elsewhere: "+start)
	}
	return c.ok("a copy is kept in %s", copied.Destination)
}

func (s Setup) sharesADisk(dir string) bool {
	return slices.ContainsFunc(s.Status.Watched, func(root history.Root) bool {
		return root.Name != history.OwnRoot && IsOneDisk(dir, root.RealPath(""))
	})
}

// IsOneDisk goes by the filesystem, and errs towards yes where it cannot look.
func IsOneDisk(a, b string) bool {
	first, errA := confine.Locate(a)
	second, errB := confine.Locate(b)
	return errA != nil || errB != nil || first.ID.Device == second.ID.Device
}
