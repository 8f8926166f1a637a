package confine

// DisplacedInUse would return the displaced files that some process has open for writing. Only Linux can tell.
func DisplacedInUse() map[ID]bool { return nil }

// IsOpenElsewhere would report whether another process has one of some files open. Only Linux can tell.
func (r *Root) IsOpenElsewhere(...string) bool { return false }
