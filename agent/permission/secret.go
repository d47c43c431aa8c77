package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"stoker/agent/workspace"
)

// Secret reports whether a file holds credentials, going by its name and by the name that its links lead to.
func (p *Policy) Secret(path string) bool {
	return p.SecretName(path) || p.SecretName(workspace.Resolve(path))
}

// SecretName is Secret for a path that is known not to be a link. It does not touch the disk.
func (p *Policy) SecretName(path string) bool {
	rules := p.Config.Get().Permissions
	secret := usualSecret(path) || slices.ContainsFunc(p.secretPlaces(), func(place string) bool {
		return strings.HasPrefix(path, place) && (len(path) == len(place) || path[len(place)] == filepath.Separator)
	})
	return secret && !p.listed(rules.NotSecret, path) || p.listed(rules.Secret, path)
}

func usualSecret(path string) bool {
	parent, name := filepath.Split(path)
	name, folder := strings.ToLower(name), filepath.Base(parent)
	extension := filepath.Ext(name)
	if slices.Contains([]string{".example", ".sample", ".template", ".dist", ".pub"}, extension) {
		return false
	}
	switch {
	case strings.HasPrefix(name, ".env"), folder == ".ssh", folder == ".gnupg":
		return true
	case slices.Contains([]string{".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".tfvars", ".tfstate"}, extension):
		return true
	case slices.ContainsFunc([]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}, func(key string) bool { return strings.HasPrefix(name, key) }):
		return true
	}
	return slices.Contains([]string{
		".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".vault-token", ".dev.vars", ".bash_history", ".zsh_history",
		"credentials", "credentials.json", "credentials.toml", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "terraform.tfstate.backup",
	}, name)
}

// secretPlaces returns the files and folders in which programs, stoker among them, keep the user's credentials.
func (p *Policy) secretPlaces() []string {
	p.placed.Do(func() {
		p.places = []string{filepath.Join(p.Config.Dir, "config.toml"), filepath.Join(p.Config.Dir, "undo.key")}
		if home := p.Config.Getenv("HOME"); filepath.IsAbs(home) {
			for name := range strings.FieldsSeq(".ssh .gnupg .aws .azure .kube .password-store .docker/config.json .cargo/credentials.toml " +
				".config/gh .config/gcloud .config/git/credentials .local/share/keyrings Library/Keychains") {
				p.places = append(p.places, filepath.Join(home, name))
			}
		}
		for _, place := range p.places {
			if real := workspace.Resolve(place); real != place {
				p.places = append(p.places, real)
			}
		}
	})
	return p.places
}

// listed matches patterns as git does: one without a slash at any depth, one with a slash from a root, and a folder with all that it holds.
func (p *Policy) listed(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches := func(pattern, name string) bool {
			pattern, name = strings.ToLower(pattern), strings.ToLower(filepath.ToSlash(name))
			return name == pattern || doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
		}
		pattern = strings.TrimSuffix(pattern, "/")
		if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
			name, inside := workspace.Within(p.Config.Getenv("HOME"), path)
			return inside && matches(rest, name)
		}
		name, inside := p.Workspace.Relative(path)
		if !strings.Contains(pattern, "/") {
			return matches("**/"+pattern, name)
		}
		return inside && matches(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), name)
	})
}
