package memory

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"

	"sidecar/memory/database"
	"sidecar/memory/host"
	"sidecar/memory/rime"
)

// No table lists every agent. So a folder that is named like an agent's, or holds what
// an agent's would, has its files judged by what their names say. Markdown never is.

// Signs are the things in a folder that suggest an agent.
type Signs struct{ Memory, Settings, Transcripts bool }

// SignsIn returns the signs in a folder, given a test for the names that it holds.
func SignsIn(holds func(name string) bool) Signs {
	return Signs{
		Memory:      slices.ContainsFunc(host.Instructions, holds) || slices.ContainsFunc(memorySigns, holds),
		Settings:    slices.ContainsFunc(settingsSigns, holds),
		Transcripts: slices.ContainsFunc(transcriptSigns, holds),
	}
}

var (
	memorySigns     = strings.Fields("MEMORY.md memory.md USER.md QWEN.md .goosehints memory memories skills")
	settingsSigns   = strings.Fields("config.json config.yaml config.yml config.toml settings.json")
	transcriptSigns = strings.Fields("sessions chats conversations transcripts threads session-state history.jsonl")
)

// likeness is how much a folder is like an agent's.
type likeness int

const (
	plainFolder likeness = iota
	workplace            // an agent keeps memory or instructions there, and perhaps a key
	agentsHome           // its settings and transcripts too
)

func (s Signs) likeness() likeness {
	switch {
	case s.Settings && s.Transcripts, s.Memory && (s.Settings || s.Transcripts):
		return agentsHome
	case s.Memory:
		return workplace
	}
	return plainFolder
}

const (
	secrets = "*secret *secrets *token *tokens *credential *credentials creds *auth authn authentication authorization *password *passwords *passwd apikey apikeys " +
		"passphrase privkey privatekey keyring keychain keypair keystore kubeconfig dotenv setenv bashrc zshrc zshenv "
	lastSecrets = "key keys cookies env pat jwt wallet wallets mnemonic " // only as the last word: key-facts.json is memory
	settings    = "config configuration conf settings providers models mcp accounts "
	transcripts = "session sessions chat chats conversation conversations transcript transcripts thread threads " +
		"history messages rollout rollouts trajectory trajectories logs "
)

var (
	agentWords  = nameSet("*agent agents *bot *claw assistant")
	memoryWords = nameSet("memory memories note notes knowledge facts")

	secretCompounds = compounds("secret token credential auth", "store cache key file state data")
	secretWords     = nameSet(secrets + secretCompounds)
	lastSecretWords = nameSet(lastSecrets)
	settingsWords   = nameSet(settings)
	settingsEndings = nameSet("json jsonc json5 yaml yml toml ini conf cfg env")
	transcriptWords = nameSet(transcripts)
	fillerWords     = nameSet("agent api archive archived command data input log prompt raw state store ui")

	doubtfulWords = nameSet(secrets + secretCompounds + lastSecrets + settings + transcripts)
)

func compounds(firsts, seconds string) string {
	var all strings.Builder
	for first := range strings.FieldsSeq(firsts) {
		for second := range strings.FieldsSeq(seconds) {
			all.WriteString(first)
			all.WriteString(second)
			all.WriteByte(' ')
		}
	}
	return all.String()
}

// eachWord splits a name at all that is no letter, and before each capital that follows a small letter.
func eachWord(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, inWord, afterSmall := 0, false, false
		for i, r := range name {
			isLetter := unicode.IsLetter(r)
			ends := inWord && (!isLetter || afterSmall && unicode.IsUpper(r))
			if ends && !yield(name[start:i]) {
				return
			}
			if ends || !inWord {
				start = i
			}
			inWord, afterSmall = isLetter, unicode.IsLower(r)
		}
		if inWord {
			yield(name[start:])
		}
	}
}

func words(name string) []string { return slices.Collect(eachWord(name)) }

// stem returns a name without its extension. A dot-file may have none.
func stem(name string) string {
	name = strings.TrimPrefix(name, ".")
	return strings.TrimSuffix(name, path.Ext(name))
}

func saysMemory(name string) bool { return slices.ContainsFunc(words(name), memoryWords.has) }

func saysAgent(folder string) bool {
	return host.IsKind(strings.ToLower(folder)) || slices.ContainsFunc(words(folder), agentWords.has)
}

// saysSecret goes by whole words, so that authors and tokenizer say nothing.
func saysSecret(name string) bool {
	return slices.ContainsFunc(words(name), secretWords.has) || isOrCopies(name, endsInSecret)
}

// endsInSecret looks at the last word before each extension.
func endsInSecret(name string) bool {
	for part := range strings.SplitSeq(stem(name), ".") {
		inPart := words(part)
		if len(inPart) > 0 && lastSecretWords.has(inPart[len(inPart)-1]) {
			return true
		}
	}
	return false
}

// saysSettings also holds for a file that is named after its folder, as an agent's settings often are.
func saysSettings(name, folder string) bool {
	all := words(name)
	if len(all) < 2 || !slices.ContainsFunc(all[1:], settingsEndings.has) {
		return false
	}
	return slices.ContainsFunc(all[:len(all)-1], settingsWords.has) || isNamedAfter(name, folder)
}

func isNamedAfter(name, folder string) bool {
	folder = strings.TrimPrefix(folder, ".")
	return strings.Contains(name, folder) && isOrCopies(name, func(name string) bool { return stem(name) == folder })
}

// mayBeID reports whether a name is as long as that of a transcript which is named by its id alone.
func mayBeID(name string) bool {
	const shortest = 32
	return len(name) >= shortest && path.Ext(name) == ".jsonl"
}

// saysTranscript holds for a name that says nothing else: session-4f2a does, and session-summaries does not.
func saysTranscript(name string) bool {
	said := mayBeID(name)
	for _, word := range words(stem(name)) {
		switch {
		case transcriptWords.has(word):
			said = true
		case !fillerWords.has(word) && strings.Trim(word, "abcdefABCDEFTZ") != "":
			return false
		}
	}
	return said
}

// isDoubtful passes over nearly every file of a scan, in one look at its path.
func (r Root) isDoubtful(rel string) bool {
	for word := range eachWord(rel) {
		if doubtfulWords.has(word) {
			return true
		}
	}
	base := path.Base(rel)
	return mayBeID(base) || isNamedAfter(base, path.Base(cmp.Or(parentOf(rel), r.Dir)))
}

// guess judges a file that is not Markdown by the names on its path. Signs may be nil, and is asked only about a doubtful name.
func (r Root) guess(rel string, signs func(folder string) Signs) Verdict {
	if isRime(path.Base(rel)) {
		return Recorded
	}
	folder, end := path.Base(r.Dir), -1
	inHome := strings.Contains(r.Dir, "/.") || saysAgent(folder)
	// What is called memory, or is pinned, is no agent's settings or transcript. It may still be a key.
	isMemory := saysMemory(folder) || r.Pins(rel)
	for name := range strings.SplitSeq(rel, "/") {
		parent := rel[:max(end, 0)]
		end += 1 + len(name)
		isFile := end == len(rel)
		isMemory = isMemory || saysMemory(name) || isFile && isMemoryHistory(name, folder)
		isSettings := !isMemory && isFile && saysSettings(name, folder)
		isTranscript := !isMemory && saysTranscript(name)
		switch {
		case inHome && (isSettings || isTranscript && !isFile):
			return Private
		case saysSecret(name) && (inHome || likenessAt(parent, signs) >= workplace):
			return SoundsSecret
		case isSettings && likenessAt(parent, signs) == agentsHome:
			return SoundsSecret
		case isTranscript && (inHome || likenessAt(parent, signs) == agentsHome):
			return SoundsTranscript
		}
		inHome = inHome || !isFile && (name[0] == '.' || saysAgent(name))
		folder = name
	}
	return Recorded
}

// judgeDatabase opens a database only if it lies in a folder that the owner gave, and nothing on its path suggests transcripts or keys.
func (r Root) judgeDatabase(rel string, signs func(folder string) Signs) Verdict {
	base, folder := uncopied(path.Base(rel)), path.Base(cmp.Or(parentOf(rel), r.Dir))
	_, inSkill := r.inSkill(rel)
	isMemory := saysMemory(base) || isMemoryHistory(base, folder)
	switch {
	case saysSecret(base):
		return SoundsSecret
	case saysTranscript(base) && !isMemory:
		return SoundsTranscript
	case (len(r.Only) > 0 || inSkill) && !r.Pins(rel):
		return UnlistedDatabase
	case r.Pins(rel) && neverPinned.has(path.Base(rel)):
		return PinnedDatabase
	case !isMemory && r.mayBeAgentsDatabase(rel, signs):
		return Database
	}
	return Recorded
}

// isMemoryHistory reports whether a file is a history.db of memories, such as mem0 keeps, and no transcript.
func isMemoryHistory(name, folder string) bool {
	name = uncopied(name)
	isHistory := database.HasUsualName(name) && strings.EqualFold(stem(name), "history")
	return isHistory && (saysMemory(folder) || strings.EqualFold(strings.TrimPrefix(folder, "."), "mem0"))
}

func (r Root) mayBeAgentsDatabase(rel string, signs func(folder string) Signs) bool {
	base, folder := uncopied(path.Base(rel)), path.Base(cmp.Or(parentOf(rel), r.Dir))
	liesInAgents := func(folder string) bool { return path.Base(folder)[0] == '.' || saysAgent(path.Base(folder)) }
	like := likenessAt(parentOf(rel), signs)
	isAgents := like == agentsHome || anyAncestor(parentOf(rel), liesInAgents) || r.Homes.MayBeSecret(r.realPath(rel), "")
	mayBeAgents := isAgents || like == workplace || strings.Contains(r.Dir, "/.") || saysAgent(path.Base(r.Dir))
	if slices.Contains(words(strings.ToLower(base)), "state") || saysAgent(stem(base)) || isNamedAfter(base, folder) {
		return mayBeAgents
	}
	return isAgents && !saysMemory(folder)
}

// isRime reports whether a file is one of those that hold a session's digests, and none of its text.
func isRime(name string) bool {
	return name == rime.IndexName || strings.HasSuffix(strings.TrimSuffix(name, rime.SumSuffix), rime.CenterSuffix)
}

// likenessAt returns the most that a folder, or one above it in the root, is like an agent's by what it holds.
func likenessAt(folder string, signs func(folder string) Signs) likeness {
	if signs == nil {
		return plainFolder
	}
	most := signs("").likeness()
	for ; folder != ""; folder = parentOf(folder) {
		most = max(most, signs(folder).likeness())
	}
	return most
}
