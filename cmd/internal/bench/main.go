//go:build linux

// Bench times the sidecar binary and its peers in turn, on a corpus of its own
// making, and prints medians and ratios. It uses only what a user has: the
// binary's commands, with every sync left on.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// part is one group of measurements.
type part struct {
	name    string
	needs   []string // programs
	measure func(*bench)
}

var parts = []part{
	{"record", []string{"git", "aide"}, firstRecord},
	{"deep", []string{"aide", "xargs", "sha256sum"}, deepStatus},
	{"status", []string{"git"}, statusAndRestart},
	{"save", []string{"git", "inotifywait"}, saveToReceipt},
	{"judge", []string{"python3"}, judgeALargeFile},
	{"mount", []string{"grep", "bindfs", "fusermount3"}, grepTheMount},
	{"hook", []string{"git", "go"}, hookBeforeATool},
	{"verify", []string{"openssl"}, verifyTheChain},
	{"daemon", nil, daemonFootprint},
	{"size", []string{"git"}, storeSize},
	{"review", []string{"git"}, lookBack},
	{"page", nil, browseThePage},
	{"backup", []string{"restic"}, copyElsewhere},
}

var debianPackages = map[string]string{
	"inotifywait": "inotify-tools", "fusermount3": "fuse3", "go": "golang", "xargs": "findutils", "sha256sum": "coreutils",
}

func main() {
	log.SetFlags(0)
	b := &bench{pasts: map[string]past{}}
	flag.StringVar(&b.sidecar, "sidecar", "bin/sidecar", "the `binary` to time")
	flag.StringVar(&b.dir, "dir", "", "work in this `folder`, and keep the corpus there for another run (default: a temporary one)")
	flag.IntVar(&b.files, "files", 100_000, "the size of the large corpus; the small one has a tenth, and the long log ten receipts a file")
	flag.IntVar(&b.runs, "runs", 5, "of each timing, with 3 at most for a first record")
	flag.StringVar(&b.histories, "histories", "", "also weigh the histories of the git repositories in this `folder`")
	only := flag.String("only", "", "run only these `parts`, as in record,hook")
	flag.Parse()

	chosen := slices.DeleteFunc(parts, func(p part) bool { return *only != "" && !slices.Contains(strings.Split(*only, ","), p.name) })
	if len(chosen) == 0 || b.files < 10*filesPerFolder || b.runs < 1 {
		log.Fatal("bench: -only must name a part, -files be 200 or more, and -runs 1 or more")
	}
	if lacking := lackingPackages(chosen); len(lacking) > 0 {
		log.Fatalf("bench: first install the peers: apt-get install %s", strings.Join(lacking, " "))
	}
	if b.dir == "" {
		b.dir = must(os.MkdirTemp("", "sidecar-bench-"))
		b.later(func() { _ = os.RemoveAll(b.dir) })
	}
	b.dir = must(filepath.Abs(b.dir))
	defer b.cleanUp()
	b.sidecar = b.installed(b.sidecar)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-stop
		b.cleanUp()
		os.Exit(1)
	}()

	fmt.Println("| Work | sidecar | Against | Ratio | Target | |\n|---|---|---|---|---|---|")
	for _, p := range chosen {
		p.measure(b)
	}
}

func lackingPackages(parts []part) (lacking []string) {
	for _, p := range parts {
		for _, program := range p.needs {
			if _, err := exec.LookPath(program); err == nil {
				continue
			}
			if name, differs := debianPackages[program]; differs {
				program = name
			}
			lacking = append(lacking, program)
		}
	}
	slices.Sort(lacking)
	return slices.Compact(lacking)
}

// A failure ends the benchmark by a panic, so that it still cleans up.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
