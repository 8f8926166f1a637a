package hookfile

import (
	"fmt"
	"strings"

	"sidecar/cmd/internal/ui"
)

// Command returns the shell line that runs a host's hook. It exits 0 in silence once
// the program is gone, and exits 0 if the program crashes: other codes can block an agent.
func Command(program, agent string, flags ...string) (string, error) {
	words := append([]string{program, "hook", agent}, flags...)
	for i, word := range words {
		if ui.Escape(word) != word {
			return "", fmt.Errorf("%q cannot go into a hook's command: it has an unprintable character", word)
		}
		// A host may expand $NAME in its settings whatever the quotes, so a $ is parted from what follows.
		words[i] = strings.ReplaceAll(ui.Quote(word), "$", "$''")
	}
	return "test -x " + words[0] + " && " + strings.Join(words, " ") + " || true", nil
}
