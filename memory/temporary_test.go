package memory

import "testing"

func TestRandomTemporariesAreLeftOutAndNamesLikeThemAreNot(t *testing.T) {
	s := alone(Root{Dir: "/p"})
	for tool, tt := range map[string]struct{ temporaries, memory string }{
		"rsync":   {".a.md.Xk3fQz notes/.MEMORY.md.a1b2c3 .a.QWERtY", ".a.md.backup .a.md.Backup .notes.md .a.md.Xk3fQ .a.md.Xk3fQzz a.md.Xk3fQz"},
		"sed":     {"sedXk3fQz notes/sed0a1b2c", "sed sediments sedatives/a.md sed-notes sed101.md sedXk3fQz.md sedXk3fQ usedXk3fQz"},
		"Python":  {"tmpk3f_9qzx notes/tmp0a1b2c3d tmpk3f_9qzx/a.md", "tmp tmpprojects tmp-notes-1 tmp_notes.md tmp12345.md tmpk3f_9qz tmpk3f_9qzxx"},
		"restore": {".sidecar-draft-0a1b notes/.sidecar-displaced-0a1b", "sidecar-notes.md .sidecar.md"},
	} {
		t.Run(tool, func(t *testing.T) {
			assertSplits(t, func(rel string) bool { return records(s, rel) }, tt.memory, tt.temporaries)
		})
	}
}
