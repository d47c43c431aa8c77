//go:build unix

package main_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"stoker/agent/apptest/kit"
	"stoker/agent/release"
)

// An install is a stoker in a folder of its own, whose settings name a feed that the test fills.
type install struct {
	*project
	feed     string
	address  string
	requests atomic.Int32
	cut      atomic.Bool // archives break off halfway
}

func newInstall(t *testing.T, folder string) *install {
	t.Parallel()
	in := &install{project: newProject(t), feed: t.TempDir()}
	path := filepath.Join(t.TempDir(), folder, "stoker")
	// Another process makes the copy, as a file that a parallel test's child inherits open cannot be run.
	finish(t, exec.Command("sh", "-c", `mkdir -p "${2%/*}" && cp "$1" "$2"`, "sh", in.Binary, path), 0)
	in.Binary = path
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if in.requests.Add(1); in.cut.Load() && strings.HasSuffix(r.URL.Path, ".tar.gz") {
			data := kit.Read(t, filepath.Join(in.feed, r.URL.Path))
			w.Header().Set("Content-Length", fmt.Sprint(len(data)))
			_, _ = fmt.Fprint(w, data[:len(data)/2])
			return
		}
		http.FileServer(http.Dir(in.feed)).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	in.address = server.URL
	in.useFeed(server.URL)
	return in
}

func (in *install) useFeed(address string) {
	kit.Write(in.t, in.settingsFile("config.toml"), fmt.Sprintf("upgrade.feed = %q\n", address))
}

// publish adds a release as the release command does, and returns the path of this platform's archive.
func (in *install) publish(version, program string) string {
	files := map[string][]byte{}
	own := release.Archive{Version: version, OS: runtime.GOOS, Arch: runtime.GOARCH}
	for a, program := range map[release.Archive]string{own: program, {Version: version, OS: "aix", Arch: "ppc64", NoCgo: true}: "other"} {
		var err error
		if files[a.Name()], err = a.Pack([]byte(program), map[string][]byte{"completions/stoker.bash": nil}); err != nil {
			in.t.Fatal(err)
		}
	}
	if err := release.Publish(in.feed, version, files); err != nil {
		in.t.Fatal(err)
	}
	return filepath.Join(in.feed, release.Folder(version), own.Name())
}

func standIn(version string) string { return "#!/bin/sh\necho stoker " + version + "\n" }

// expectVersion checks that the installed program runs, and that nothing lies beside it.
func (in *install) expectVersion(version string) {
	in.t.Helper()
	stdout, _ := in.expect(0, "", "--version")
	if beside, _ := os.ReadDir(filepath.Dir(in.Binary)); stdout != "stoker "+version+"\n" || len(beside) != 1 {
		in.t.Fatalf("it says %q, not %s, in a folder of %v", stdout, version, beside)
	}
}

func (in *install) expectFailure(parts ...string) {
	in.t.Helper()
	_, stderr := in.expect(1, "", "upgrade")
	contains(in.t, stderr, parts...)
	in.expectVersion("devel")
}

func TestUpgradeInstallsWhatIsAskedFor(t *testing.T) {
	const nightly = "v0.0.0-nightly.20270102030405"
	for line, want := range map[string]string{"/upgrade": "v1.10.0", "/upgrade 1.9.0": "v1.9.0", "/upgrade nightly": nightly, "/upgrade --check": "devel"} {
		t.Run(line, func(t *testing.T) {
			in := newInstall(t, "my programs")
			for _, version := range []string{"v1.10.0", "v1.9.0", "v2.0.0-rc.1", nightly} {
				in.publish(version, standIn(version))
			}
			if in.expect(0, "", "run", "/status"); in.requests.Load() > 0 {
				t.Fatal("the feed was asked unprompted")
			}
			link, real := in.path("stoker"), in.Binary
			if err := os.Symlink(real, link); err != nil {
				t.Fatal(err)
			}
			in.Binary = link
			stdout, _ := in.expect(0, "", "run", line)
			contains(t, stdout, want)
			in.Binary = real
			in.expectVersion(want)
		})
	}
}

func TestAFailedUpgradeLeavesTheOldProgram(t *testing.T) {
	in := newInstall(t, "bin")
	in.expectFailure(`cannot look up the release "latest"`, "404")
	_, stderr := in.expect(64, "", "upgrade", "../x")
	contains(t, stderr, "neither nightly nor a version")

	archive := in.publish("v1.0.0", standIn("v1.0.0"))
	in.cut.Store(true)
	in.expectFailure("broke off", "stays in place")
	in.cut.Store(false)
	kit.Write(t, archive, kit.Read(t, archive)+"\x00")
	in.expectFailure("the SHA-256 of stoker_v1.0.0_", "but the feed lists")
	in.publish("v1.0.0", "\x7fELF and no more")
	in.expectFailure("does not run here")
	in.publish("v1.0.0", "#!/bin/sh\necho libc is too old >&2; exit 1\n")
	in.expectFailure("does not run here", "libc is too old")
	in.publish("v1.0.0", standIn("v0.9.0"))
	in.expectFailure(`calls itself "stoker v0.9.0"`)

	sums := filepath.Join(in.feed, release.Folder(release.Latest), release.Sums)
	kit.Write(t, sums, strings.SplitAfter(kit.Read(t, sums), "\n")[0])
	in.expectFailure("no build of the release", runtime.GOOS)
	kit.Write(t, sums, "<html>Sign in</html>")
	in.expectFailure("lists no release")
}

func TestOnlyTheUserNamesTheFeed(t *testing.T) {
	in := newInstall(t, "bin")
	in.publish("v1.0.0", standIn("v1.0.0"))
	if err := os.Rename(in.settingsFile("config.toml"), in.path(".stoker.toml")); err != nil {
		t.Fatal(err)
	}
	in.expect(0, "", "trust")
	in.expectFailure("built without a release feed", in.settingsFile("config.toml"))
	in.useFeed(strings.Replace(in.address, "http", "ftp", 1))
	in.expectFailure("must start with https://")
	if in.requests.Load() > 0 {
		t.Error("the project's feed was asked")
	}
}

func TestUpgradeLeavesAnotherToolsInstallToIt(t *testing.T) {
	for folder, want := range map[string]string{"go/bin": "go install ./cmd/stoker", "Cellar/stoker/1.0.0/bin": "brew upgrade stoker", "usr/bin": "apt install"} {
		t.Run(want, func(t *testing.T) {
			in := newInstall(t, folder)
			in.publish("v1.0.0", standIn("v1.0.0"))
			finish(t, exec.Command("ln", "-s", kit.Need(t, "true"), in.path("dpkg-query")), 0)
			in.Env = append(in.Env, "PATH="+in.Dir+":"+os.Getenv("PATH"), "GOBIN="+filepath.Join(in.Binary, "..", "..", "..", "go", "bin"))
			stdout, _ := in.expect(0, "", "upgrade")
			contains(t, stdout, want)
			in.expectVersion("devel")
		})
	}
}
