package hookwire

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestEncode(t *testing.T) {
	says := func(verdict Verdict) Reply { return Reply{verdict, "why", "model", "human"} }
	for _, c := range []struct {
		host  string
		event Event
		reply Reply
		want  string
	}{
		{Claude, Start, says(None), `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"model"},"systemMessage":"human"}`},
		{Claude, BeforeTool, Reply{Verdict: Deny, Reason: "why"}, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"why"}}`},
		{Claude, BeforeTool, says(Ask), `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"why","additionalContext":"model"},"systemMessage":"human"}`},
		{Claude, AfterTool, Reply{Context: "<a>"}, `{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":"<a>"}}`},
		{Claude, Stop, says(Continue), `{"decision":"block","reason":"why\n\nmodel","systemMessage":"human"}`},
		{Claude, Stop, Reply{Context: "model"}, `{"systemMessage":"model"}`},
		{Claude, Compact, says(Deny), ""},
		{Codex, BeforeTool, says(Ask), `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"why\n\nmodel"},"systemMessage":"human"}`},
		{Codex, BeforeTool, Reply{Context: "model"}, `{"systemMessage":"model"}`},
		{Codex, SubagentStop, Reply{Verdict: Continue}, `{"decision":"block","reason":"Refused by sidecar."}`},
		{Codex, End, says(None), ""},
		{Gemini, Start, says(None), `{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"model"},"systemMessage":"human"}`},
		{Gemini, BeforeTool, Reply{Verdict: Deny, Reason: "why"}, `{"decision":"deny","reason":"why"}`},
		{Gemini, AfterTool, Reply{Verdict: Deny, Reason: "why", Context: "model"}, `{"hookSpecificOutput":{"hookEventName":"AfterTool","additionalContext":"model"},"systemMessage":"why"}`},
		{Gemini, Stop, Reply{Verdict: Continue, Reason: "why"}, `{"decision":"deny","reason":"why"}`},
		{Gemini, Compact, says(Continue), `{"systemMessage":"human"}`},
		{Cursor, Start, says(None), `{"additional_context":"model"}`},
		{Cursor, BeforeTool, Reply{Verdict: Ask, Reason: "why"}, `{"permission":"deny","user_message":"why","agent_message":"why"}`},
		{Cursor, Stop, Reply{Verdict: Continue, Reason: "why"}, `{"followup_message":"why"}`},
		{Cursor, Stop, says(None), ""},
	} {
		require.Equal(t, c.want, strings.TrimSpace(string(Call{Host: c.host, Event: c.event}.Encode(c.reply))))
	}
}

// requireSafe checks what must hold of any reply to any call.
func requireSafe(t *testing.T, c Call, r Reply) {
	require.Nil(t, c.Encode(Reply{}))
	text := c.Encode(r)
	if text != nil {
		require.True(t, json.Valid(text) && text[0] == '{', "%s", text)
	}
	out := gjson.ParseBytes(text)
	decision := out.Get("decision").Str + out.Get("permission").Str + out.Get("hookSpecificOutput.permissionDecision").Str
	objects := decision != "" || out.Get("followup_message").Exists()
	context := out.Get("hookSpecificOutput.additionalContext").Str + out.Get("additional_context").Str

	require.Contains(t, []string{"", "deny", "block", "ask"}, decision)
	require.Equal(t, c.Host == Claude && c.Event == BeforeTool && r.Verdict == Ask, decision == "ask")
	require.LessOrEqual(t, len(context), c.ContextLimit())
	switch c.Event {
	case Start, AfterTool:
		require.False(t, objects)
	case BeforeTool:
		require.Equal(t, r.Verdict == Deny || r.Verdict == Ask, objects)
		require.True(t, c.Host == Claude || context == "")
	default:
		require.Equal(t, (c.Event == Stop || c.Event == SubagentStop) && r.Verdict == Continue && !c.StopActive, objects)
		require.False(t, out.Get("hookSpecificOutput").Exists())
		require.Empty(t, context)
	}
}

func TestNoReplyBreaksAHost(t *testing.T) {
	for _, host := range []string{Claude, Codex, Gemini, Cursor} {
		for event := range End + 1 {
			for verdict := range Continue + 1 {
				for _, words := range []string{"", "a\xff\"\n", strings.Repeat("€", 4000)} {
					requireSafe(t, Call{Host: host, Event: event}, Reply{verdict, words, words, words})
					requireSafe(t, Call{Host: host, Event: event, StopActive: true}, Reply{verdict, words, words, words})
				}
			}
		}
	}
}
