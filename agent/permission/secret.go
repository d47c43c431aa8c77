package permission

import (
	"path/filepath"
	"slices"
	"strings"

	"stoker/agent/workspace"
)

// Secret reports whether a file holds credentials, going by its name and by the name that its links lead to.
func (p *Policy) Secret(path string) bool {
	return p.SecretName(path) || p.SecretName(workspace.Resolve(path))
}

// SecretName is Secret for a path that is known not to be a link. It does not touch the disk.
func (p *Policy) SecretName(path string) bool {
	name, folder := strings.ToLower(filepath.Base(path)), filepath.Base(filepath.Dir(path))
	extension := filepath.Ext(name)
	if slices.Contains([]string{".example", ".sample", ".template", ".dist", ".pub"}, extension) {
		return false
	}
	switch {
	case strings.HasPrefix(name, ".env"), folder == ".ssh", folder == ".gnupg":
		return true
	case slices.Contains([]string{".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".tfvars", ".tfstate"}, extension):
		return true
	case slices.ContainsFunc([]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}, func(key string) bool { return strings.HasPrefix(name, key) }):
		return true
	}
	return slices.Contains([]string{
		".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials",
		"credentials", "credentials.json", "credentials.toml", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
	}, name) || path == filepath.Join(p.Config.Dir, "config.toml")
}
