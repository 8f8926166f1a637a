package memory

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichNamesSaySecret(t *testing.T) {
	assertSplits(t, saysSecret,
		`token token.json .token api_token.txt accessToken.json GITHUB_TOKEN authtoken tokenstore.bin secrets.yaml client-secret.json
		secretkey credentials.toml auth.yml oauth2.json auth-profiles.json api_key.txt keys.json x.secret token.json.bak`,
		"authors.json tokenizer-notes.txt secretary.txt key-facts.json hotkeys.json authority.jsonl store.json 2026.txt")
}

func TestAnUnknownAgentsKeysStayShut(t *testing.T) {
	s := alone(Root{Dir: "/u/.zed-bot"})
	assertSplits(t, func(rel string) bool { return records(s, rel) },
		"MEMORY.md path.md environment-notes.md env.md wallet.md path.txt patterns.json env-notes.txt wallet-ideas.txt facts.json.bak run.sh",
		`env.sh env set-env.ps1 env.production.sh setenv.sh .zshrc GITHUB_PAT github-pat.txt wallet.json wallets/a.json keystore.json mnemonic.txt
		private_key.txt kubeconfig .netrc.bak env.sh.bak GITHUB_PAT_old keys.json.1 wallet-backup.json zed-bot.json.bak`)
}

func TestAFolderNamedLikeAnAgentsKeepsItsWorkingsShut(t *testing.T) {
	const shut = `token.json secrets/a.txt config.json config.yaml.bak data/settings.toml sessions/a.jsonl chatSessions/a.json
		session-4f2a.json projects/p/0f3a5b1c-9d2e-4f60-8a7b-1c2d3e4f5a6b.jsonl memory/token.json`
	const kept = "auth.md secrets/a.md sessions/a.md authors.json facts.jsonl session-summaries.jsonl memory/sessions/a.jsonl memory/config.json"
	for dir, prefix := range map[string]string{"/u/.novel": "", "/u/.novel/data": "", "/u/my-agent": "", "/u": ".config/novel/", "/srv": "helpBot/"} {
		s := alone(Root{Dir: dir})
		assertSplits(t, func(rel string) bool { return records(s, prefix+rel) }, kept, shut)
	}
	plain := alone(Root{Dir: "/u/shop"})
	assertSplits(t, func(rel string) bool { return records(plain, rel) }, kept+" "+shut, "")
}

func TestAFolderIsJudgedByWhatItHolds(t *testing.T) {
	s := alone(Root{Dir: "/u"})
	for held, want := range map[string][]Verdict{
		"a.md config.json":     {Recorded, Recorded, Recorded},
		"MEMORY.md":            {SoundsSecret, Recorded, Recorded},
		"AGENTS.md sessions":   {SoundsSecret, SoundsSecret, SoundsTranscript},
		"config.json sessions": {SoundsSecret, SoundsSecret, SoundsTranscript},
	} {
		signs := func(folder string) Signs {
			return SignsIn(func(name string) bool { return folder == "x" && slices.Contains(strings.Fields(held), name) })
		}
		var got []Verdict
		for _, rel := range []string{"x/deep/token.txt", "x/config.json", "x/sessions/a.jsonl"} {
			got = append(got, s.Judge(rel, false, signs))
		}
		assert.Equal(t, want, got, held)
		assert.Equal(t, Recorded, s.Judge("beside/token.txt", false, signs), held)
	}
}

func TestAnOrdinaryNameCostsNoLookAtItsFolder(t *testing.T) {
	verdict := alone(Root{Dir: "/u"}).Judge("a/facts.json", false, func(string) Signs {
		t.Error("the folder was looked at")
		return Signs{}
	})
	assert.Equal(t, Recorded, verdict)
}

func BenchmarkJudge(b *testing.B) {
	for _, path := range []string{"/u/shop:topics/042/note-00042.md", "/u/shop:topics/042/note-00042.json", "/u/.claude:projects/p/memory/a.md", "/u/shop:topics/042/entry.json"} {
		dir, rel, _ := strings.Cut(path, ":")
		s := alone(Root{Dir: dir})
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				_ = s.Admits(rel) && s.Selects(rel, false)
			}
		})
	}
}

func BenchmarkPins(b *testing.B) {
	for _, dir := range []string{"/home/user/shop", "/home/user/.claude"} {
		root := Root{Dir: dir}
		b.Run(dir, func(b *testing.B) {
			for b.Loop() {
				root.Pins("topics/042/note-00042.md")
			}
		})
	}
}

func TestOneRuleShutsADatabaseWhateverItsExtension(t *testing.T) {
	s := alone(Root{Dir: "/p"})
	beside := func(string) Signs { return Signs{Memory: true} }
	for _, extension := range strings.Fields(".db .db3 .sqlite .sqlite3 .DB .sqlite3.bak") {
		for name, want := range map[string]Verdict{
			"sessions": SoundsTranscript, "transcripts": SoundsTranscript, "history": SoundsTranscript, "memory/sessions": SoundsTranscript,
			"credentials": SoundsSecret, "state": Database, ".novel/store": Database,
			"store": Recorded, ".novel/memory": Recorded, "mem0/history": Recorded, ".mem0/history": Recorded,
		} {
			assert.Equal(t, want, s.Judge(name+extension, false, beside), name+extension)
		}
	}
	assertSplits(t, func(rel string) bool { return records(s, rel) }, "pinned/facts.db", "pinned/facts.sqlite a.db-wal a.db3-shm a.sqlite3-journal")
}
