package hookwire

import (
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"sidecar/cmd/internal/ui"
)

func decodeCodex(in fields) Call {
	c := newCall(Codex, claudeEvent(in.text("hook_event_name")), in)
	args := fields(in["tool_input"].Map())
	switch c.Tool {
	case "apply_patch":
		c.Patch = args.text("command", "input", "patch")
	case "Bash", "shell", "shell_command", "exec_command", "local_shell":
		c.Dir, c.Command = c.resolve(args.text("workdir")), args.text("command", "cmd")
		if args["command"].IsArray() {
			c.Command, c.Patch = fromArgv(args["command"].Array())
		}
	}
	if c.Event == AfterTool {
		c.Outcome = c.codexOutcome(unwrap(in["tool_response"]))
	}
	return c
}

// fromArgv returns the shell line that does what an argument list does, or the patch that it applies.
func fromArgv(argv []gjson.Result) (line, patch string) {
	switch {
	case len(argv) == 2 && argv[0].Str == "apply_patch":
		return "", argv[1].Str
	case len(argv) == 3 && slices.Contains([]string{"sh", "bash", "zsh"}, path.Base(argv[0].Str)) &&
		(argv[1].Str == "-c" || argv[1].Str == "-lc"):
		return argv[2].Str, ""
	}
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = ui.Quote(word.String())
	}
	return strings.Join(words, " "), ""
}

// codexOutcome needs a stated success, because Codex calls after a failure too.
// Many versions send a shell command's output and nothing else, which is Unknown.
func (c Call) codexOutcome(response gjson.Result) Outcome {
	switch {
	case response.IsObject() && response.Get("isError").Bool():
		return Failed
	case response.IsObject():
		return exitStatus(response.Map())
	case c.Patch != "" && strings.HasPrefix(response.Str, "Success. Updated the following files:"):
		return Succeeded
	}
	return codexHeader(response.Str)
}

// codexHeader reads the status among the lines that Codex puts before a command's output.
func codexHeader(text string) Outcome {
	for line := range strings.Lines(text) {
		for _, label := range []string{"Exit code: ", "Process exited with code "} {
			if code, found := strings.CutPrefix(line, label); found {
				return exited(strings.TrimSpace(code))
			}
		}
		if !strings.HasPrefix(line, "Chunk ID: ") && !strings.HasPrefix(line, "Wall time: ") {
			break
		}
	}
	return Unknown
}
