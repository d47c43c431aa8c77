// Package upgrade has the command that replaces stoker with a newer release.
package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/mod/semver"

	"stoker/agent/app"
	"stoker/agent/release"
	"stoker/agent/ui"
	"stoker/agent/workspace"
	"stoker/commands"
)

// Group returns the commands.
func Group() commands.Group {
	return commands.Group{Name: "Extending", Commands: []commands.Command{{
		Name: "upgrade", Summary: "Install the latest release, the nightly or a given version", CLI: true, Run: upgrade,
		// A file in a newer format stops all else, and its message sends the user here.
		Needs: commands.Anytime,
		Help: "The download is checked against the feed's SHA-256 and run once before it replaces stoker; after any failure the old one stays. " +
			"An older version is a downgrade. Where `go install` or a package manager installed stoker, this prints that tool's command. " +
			"The feed is the one that was built in, or `upgrade.feed` in your own settings. stoker never checks it unasked.",
		Params: []commands.Param{{Name: "version", Optional: true, Complete: func(_ context.Context, _ *app.App, word string) []commands.Completion {
			return commands.Starting(word, commands.Completions(release.Nightly))
		}}},
		Flags: []commands.Flag{{Name: "check", Help: "only say what would be installed"}},
	}}}
}

func upgrade(ctx context.Context, c *commands.Call) error {
	ctx, done := c.Track(ctx)
	defer done()
	wanted := cmp.Or(c.Arg("version"), release.Latest)
	if wanted != release.Latest && wanted != release.Nightly {
		if wanted = release.Canonical(wanted); wanted == "" {
			return app.Misuse("%q is neither nightly nor a version such as 1.2.3", c.Arg("version"))
		}
	}
	path, err := os.Executable()
	if err != nil {
		return err
	}
	path = workspace.Resolve(path)
	if owner, owned := release.OwnerOf(ctx, c.Workspace.Procs, path); owned {
		c.Print("This stoker was installed by %s, so upgrade it with:\n  %s", owner.Name, owner.Command)
		return nil
	}
	feed, err := openFeed(c)
	if err != nil {
		return err
	}
	archive, err := feed.Find(ctx, wanted)
	switch {
	case err != nil:
		return err
	case archive.Version == c.Version:
		c.Print("stoker %s is installed already.", c.Version)
	case wanted == release.Latest && semver.Compare(archive.Version, c.Version) < 0:
		c.Print("stoker %s is newer than the latest release. To go back: /upgrade %s", c.Version, archive.Version)
	case c.Has("check"):
		c.Print("This is stoker %s. /upgrade %s installs %s.", c.Version, wanted, archive.Name())
	default:
		if err := install(ctx, c, feed, archive, path); err != nil {
			return fmt.Errorf("%w\nstoker %s stays in place", err, c.Version)
		}
	}
	return nil
}

func openFeed(c *commands.Call) (release.Feed, error) {
	mistake := c.Ready()
	address := cmp.Or(c.Config.Get().Upgrade.Feed, release.BuiltInFeed())
	if address == "" {
		return release.Feed{}, cmp.Or(mistake, fmt.Errorf("this stoker was built without a release feed. Name one in %s:\n  [upgrade]\n  feed = \"https://...\"",
			filepath.Join(c.Config.Dir, "config.toml")))
	}
	if mistake != nil {
		ui.Notify(c.Front, ui.Warning, "Your settings cannot be read, so an upgrade.feed in them may be passed over.")
	}
	return release.OpenFeed(address)
}

func install(ctx context.Context, c *commands.Call, feed release.Feed, archive release.Archive, path string) error {
	packed, err := feed.Download(ctx, archive, func(done, total int64) {
		c.Front.Emit(ui.Progress{Label: "Downloading " + archive.Name(), Done: done, Total: total})
	})
	if err != nil {
		return err
	}
	if err := release.Install(ctx, c.Workspace.Procs, archive, packed, path); err != nil {
		return err
	}
	c.Print("Installed stoker %s over %s at %s; its checksum is right.", archive.Version, c.Version, path)
	if archive.NoCgo {
		c.Print("This build has no cgo, so of the exact refactorings it has only Go's.")
	}
	c.Print("It is used from the next start. If you use Neovim, run stoker setup nvim again.")
	return nil
}
