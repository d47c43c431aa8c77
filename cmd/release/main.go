// Release builds stoker for each platform, with its shell completions and the VS Code extension, into a feed that /upgrade reads.
//
//	go run ./cmd/release -version 1.2.3 -feed https://example.com/stoker/releases
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"stoker/agent/release"
)

func main() {
	version := flag.String("version", "", "such as 1.2.3, or nightly; by default the git tag of this commit")
	feed := flag.String("feed", "", "the address at which the output will be served; without it, users have to set upgrade.feed")
	out := flag.String("out", "dist", "the feed's folder, which keeps its earlier releases")
	targets := flag.String("targets", "linux/amd64,linux/arm64,darwin/arm64,darwin/amd64,windows/amd64", "the platforms")
	vsix := flag.Bool("vsix", true, "package the VS Code extension, which needs npm")
	flag.Parse()
	err := fmt.Errorf("%q is no flag; see -help", flag.Arg(0))
	if flag.NArg() == 0 {
		err = run(*version, *feed, *out, strings.Split(*targets, ","), *vsix)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(version, feed, out string, targets []string, vsix bool) error {
	if _, err := os.Stat("cmd/stoker"); err != nil {
		return errors.New("run this at the top of the checkout")
	}
	version, err := settle(version)
	if err != nil {
		return err
	}
	if _, err := release.OpenFeed(feed); feed != "" && err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "stoker-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := builder{version: version, feed: feed, scratch: scratch}
	files, err := b.archives(targets)
	if err == nil && vsix {
		files["stoker_"+version+".vsix"], err = b.extension()
	}
	if err == nil {
		err = release.Publish(out, version, files)
	}
	if err == nil {
		fmt.Println("Released", version, "in", filepath.Join(out, release.Folder(version)))
	}
	return err
}

// settle returns the version that the flag stands for.
func settle(given string) (string, error) {
	switch given {
	case "":
		tag, err := exec.Command("git", "describe", "--tags", "--exact-match").Output()
		if given = strings.TrimSpace(string(tag)); err != nil {
			return "", errors.New("this commit has no tag: name the release with -version 1.2.3, or -version nightly")
		}
	case release.Nightly:
		given = "0.0.0-nightly." + time.Now().UTC().Format("20060102150405")
	}
	if version := release.Canonical(given); version != "" {
		return version, nil
	}
	return "", fmt.Errorf("%q is not a version such as 1.2.3 or 1.2.3-rc.1", given)
}
