package reflection

import (
	"path"
	"strconv"
	"strings"

	"sidecar/chain/history"
)

// Recorded is the sessions' own files as the receipts call for them, whatever is
// on disk. A path is in a session's folder, with "" for that folder itself.
type Recorded struct{}

// Names lists a folder, with a slash after the name of each folder in it.
func (Recorded) Names(s history.Session, dir string) (names []string) {
	switch {
	case dir == cyclesDir:
		for number := 1; number <= s.Now.Cycle.Number; number++ {
			names = append(names, path.Base(cycleFile(number)))
		}
		return names
	case s.Now.Cycle.Number > 0:
		names = []string{rollingFile}
	}
	return append(names, statusFile, cyclesDir+"/")
}

// Text returns a file's content, or "" if there is no such file.
func (Recorded) Text(snapshot *history.Snapshot, s history.Session, file string) string {
	switch file {
	case rollingFile:
		return renderRolling(s.Name, s.Now)
	case statusFile:
		return renderStatus(s.Name, s.Now)
	}
	if cycle, found := snapshot.Cycle(s, cycleNumber(file)); found {
		return renderCycle(s.Name, cycle)
	}
	return ""
}

// cycleNumber undoes [cycleFile], and returns 0 for any other path.
func cycleNumber(file string) int {
	digits, _, _ := strings.Cut(path.Base(file), "-")
	if number, _ := strconv.Atoi(digits); cycleFile(number) == file {
		return number
	}
	return 0
}
