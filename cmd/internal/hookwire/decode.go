package hookwire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tidwall/gjson"
)

// MaxInput is the size of the largest input that [Decode] reads.
const MaxInput = 32 << 20

// fields is a JSON object, split once so that no lookup scans a large value again.
type fields map[string]gjson.Result

// text returns the first of these fields that is a string other than "".
func (f fields) text(keys ...string) string {
	for _, key := range keys {
		if value := f[key].Str; value != "" {
			return value
		}
	}
	return ""
}

// Decode reads what a host sent to `sidecar hook HOST`. Its errors quote none of the input.
func Decode(host string, input []byte) (Call, error) {
	decode := map[string]func(fields) Call{Claude: decodeClaude, Codex: decodeCodex, Gemini: decodeGemini}[host]
	if decode == nil {
		return Call{}, fmt.Errorf("unknown host %q: use claude, codex or gemini", host)
	}
	if len(input) > MaxInput {
		return Call{}, fmt.Errorf("the hook's input is larger than %d MiB, the limit", MaxInput>>20)
	}
	input = bytes.TrimSpace(bytes.TrimPrefix(input, []byte("\ufeff")))
	if len(input) == 0 {
		return Call{}, errors.New("the hook's input is empty: an agent sends JSON on stdin")
	}
	// json.Valid bounds the depth. A stack overflow could not be recovered, and its exit code blocks the agent.
	if input[0] != '{' || !json.Valid(input) {
		return Call{}, errors.New("the hook's input is not a JSON object")
	}
	in := fields(gjson.ParseBytes(input).Map())
	if in.text("hook_event_name") == "" {
		return Call{}, errors.New("the hook's input has no hook_event_name")
	}
	if host == Claude && in["cursor_version"].Exists() {
		return decodeCursor(in), nil
	}
	return decode(in), nil
}

// Response returns what the agent last said, from the input of a Stop that [Decode] has accepted.
func Response(input []byte) string {
	return fields(gjson.ParseBytes(bytes.TrimPrefix(input, []byte("\ufeff"))).Map()).text("last_assistant_message", "prompt_response")
}

// newCall reads the fields that the hosts have in common.
func newCall(host string, event Event, in fields) Call {
	c := Call{Host: host, Event: event, Session: in.text("session_id"), SessionDir: in.text("cwd"), Dir: in.text("cwd")}
	switch event {
	case BeforeTool, AfterTool:
		c.Tool, c.ToolUse = in.text("tool_name"), in.text("tool_use_id")
	case SubagentStop:
		c.Subagent, c.Outcome = in.text("agent_type"), Succeeded
		fallthrough
	case Stop:
		c.StopActive = in["stop_hook_active"].Bool()
	}
	return c
}

// resolve makes a path that a tool was given absolute.
func (c Call) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir, path)
}

// edit returns a change to a file, or none if the tool was given no path.
func (c Call) edit(path string, change Edit) []Edit {
	if path == "" {
		return nil
	}
	change.Path = c.resolve(path)
	return []Edit{change}
}

func whole(content gjson.Result) Edit {
	if content.Type != gjson.String {
		return Edit{}
	}
	return Edit{Whole: new(content.Str)}
}

// replacing reads replacements. One that is malformed makes the whole change unknown.
func replacing(steps ...gjson.Result) (change Edit) {
	for _, step := range steps {
		args := step.Map()
		from, to := args["old_string"], args["new_string"]
		if from.Type != gjson.String || to.Type != gjson.String {
			return Edit{}
		}
		all := args["replace_all"].Bool() || args["allow_multiple"].Bool() || args["expected_replacements"].Int() > 1
		change.Replacements = append(change.Replacements, Replacement{from.Str, to.Str, all})
	}
	return change
}

// unwrap returns the object that a string holds, and any other value as it is.
func unwrap(value gjson.Result) gjson.Result {
	if inner := gjson.Parse(value.Str); inner.IsObject() && json.Valid([]byte(value.Str)) {
		return inner
	}
	return value
}

// exitStatus reads the exit code in a tool's result.
func exitStatus(result fields) Outcome {
	for _, code := range []gjson.Result{result["exit_code"], result["exitCode"], result["metadata"].Get("exit_code")} {
		if code.Type == gjson.Number {
			return exited(code.Raw)
		}
	}
	return Unknown
}

func exited(code string) Outcome {
	if code == "0" {
		return Succeeded
	}
	return Failed
}
