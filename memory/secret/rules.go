package secret

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	"github.com/zricethezav/gitleaks/v8/config"
)

// rule is in the form of gitleaks's configuration.
type rule struct {
	ID          string
	Regex       string
	SecretGroup int
	Entropy     float64
	Keywords    []string // in lower case; a text that matches has one
	Path        string   // if given, the rule is for some kind of code
	Allowlists  []allowlist

	isForProse bool // it expects the punctuation of sentences
}

// allowlist is what a rule matches, and is no credential.
type allowlist struct {
	Regexes     []string
	RegexTarget string // "match", "line", or else the secret
	Stopwords   []string
	Paths       []string
}

// ownRules are for what agents are often given, and gitleaks knows only in an exact form or beside its name.
var ownRules = []rule{
	{ID: "model-api-key", Regex: `\b(sk-[\w-]*\d[\w-]{20,}|sk-[\w-]{20,}\d[\w-]*)`, Entropy: 3.5, Keywords: []string{"sk-"}},
	{ID: "telegram-bot-token", Regex: `(\d{8,12}:AA[\w-]{33})`, Entropy: 3.5, Keywords: []string{":aa"}},
	{ID: "bearer-token", Regex: `(?i:bearer) +([\w.~+/-]*\d[\w.~+/-]{16,}=*)`, Entropy: 3.5, Keywords: []string{"bearer"}},
	{ID: "password-in-url", Regex: `://[^\s:/@]*:([^\s:/@$%{]{8,})@`, Entropy: 3, Keywords: []string{"://"}},
	{
		ID: "password", Regex: `(?i:password|passphrase|密码|密钥)\**(?: is |[:：是])[\s*"'\x60]*([!#-&(-_a-~]{7,}[\w!#%@])`, Entropy: 3, isForProse: true,
		Keywords:   []string{"password", "passphrase", "密码", "密钥"},
		Allowlists: []allowlist{{Regexes: []string{`^\D*$`, `^[$<{\[(/~]`, `^-.*\}`, `://`, `\w\(`, joinedWords}}},
	},
}

// joinedWords matches a name such as nightly-report-002, which prose often has after the word "key".
const joinedWords = `^(?:[A-Z]?[a-z]+|[A-Z]+|\d{1,4})(?:[-_.](?:[A-Z]?[a-z]+|[A-Z]+|v?\d{1,4})){2,}$`

var rules = sync.OnceValue(func() []rule {
	var file struct {
		Allowlist allowlist
		Rules     []rule
	}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &file); err != nil {
		panic(err) // the text is built in
	}
	all := slices.DeleteFunc(append(file.Rules, ownRules...), func(r rule) bool { return r.Path != "" })
	for i := range all {
		all[i].Allowlists = slices.DeleteFunc(all[i].Allowlists, func(a allowlist) bool { return a.Paths != nil })
		all[i].Allowlists = append(all[i].Allowlists, allowlist{Regexes: file.Allowlist.Regexes, Stopwords: []string{"redacted"}})
		if all[i].ID == "generic-api-key" {
			all[i].Allowlists = append(all[i].Allowlists, allowlist{Regexes: []string{joinedWords}})
		}
	}
	return all
})

// expressions holds those that have been needed. Compiling all of them would take many times as long as a command.
var expressions sync.Map

func compiled(expression string) *regexp.Regexp {
	known, found := expressions.Load(expression)
	if !found {
		known, _ = expressions.LoadOrStore(expression, regexp.MustCompile(expression))
	}
	return known.(*regexp.Regexp)
}

func (r rule) find(text string) (found []Found) {
	for _, groups := range compiled(r.Regex).FindAllStringSubmatch(text, -1) {
		secret := cmp.Or(cmp.Or(groups[max(r.SecretGroup, 1):]...), groups[0])
		isAllowed := func(a allowlist) bool { return a.allows(secret, groups[0], text) }
		if entropy(secret) > r.Entropy && !slices.ContainsFunc(r.Allowlists, isAllowed) {
			found = append(found, Found{secret, r.ID})
		}
	}
	return found
}

func (a allowlist) allows(secret, match, line string) bool {
	target := cmp.Or(map[string]string{"match": match, "line": line}[a.RegexTarget], secret)
	lower := strings.ToLower(secret)
	return slices.ContainsFunc(a.Regexes, func(expression string) bool { return compiled(expression).MatchString(target) }) ||
		slices.ContainsFunc(a.Stopwords, func(word string) bool { return strings.Contains(lower, word) })
}

// entropy is Shannon's, in bits for each byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for _, b := range []byte(text) {
		counts[b]++
	}
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
