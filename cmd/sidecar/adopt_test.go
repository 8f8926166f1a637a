//go:build linux

package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"

	"sidecar/memory/host"
)

// decryptPoint opens one as docs/backup.md says that anyone can, with age and zstd.
func decryptPoint(w *world, path string) string {
	identities := must(age.ParseIdentities(strings.NewReader(w.read(w.identity()))))
	stream := must(zstd.NewReader(must(age.Decrypt(strings.NewReader(w.read(path)), identities...))))
	defer stream.Close()
	return string(must(io.ReadAll(stream)))
}

// startS3 runs SeaweedFS on loopback, and returns the variables that reach it.
func (w *world) startS3() []string {
	weed, err := exec.LookPath("weed")
	need(w.T, err == nil, "SeaweedFS's weed, as from conda-forge")
	sockets := must(os.MkdirTemp("", "weed"))
	w.Cleanup(func() { _ = os.RemoveAll(sockets) })
	w.write(w.dir+"/s3/users.json", `{"identities":[{"name":"owner","credentials":[{"accessKey":"AKIDEXAMPLE","secretKey":"example"}],"actions":["Admin"]}]}`)
	args := []string{
		"server", "-s3", "-dir=" + w.dir + "/s3", "-s3.config=" + w.dir + "/s3/users.json", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.port.iceberg=0",
		"-master.telemetry=false", "-master.electionTimeout=200ms", "-master.volumeSizeLimitMB=64", "-volume.max=30", "-volume.minFreeSpace=0",
		"-volume.preStopSeconds=0", "-filer.localSocket=" + sockets + "/filer", "-s3.localSocket=" + sockets + "/s3",
	}
	var held []net.Listener
	for _, flag := range []string{"s3.port", "s3.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"} {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		held = append(held, listener)
		args = append(args, fmt.Sprintf("-%s=%d", flag, listener.Addr().(*net.TCPAddr).Port))
	}
	for _, listener := range held {
		require.NoError(w, listener.Close())
	}
	command := exec.Command(weed, args...)
	command.Dir, command.Env = w.dir, w.env
	server := w.spawn(command)
	w.Cleanup(func() { kill(server) })
	address := held[0].Addr().String()
	require.Eventually(w, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, 2*time.Minute, 50*time.Millisecond)
	return []string{"AWS_ENDPOINT_URL=http://" + address, "AWS_ACCESS_KEY_ID=AKIDEXAMPLE", "AWS_SECRET_ACCESS_KEY=example", "AWS_REGION=us-east-1"}
}

func TestAWholeHomeComesBackUnderAnotherName(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"folder", "S3"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			destination := w.nas()
			if kind == "S3" {
				destination = "s3://copies/of/alice"
				w.env = append(w.env, w.startS3()...)
			}
			moveHouse(w, destination)
		})
	}
}

func moveHouse(w *world, destination string) {
	memoryIn := func(home, project string) string {
		return home + "/.claude/projects/" + host.Slug(home+"/src/"+project) + "/memory"
	}
	old, home := w.dir+"/home/alice", w.dir+"/Users/a.smith"
	w.env = append(w.env, "HOME="+old, "USER=alice")
	w.state = old + "/.local/state/sidecar"
	files := map[string]string{
		"/.claude/CLAUDE.md": instructions, "/.config/sidecar/sidecar.toml": fmt.Sprintf("[[root]]\npath = %q\n", old+"/notes"), "/notes/deep/café.md": "tea\n",
		"/src/shop/CLAUDE.md": "Run the tests.\n", "/src/shop/CLAUDE.local.md": "My own rule.\n", "/src/blog/AGENTS.md": "Write plainly.\n",
	}
	for name, content := range files {
		w.write(old+name, content)
	}
	w.write(memoryIn(old, "blog")+"/MEMORY.md", "Posts go out on Monday.\n")
	w.link(old+"/notes/link.md", old+"/notes/deep/café.md")
	w.ok("run", "--once", "--project", old+"/src/shop", "--project", old+"/src/blog")
	w.ok("run", "--once", old+"/notes")
	w.ok("backup", "init", destination, "--identity", w.identity())
	index := prose(1, 4<<10)
	for round := range 4 {
		index += fmt.Sprintln("- learnt on day", round)
		w.write(memoryIn(old, "shop")+"/MEMORY.md", index)
		w.ok([]string{"backup", "sync"}[round%2])
	}
	files["/.claude/CLAUDE.md"] += "Ask before you pay.\n"
	w.write(old+"/.claude/CLAUDE.md", files["/.claude/CLAUDE.md"])
	w.ok("approve", "--all", "--yes")
	w.ok("backup")
	w.ok("backup", "check")
	before, pins := w.receipts(), w.status(0).Pins

	w.remove(old)
	w.env = append(w.env, "HOME="+home, "USER=a.smith")
	w.state = home + "/.local/state/sidecar"
	w.write(memoryIn(home, "shop")+"/MEMORY.md", "- learnt on the new machine\n")
	w.write(home+"/src/shop/CLAUDE.md", files["/src/shop/CLAUDE.md"])
	if !strings.HasPrefix(destination, "s3:") {
		w.unprivileged()
	}
	require.Contains(w, w.ok("adopt", destination, "--identity", w.identity()), "blog, until you clone or copy it to "+home+"/src/blog")
	require.Contains(w, w.exits(1, "status").stdout, "the other machine's files are not all here yet")
	for _, r := range before {
		if ref := r.Payload.Ref; r.storesAVersion() {
			name := strings.Replace(ref.ID, host.Slug(old), host.Slug(home), 1)
			require.Equal(w, ref.Hash, digest(w.ok("show", name, "--at", fmt.Sprint(r.Seq))), name)
		}
	}

	w.ok("restore", "--yes")
	for name, content := range files {
		if !strings.Contains(name, "/blog/") {
			require.Equal(w, content, w.read(home+name), name)
		}
	}
	require.Equal(w, index+"- learnt on the new machine\n", w.read(memoryIn(home, "shop")+"/MEMORY.md"))
	require.Equal(w, "Posts go out on Monday.\n", w.read(memoryIn(home, "blog")+"/MEMORY.md"))
	require.Equal(w, home+"/notes/deep/café.md", must(os.Readlink(home+"/notes/link.md")))
	require.NoDirExists(w, old)
	require.NoDirExists(w, home+"/src/blog")
	require.Contains(w, w.status(0).Notices, "not cloned here yet, and watched once they are: "+home+"/src/blog")

	require.NotContains(w, w.ok("status"), "stranded")

	w.write(home+"/src/blog/AGENTS.md", files["/src/blog/AGENTS.md"])
	require.Contains(w, w.status(3).Problems[0], "is here now")
	w.ok("run", "--once")
	require.NotContains(w, w.ok("log", "--since", fmt.Sprint(len(before))), "without approval")
	require.Equal(w, pins.Count, w.status(0).Pins.Count)
	w.ok("verify")
	w.ok("replay")
	w.write(home+"/src/blog/AGENTS.md", tampered)
	require.Equal(w, []string{"blog/AGENTS.md"}, w.status(1).Pins.Changed)
}

func TestRestoreAfterAdoptDropsNothingThatIsHere(t *testing.T) {
	w := newWorld(t)
	w.write("stale.md", "draft\nold line\n")
	w.write("CLAUDE.md", instructions)
	w.record()
	for name, content := range map[string]string{"stale.md": "draft\nnew line\n", "tool.py": "print(1)\n", "facts.json": `{"a": 1, "k": 1}`, "CLAUDE.md": tampered} {
		w.write(name, content)
	}
	w.initBackup()

	other := w.elsewhere()
	for name, content := range map[string]string{
		"stale.md": "draft\nold line\n", "tool.py": "print(2)\n", "facts.json": `{"b": 2, "k": 2}`, "CLAUDE.md": "Be brief.\n", "own.md": "mine\n",
	} {
		other.write(name, content)
	}
	other.record()
	require.Contains(t, other.exits(2, other.adoptFrom(w)...).stderr, "has a record already")
	setAside := decode[struct {
		SetAside string `json:"set_aside"`
	}](t, other.ok(other.adoptFrom(w, "--yes", "--json")...)).SetAside
	require.Equal(t, "mine\n", other.ok("show", "shop/own.md", "--state", setAside))

	plan := other.exits(1, "restore", "--yes").stdout
	require.Contains(t, plan, "restore shop/tool.py --at")
	require.Contains(t, plan, "look at it with diff, and approve it")
	other.exits(1, "restore", "--yes")
	require.JSONEq(t, `{"a": 1, "b": 2, "k": 2}`, other.read("facts.json"))
	other.remove("facts.json")
	want := map[string]string{"stale.md": "draft\nnew line\n", "tool.py": "print(2)\n", "CLAUDE.md": instructions + "Be brief.\n", "own.md": "mine\n"}
	require.Equal(t, want, other.files(other.root))
	s := other.status(1)
	require.Equal(t, []string{"shop/CLAUDE.md"}, s.Pins.Changed, "a line that the owner never approved")
	require.Equal(t, []string{"shop/CLAUDE.md", "shop/facts.json", "shop/tool.py"}, s.Incidents[0].Names)

	other.ok("ack", "--all")
	other.ok("restore", "--yes")
	require.Equal(t, want["CLAUDE.md"], other.read("CLAUDE.md"))
	other.ok("restore", "shop/CLAUDE.md", "--yes")
	require.Equal(t, instructions, other.read("CLAUDE.md"))
}

func TestWhatWasLostJustBeforeTheMachineComesBackToo(t *testing.T) {
	w := newWorld(t)
	texts := w.copyOften()
	w.write("log.md", texts[0])
	daemon := w.start("--no-mount")
	w.remove("note.md")
	w.remove("CLAUDE.md")
	w.write("log.md", "new\n")
	w.ok("backup")
	kill(daemon)
	<-daemon.exited
	w.remove("log.md")
	w.remove(w.state)
	w.exits(4, "status")

	w.ok("adopt", w.nas(), "--identity", w.identity())
	w.ok("restore", "--yes")
	require.Equal(t, map[string]string{"CLAUDE.md": instructions, "note.md": texts[2], "log.md": texts[0] + "new\n"}, w.files(w.root))
	w.status(0)
}

func TestAProjectThatWentJustBeforeItsHomeIsAwaited(t *testing.T) {
	w := newWorld(t)
	w.write("CLAUDE.md", instructions)
	w.write("CLAUDE.local.md", "My own rule.\n")
	w.sh("git init -q && sidecar run --once")
	w.initBackup()
	want := w.read("CLAUDE.local.md")
	w.remove(w.root)
	w.ok("backup")
	require.Zero(t, w.status(0).Pins.Count, "nobody named it, so it may go")

	other := w.elsewhere()
	other.write("CLAUDE.md", instructions)
	require.Contains(t, other.exits(2, other.adoptFrom(w, "--map", "/nowhere=/here")...).stderr, "--map moves nothing")
	other.ok(other.adoptFrom(w)...)
	other.ok("restore", "--yes")
	require.Equal(t, want, other.read("CLAUDE.local.md"))
	require.Equal(t, 2, other.status(0).Pins.Count)
}

func TestRestoreToWritesPlainFilesAnywhere(t *testing.T) {
	withAndWithoutDaemon(t, func(w *world, begin func(...string)) {
		was := map[string]string{"CLAUDE.md": instructions, "memory/a.md": lines("fact", 30), "memory/b.md": "b\n", "run.sh": "true\n"}
		for name, content := range was {
			w.write(name, content)
		}
		w.chmod("run.sh", 0o700)
		begin()
		first := w.lastSeq()
		w.write("CLAUDE.md", tampered)
		w.write("memory/a.md", "new\n")
		w.remove("memory/b.md")
		w.ok("sync")
		now := w.files(w.root)

		w.ok("restore", "shop", "--at", first, "--to", "then")
		require.Equal(w, was, w.files(w.dir+"/then/shop"))
		require.Equal(w, os.FileMode(0o700), must(os.Stat(w.dir+"/then/shop/run.sh")).Mode())
		w.ok("restore", "--to", "mended")
		mended := w.files(w.dir + "/mended/shop")
		require.Equal(w, instructions, mended["CLAUDE.md"])
		require.Equal(w, was["memory/a.md"]+"new\n", mended["memory/a.md"])
		w.ok("restore", "shop/memory/b.md", "shop/run.sh", "--to", "two")
		require.Equal(w, map[string]string{"shop/memory/b.md": "b\n", "shop/run.sh": "true\n"}, w.files(w.dir+"/two"))

		require.Contains(w, w.exits(1, "restore", "shop", "--to", "then").stderr, "1 file left out; shop/memory/a.md: something else is there already")
		require.Equal(w, was, w.files(w.dir+"/then/shop"))
		w.ok("restore", "shop", "--to", "dry", "--dry-run")
		require.NoDirExists(w, w.dir+"/dry")
		require.Equal(w, now, w.files(w.root))
	})
}
