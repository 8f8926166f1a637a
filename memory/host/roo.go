package host

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

var roo = Agent{
	Name: "roo", Title: "Roo Code",
	Homes: []Layout{{
		Kind: "roo", Folder: ".roo", Usual: []string{".roo"},
		Keeps:    []string{rooRules, "commands/**/*.md", "skills/**", "skills-*/**/*.md"},
		Readable: likelyMemory,
		Rules:    []string{rooRules},
		OnUse:    []string{"commands"},
	}},
	Project:      []string{"**/.roo{rules,modes}", "**/.roo/" + rooRules, "**/.roo/{commands,skills-*}/**/*.md", "**/.roo/skills/**"},
	Marks:        []string{".roo", ".roomodes"},
	Instructions: []string{".roorules"},
	AtTop:        []string{".roorules-*", ".clinerules-*", "AGENTS.local.md"},
	Secrets:      "mcp_settings.json*",
	unloaded:     rooUnloaded,
}

const (
	rooRules           = "rules{,-*}/**/*.{md,mdc,txt,xml}"
	longestDescription = 1024
)

var rooName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`) })

func rooUnloaded(j *judge, agent *Agent) {
	for _, file := range j.filesFor(agent) {
		if mode, isSingle := strings.CutPrefix(path.Base(file.Path), ".roorules"); isSingle {
			rooSingleFile(j, file, agent, "rules"+mode)
		} else if file.isIn(agent, "skills{,-*}/*/SKILL.md") {
			folder := path.Base(path.Dir(file.Path))
			j.drop(file, agent.Name, lacksName, lacksDescription, badYAML, nameUnlike(rooName()), rooMisdescribed(folder))
		}
	}
}

// rooSingleFile notes a file of rules that a folder of rules displaces. The user's folder does so in every project.
func rooSingleFile(j *judge, file File, agent *Agent, folder string) {
	i := slices.IndexFunc(j.files, func(rule File) bool {
		dir, rel := rule.Homes.in(agent.Name, rule.Path)
		return strings.HasPrefix(rel, folder+"/") && (dir == path.Dir(file.Path)+"/.roo" || dir == rule.rootDir())
	})
	if i >= 0 && file.Size > 0 {
		j.whole(file, agent.Name, Overridden, j.files[i].Name)
	}
}

// rooMisdescribed returns the flaw for the skill in a folder.
func rooMisdescribed(folder string) flaw {
	return func(content []byte) *fault {
		switch {
		case frontMatterValue(content, "name") != folder:
			return &fault{reason: Malformed, by: "its name is not that of its folder"}
		case utf8.RuneCountInString(frontMatterValue(content, "description")) > longestDescription:
			return &fault{reason: Malformed, by: "its description has over 1,024 characters"}
		}
		return nil
	}
}
