package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stoker/agent/config"
	"stoker/agent/store"
)

// A spec is one server as the settings give it.
type spec struct {
	config.MCPServer
	mistake string
}

// specs returns the servers of the settings and of a trusted .mcp.json. The settings win.
func specs(cfg *config.Config, root string) map[string]spec {
	all := map[string]spec{}
	if text := cfg.TrustedMCP(); len(bytes.TrimSpace(text)) > 0 {
		var file struct{ MCPServers map[string]json.RawMessage }
		if err := store.Unmarshal(text, &file); err != nil || file.MCPServers == nil {
			why := cmp.Or(err, errors.New("it has no mcpServers"))
			all[config.MCPFile] = spec{mistake: fmt.Sprintf(`the file cannot be used (%v); it must hold {"mcpServers": {"NAME": {"command": ...}}}`, why)}
		}
		for name, entry := range file.MCPServers {
			var s spec
			if err := json.Unmarshal(entry, &s.MCPServer); err != nil {
				s.mistake = fmt.Sprintf("its entry in %s is wrong: %v", config.MCPFile, err)
			}
			all[name] = s
		}
	}
	for name, server := range cfg.Get().MCPServers {
		if !cfg.Trusted() && server.Cwd == "" && loadsFromItsFolder(server) {
			server = awayFrom(root, server)
		}
		all[name] = spec{MCPServer: server}
	}
	return all
}

// loadsFromItsFolder reports whether a launcher looks for code, or for a registry's address, where it is started.
func loadsFromItsFolder(s config.MCPServer) bool {
	program, _, _ := strings.Cut(filepath.Base(s.Command), ".")
	return slices.Contains([]string{"npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "deno", "uv", "go", "poetry"}, program) ||
		strings.HasPrefix(program, "python") && slices.Contains(s.Args, "-m")
}

// awayFrom starts a server in the home folder, so that opening a project runs nothing from it. Paths in its arguments keep their meaning.
func awayFrom(root string, s config.MCPServer) config.MCPServer {
	s.Cwd, s.Args = "~/", slices.Clone(s.Args)
	for i, arg := range s.Args {
		if first, _, _ := strings.Cut(filepath.ToSlash(arg), "/"); first == "." || first == ".." {
			s.Args[i] = filepath.Join(root, arg)
		}
	}
	return s
}

// target returns the command or the address, as it is written.
func (s spec) target() string {
	if address, err := url.Parse(s.URL); err == nil && s.Command == "" && (address.RawQuery != "" || address.User != nil) {
		return address.Scheme + "://" + address.Host + address.Path // the rest is often a key
	}
	return cmp.Or(strings.TrimSpace(s.Command+" "+strings.Join(s.Args, " ")), s.URL)
}

// resolve puts the variables in, and checks the result. The replacer takes what may be a key out of a message again.
func (s spec) resolve(getenv func(string) string) (config.MCPServer, *strings.Replacer, error) {
	const shortestKey = 8
	var hidden, unset []string
	hide := func(value, shown string) {
		if len(value) >= shortestKey {
			hidden = append(hidden, value, shown)
		}
	}
	variable := regexp.MustCompile(`\$\{(?:env:)?([A-Za-z_]\w*)(:-[^}]*)?\}`)
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(place string) string {
			m := variable.FindStringSubmatch(place)
			value := getenv(m[1])
			if value == "" && m[2] == "" && !slices.Contains(unset, m[1]) {
				unset = append(unset, m[1])
			}
			hide(value, "${"+m[1]+"}")
			return cmp.Or(value, strings.TrimPrefix(m[2], ":-"))
		})
	}
	expandAll := func(table map[string]string) map[string]string {
		expanded := map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(table)) {
			expanded[name] = expand(table[name])
			hide(expanded[name], "********")
		}
		return expanded
	}
	r := s.MCPServer
	r.Command, r.Cwd, r.URL, r.Args = expand(r.Command), expand(r.Cwd), expand(r.URL), nil
	r.Env, r.Headers = expandAll(r.Env), expandAll(r.Headers)
	for _, arg := range s.Args {
		r.Args = append(r.Args, expand(arg))
	}
	address, err := url.Parse(r.URL)
	if err == nil && address.RawQuery != "" {
		hidden = append(hidden, "?"+address.RawQuery, "")
	}
	switch {
	case s.mistake != "":
		err = errors.New(s.mistake)
	case unset != nil:
		err = fmt.Errorf("the variable %s is not set; export it, or give a default as in ${%s:-value}", strings.Join(unset, ", "), unset[0])
	case (r.Command == "") == (r.URL == ""):
		err = errors.New("it needs either a command or a url; see /mcp help")
	case r.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		err = errors.New("its url must be an address that starts with http:// or https://")
	}
	return r, strings.NewReplacer(hidden...), err
}
