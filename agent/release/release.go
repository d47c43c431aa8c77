// Package release knows how releases are named and laid out in a feed, and installs one over the running program.
//
// A feed is a tree of plain files, with the paths that GitHub gives a repository's releases:
//
//	latest/download/SHA256SUMS    the newest stable release's
//	download/VERSION/SHA256SUMS   with that release's files beside it
//	download/nightly/SHA256SUMS   with the last nightly's files beside it
package release

import (
	"cmp"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/semver"
)

// The release command sets these as it links.
var stampedVersion, stampedFeed string

// Version returns the running program's version.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(stampedVersion, info.Main.Version)
	}
	return cmp.Or(stampedVersion, "devel")
}

// BuiltInFeed returns the feed that this program was released with, if any.
func BuiltInFeed() string { return stampedFeed }

// Stamp returns the linker flags that give a program its version and its feed.
func Stamp(version, feed string) string {
	return "-X stoker/agent/release.stampedVersion=" + version + " -X stoker/agent/release.stampedFeed=" + feed
}

// The names in a feed.
const (
	Sums    = "SHA256SUMS" // as sha256sum writes it
	Latest  = "latest"
	Nightly = "nightly"
)

// Canonical returns a full version such as 1.2.3 or v1.2.3-rc.1 with its v, and "" for anything else.
func Canonical(version string) string {
	if version = "v" + strings.TrimPrefix(version, "v"); semver.Canonical(version) == version {
		return version
	}
	return ""
}

// Folder returns where a feed holds the Sums of Latest, of Nightly or of a version.
func Folder(name string) string {
	switch {
	case name == Latest:
		return "latest/download"
	case strings.HasPrefix(semver.Prerelease(name), "-"+Nightly):
		return "download/" + Nightly
	}
	return "download/" + name
}

// An Archive is one platform's build of a release.
type Archive struct {
	Version, OS, Arch string
	NoCgo             bool   // it lacks the tree-sitter grammars
	SHA256            string // as the feed lists it
}

const (
	archiveSuffix = ".tar.gz"
	noCgoLabel    = "_nocgo"
)

// Name returns the archive's file name.
func (a Archive) Name() string {
	name := strings.Join([]string{"stoker", a.Version, a.OS, a.Arch}, "_")
	if a.NoCgo {
		name += noCgoLabel
	}
	return name + archiveSuffix
}

// Program returns the program's name at the top of the archive.
func (a Archive) Program() string {
	if a.OS == "windows" {
		return "stoker.exe"
	}
	return "stoker"
}

func parseName(name string) (Archive, bool) {
	stem, noCgo := strings.CutSuffix(strings.TrimSuffix(name, archiveSuffix), noCgoLabel)
	parts := strings.Split(stem, "_")
	if len(parts) != 4 {
		return Archive{}, false
	}
	a := Archive{Version: Canonical(parts[1]), OS: parts[2], Arch: parts[3], NoCgo: noCgo}
	return a, a.Version != "" && a.Name() == name
}
