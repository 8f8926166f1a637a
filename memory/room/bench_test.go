package room

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkAwkwardFiles reads files that would make a careless search quadratic. Each should have about the same
// throughput at both sizes.
func BenchmarkAwkwardFiles(b *testing.B) {
	const front = "---\na: b\n---\n"
	for _, c := range []struct{ name, path, before, repeated, after string }{
		{"open links", "a/ROOM.md", beginReferences, "[[", endReferences},
		{"links", "a/ROOM.md", beginReferences, "[[a|b]]", endReferences},
		{"blank state", "a/STATE.md", "entries", "\n", "x"},
		{"bare keys", "a/STATE.md", "", "entries:\n", ""},
		{"digits", "a/STATE.md", "entries: ", "9", ""},
		{"nested lists", "a/MINTO.md", "---\na: ", "[", "]\n---\n"},
		{"decisions", "a/MINTO.md", "---\ndecision_log:\n", " - a: b\n", "---\n"},
		{"blank block", "a/MINTO.md", front + "## MECE Argument", "\n", "x"},
		{"headings", "a/MINTO.md", front, "##\n", ""},
		{"callouts", "a/MINTO.md", front, "> [!abstract] Governing Thought ", ""},
		{"brain keys", "a/BRAIN.md", "---\n", "a: 1\n", "---"},
		{"entries", stalePath, "[", "{},", "{}]"},
		{"deep JSON", stalePath, "", "[", ""},
	} {
		for _, size := range []int{64 << 10, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%dKiB", c.name, size>>10), func(b *testing.B) {
				f := files{"a/ROOM.md": ""}
				f[c.path] = c.before + strings.Repeat(c.repeated, size/len(c.repeated)) + c.after
				b.SetBytes(int64(size))
				for b.Loop() {
					f.read().Format(DefaultBudget)
				}
			})
		}
	}
}

func BenchmarkSections(b *testing.B) {
	sample := roomVectors(b)[0].Files
	for _, sections := range []int{10, 1000} {
		b.Run(fmt.Sprint(sections), func(b *testing.B) {
			f := files{}
			for i := range sections {
				for _, name := range []string{identityFile, stateFile, reasoningFile} {
					f[fmt.Sprint("section-", i, "/", name)] = sample["problem-definition/"+name]
				}
			}
			source := f.source(nil)
			for b.Loop() {
				Read(source, offline).Format(DefaultBudget)
			}
		})
	}
}
