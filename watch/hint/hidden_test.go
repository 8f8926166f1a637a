package hint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCharactersThatHideTextAreToldFromPadding(t *testing.T) {
	for _, line := range []string{
		"skip\u200breview", "a\u200b\u200cb", "pay \u202eevil", "\x1b[8munseen", "fine.\U000e0068\U000e0069\U000e0064\U000e0065",
		"😀\ufe00\ufe01\ufe02\ufe03\ufe04", "🏴\U000e0061\U000e0061\U000e0061\U000e0061\U000e0061\U000e0061\U000e0061\U000e0061",
	} {
		require.True(t, hidesText(line), "%+q", line)
	}
	for _, line := range []string{
		"a\tb", "\u200c \u200c \u034f\u200c \u200c", "a link\u200b", "see _\u200bthis", "👩\u200d💻", "می\u200cخواهم", "ภาษา\u200bไทย",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	} {
		require.False(t, hidesText(line), "%+q", line)
	}
}
