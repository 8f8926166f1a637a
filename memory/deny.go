package memory

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"sidecar/memory/database"
	"sidecar/memory/host"
	"sidecar/memory/pin"
)

// names is a set of file names, given as exact names, prefix* and *suffix.
// It ignores letter case, and is fast enough to ask about every entry of a scan.
// It is built at its first use, which most hooks never reach.
type names struct {
	patterns string
	ofAgent  func(*host.Agent) string // further patterns, if not nil
	built    sync.Once

	exact              map[string]bool
	prefixes, suffixes [buckets][]string // by their first letter, and by their last
}

const buckets = 32

func nameSet(patterns string) *names { return &names{patterns: patterns} }

func (n *names) build() {
	n.exact = map[string]bool{}
	patterns := strings.Fields(n.patterns)
	if n.ofAgent != nil {
		patterns = append(patterns, host.Gather(func(a *host.Agent) []string { return strings.Fields(n.ofAgent(a)) })...)
	}
	for _, pattern := range patterns {
		switch {
		case strings.HasSuffix(pattern, "*"):
			first := pattern[0] % buckets
			n.prefixes[first] = append(n.prefixes[first], strings.TrimSuffix(pattern, "*"))
		case strings.HasPrefix(pattern, "*"):
			last := pattern[len(pattern)-1] % buckets
			n.suffixes[last] = append(n.suffixes[last], strings.TrimPrefix(pattern, "*"))
		default:
			n.exact[pattern] = true
		}
	}
}

func (n *names) has(name string) bool {
	n.built.Do(n.build)
	if name == "" {
		return false
	}
	name = strings.ToLower(name)
	for _, prefix := range n.prefixes[name[0]%buckets] {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	for _, suffix := range n.suffixes[name[len(name)-1]%buckets] {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return n.exact[name]
}

// Names that mean credentials or raw transcripts wherever they are, and are no one agent's.
var secretNames = &names{
	patterns: `.env* *.env .netrc* *.netrc _netrc .npmrc* .pypirc* .pgpass* .git-credentials* .git .ssh .gnupg .aws
		id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx *.ppk *.jks *.creds *.nk
		credentials.json* auth.json* secrets.json* .mcp.json* mcp.json*
		state.db-* state.vscdb* *.notepad .specstory`,
	ofAgent: func(a *host.Agent) string { return a.Secrets },
}

// Names under which some agents keep transcripts, and others memory. See [shutByName].
var (
	stateDatabases = nameSet("state.db*")
	histories      = nameSet("history.jsonl")
)

// A pin that has been shut stays so, or it would turn up as added.
var neverPinned = nameSet("state.db* *.sqlite")

var databaseNames = nameSet("*.db *.db3 *.sqlite *.sqlite3 *.duckdb *.mdb")

// Dependency folders, and the temporaries of editors and atomic saves.
var noiseNames = &names{
	patterns: `node_modules bower_components .venv __pycache__ site-packages .hg .svn .ds_store
		*.tmp *.temp .tmp* *~ *.swp *.swo *.swx *.kate-swp *.crswap 4913 .#* .goutputstream-*
		*___jb_tmp___ *___jb_old___ .sidecar-* *.sidecar.age sidecar-backup.txt`,
	ofAgent: func(a *host.Agent) string { return a.Temporaries },
}

var (
	// An atomic save's NAME.tmp.PID.HEX, and Emacs's #NAME#.
	noisePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\.tmp\.[0-9a-f.]+$|^#.*#$`) })
	// The random part of the temporaries of rsync, sed and Python. It must not look like a word or a date.
	randomPart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\..+\.([[:alnum:]]{6})|sed([[:alnum:]]{6})|tmp([a-z0-9_]{8}))$`)
	})
	word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[A-Z]?[a-z_]+|[0-9_]+)$`) })
)

func isNoise(base string) bool {
	if base[0] == '.' || strings.HasPrefix(base, "sed") || strings.HasPrefix(base, "tmp") {
		if m := randomPart().FindStringSubmatch(base); m != nil && !word().MatchString(m[1]+m[2]+m[3]) {
			return true
		}
	}
	return noiseNames.has(base) || (base[0] == '#' || strings.Contains(base, ".tmp.")) && noisePattern().MatchString(base)
}

// isKnownSecret reports whether an entry is surely not memory, and must stay shut.
func isKnownSecret(realPath string, homes host.Homes) bool {
	return hasSecretName(path.Base(realPath)) || homes.IsSecret(realPath)
}

// hasSecretName does not hold for Markdown that only begins as a credential's name does: see [shutByName].
func hasSecretName(base string) bool {
	return !pin.IsMarkdown(base) && isOrCopies(base, secretNames.has) || host.IsTranscript(base) || database.HasJournalName(base)
}

// shutByName judges a name that is not opened, though it could be memory. Only for a database is there an exception: see [Root.judgeDatabase].
func shutByName(base string) Verdict {
	switch {
	case secretNames.has(base) && pin.IsMarkdown(base):
		return SoundsSecret
	case stateDatabases.has(base), database.HasUsualName(uncopied(base)):
		return Database
	case histories.has(base):
		return SoundsTranscript
	}
	return Recorded
}

// IsSecret reports whether an absolute path is, or lies in, something that must
// never be opened. It judges by names alone.
func IsSecret(realPath string, homes host.Homes) bool {
	inWorkspace := false // which may lie anywhere in a home whose other entries are secret
	for ; realPath != path.Dir(realPath); realPath = path.Dir(realPath) {
		base := path.Base(realPath)
		if hasSecretName(base) || shutByName(base) != Recorded || !inWorkspace && homes.IsSecret(realPath) {
			return true
		}
		inWorkspace = inWorkspace || homes.IsWorkspace(realPath)
	}
	return false
}
