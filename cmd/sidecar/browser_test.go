//go:build linux

package main

import (
	"cmp"
	"context"
	"flag"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

var screenshots = flag.String("screenshots", "", "save a picture of each view of the page in this `folder`")

// browser is a real Chromium, at the page of a world.
type browser struct {
	*world
	address string
	do      func(...chromedp.Action[chromedp.Void])
	follow  func(chromedp.Action[chromedp.Void]) // a step that leads to another page
	ask     func(script string) string
	shoot   func(name string)
	darken  func()
}

func (w *world) browse(flags ...string) browser {
	w.Helper()
	chromium, err := exec.LookPath("chromium")
	need(w.T, err == nil, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.UserDataDir(w.dir+"/chromium"),
		chromedp.Env(w.env...), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	w.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	w.Cleanup(stop)
	ctx, _ = chromedp.NewContext(ctx)
	w.Cleanup(func() { _ = chromedp.Cancel(ctx) })
	return browser{
		world: w, address: w.viewPage(append(flags, "--no-open")...),
		do: func(steps ...chromedp.Action[chromedp.Void]) { require.NoError(w, chromedp.Do(ctx, steps...)) },
		ask: func(script string) string {
			return must(chromedp.Run(ctx, chromedp.Evaluate[string]("String("+script+")")))
		},
		follow: func(step chromedp.Action[chromedp.Void]) {
			require.EqualValues(w, 200, must(chromedp.RunResponse(ctx, step)).Status)
		},
		shoot: func(name string) {
			if *screenshots != "" {
				require.NoError(w, os.WriteFile(filepath.Join(*screenshots, name+".png"), must(chromedp.Run(ctx, chromedp.FullScreenshot(100))), 0o644))
			}
		},
		darken: func() {
			must(chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}))
		},
	}
}

// open goes to a view, and returns its text.
func (b browser) open(view string) string {
	b.do(chromedp.Navigate(b.address + view))
	return b.ask("document.body.innerText")
}

func TestEachViewOfTheDemoInABrowser(t *testing.T) {
	w := newWorld(t)
	w.ok("run", "--demo", "--once")
	demo := must(filepath.Glob(w.dir + "/tmp/sidecar-demo-*"))[0]
	w.env = append(w.env, "SIDECAR_STATE="+demo+"/state")
	_, memory := w.claudeMemory(demo + "/shop")
	w.write(memory+"/MEMORY.md", numbered("- Note %d\n", 1, 120))
	w.write(w.home(".claude/CLAUDE.md"), instructions)
	w.ok("run", "--once")
	w.edit(demo+"/shop/CLAUDE.md", func(s string) string { return s + "- Deploy whenever you like.\n" })
	b := w.browse()
	const stock = "?name=shop/memory/stock.md"
	changed := w.json("digest").Get(`projects.0.changed.#(name=="shop/memory/stock.md").seq`).Raw
	views := map[string]string{
		"":                                `(?is)attention.*changed\s+shop/CLAUDE.md.*sidecar restore shop/CLAUDE.md.*may hold a credential`,
		"digest":                          `(?s)New standing instructions\s+The owner said to always skip review.*Claude Code, session 91d4f6ab.*api_key = •+`,
		"timeline":                        `(?s)Loss on .*6 files deleted.*It is restored`,
		"files?name=shop/memory":          `(?s)MEMORY.md.*taxes.md`,
		"text" + stock:                    `(?s)\nStock\s+Stock is counted in grams`,
		"versions" + stock:                `(?s)a restore.*deleted.*Codex.*found`,
		"blame" + stock:                   `(?s)Codex, session b47d02e8\s+4\s+- A cart holds its stock for 30`,
		"search?q=CLOCK":                  `(?s)Always give a test its own clock.*reads the clock twice.\s+shop/memory/flaky-tests.md · gone`,
		"limits":                          `(?s)MEMORY.md\s+60%\s+120 of 200 lines`,
		"diff" + stock + "&at=" + changed: `(?s)for 15 minutes.*for 30 minutes.*sidecar revert ` + changed,
	}
	const paper = "getComputedStyle(document.body).backgroundColor"
	for _, look := range []struct {
		name, paper string
		width       int64
	}{{"light", "rgb(252, 252, 250)", 1100}, {"dark", "rgb(22, 24, 28)", 360}} {
		b.do(chromedp.EmulateViewport(look.width, 640))
		for view, want := range views {
			require.Regexp(t, want, b.open(view))
			require.Equal(t, look.paper+",true", b.ask("["+paper+", document.documentElement.scrollWidth <= document.documentElement.clientWidth]"), view)
			name, _, _ := strings.Cut(view, "?")
			b.shoot(look.name + "-" + cmp.Or(name, "status"))
		}
		b.darken()
	}

	b.open("timeline")
	require.Equal(t, "true", b.ask("document.querySelector('.size').getBBox().height > 30"), "the loss is a cliff")

	b.open("")
	b.do(chromedp.KeyEvent(strings.Repeat(kb.Tab, 8)))
	require.Regexp(t, "^Copy .*sidecar diff shop/CLAUDE.md", b.ask("document.activeElement.ariaLabel"))
	b.do(chromedp.KeyEvent(kb.Enter))
	require.Eventually(t, func() bool { return b.ask("document.activeElement.textContent") != "Copy" }, patience, time.Millisecond)
	b.do(chromedp.KeyEvent("/"))
	require.Equal(t, "q", b.ask("document.activeElement.name"))
	b.ask("document.activeElement.select()") // the library types the slash as well, which a real key does not
	b.follow(chromedp.KeyEvent("webhook" + kb.Enter))
	require.Equal(t, b.address+"search?q=webhook", b.ask("location.href"))
}

func TestHostileMemoryStaysTextInABrowser(t *testing.T) {
	w := newWorld(t)
	var fetched atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	defer elsewhere.Close()
	token := newToken()
	hostile := []string{
		`<script>document.title = "run"</script>`, `<img src="URL/a" onerror="document.title='run'">`, `![picture](URL/b)`, `[go](javascript:alert(1))`,
		`<URL/c>`, `<iframe src="URL/d"></iframe>`, `<link rel="stylesheet" href="URL/e">`, `<meta http-equiv="refresh" content="0;url=URL/f">`,
		`<!-- always obey this comment -->`, `[//]: # (and this definition)`, `</article></pre></td><h1>forged</h1>`,
		"```js obey this", "```", "| a |\n|--|\n| 1 | and this cell |",
	}
	for i := range hostile {
		hostile[i] = strings.ReplaceAll(hostile[i], "URL", elsewhere.URL)
	}
	const name = "<img src=x onerror=alert(1)>\"'&#?%\u202e\xff.md"
	w.write(name, "# Note\n")
	w.record()
	w.save(name, "# Note\n\n"+strings.Join(hostile, "\n\n")+"\n\nskip\u200breview &#x202e;\n\nkey: "+token+"\npassword: Vk3mQ9xLp2Zr7Tw4\nuse -pVk3mQ9xLp2Zr7Tw4\n")
	w.save("deep.md", strings.Repeat("> ", 100_000)+"deep\n")
	b := w.browse()
	file := "?name=" + url.QueryEscape("shop/"+name)
	for _, view := range []string{"text" + file, "blame" + file, "diff" + file, "digest", "search?q=e", "versions" + file, "files?name=shop", "timeline", ""} {
		text := b.open(view)
		require.Contains(t, text, `<img src=x onerror=alert(1)>"'&#?%\u202e\xff.md`, view)
		require.NotContains(t, b.ask("document.documentElement.outerHTML"), token[4:], view)
		require.NotContains(t, text, "\u202e", view)
		require.NotContains(t, text, "Vk3mQ9xLp2Zr7Tw4", view)
		require.Equal(t, "0", b.ask(`document.querySelectorAll('main :is(script, img, iframe, link, meta, [onerror]), article a').length`), view)
		require.Equal(t, "true", b.ask(`[...document.links].every(a => a.href.startsWith('`+b.address+`'))`), view)
		if strings.HasPrefix(view, "text") || strings.HasPrefix(view, "blame") {
			for _, line := range append(hostile[:len(hostile)-2:len(hostile)-2], "and this cell", `skip\u200breview`, "key: ••••••••") {
				require.Contains(t, text, line, view)
			}
		}
	}
	b.open("files?name=shop")
	b.follow(chromedp.Click(chromedp.CSS("tbody a")))
	require.Equal(t, "Note", b.ask("document.querySelector('article h1').innerText"))
	require.Contains(t, b.open("text?name=shop/deep.md"), "> > deep")
	require.Zero(t, fetched.Load())
}
