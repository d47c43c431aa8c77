package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"stoker/agent/store"
)

// MCPFile is the name of a project's list of MCP servers. It is trusted together with ProjectFile.
const MCPFile = ".mcp.json"

// A trustRecord names the content that the user trusts at one root. It is kept outside the project.
type trustRecord struct {
	Root   string `json:"root"`
	Digest string `json:"sha256"`
}

// A Proposal is the part of a project's files that needs the user's trust.
type Proposal struct {
	Settings []Field // with the values that the project gives
	MCP      string  // the text of MCPFile
	Digest   string  // of both files, whole
	Trusted  bool
}

// Empty reports whether there is nothing to trust.
func (p Proposal) Empty() bool { return len(p.Settings) == 0 && p.MCP == "" }

// Proposal returns what the project's files ask for, as they were last read.
func (c *Config) Proposal() Proposal { return c.resolved.Load().proposal }

// Trusted reports whether the user trusts the project's files, as they were last read.
func (c *Config) Trusted() bool { return c.Proposal().Trusted }

// TrustedMCP returns the very text of the project's MCPFile that the user trusts, or nil.
func (c *Config) TrustedMCP() []byte {
	if p := c.Proposal(); p.Trusted && p.MCP != "" {
		return []byte(p.MCP)
	}
	return nil
}

// Withheld names the keys of the project's settings, and its MCPFile, that have no effect for lack of trust.
func (c *Config) Withheld() []string {
	p := c.Proposal()
	if p.Trusted {
		return nil
	}
	var names []string
	for _, f := range p.Settings {
		names = append(names, f.Key)
	}
	if p.MCP != "" {
		names = append(names, MCPFile)
	}
	return names
}

// Trust stores the user's trust in the content that they were shown, and puts it in force if the files still hold it.
func (c *Config) Trust(p Proposal) error {
	if err := c.storeTrust(p.Digest); err != nil {
		return err
	}
	if !c.Trusted() {
		return errors.New("the project's settings have changed since they were shown, so they are not trusted; read them again with /trust --show")
	}
	return nil
}

// Distrust takes the trust back.
func (c *Config) Distrust() error { return c.storeTrust("") }

func (c *Config) storeTrust(digest string) error {
	return errors.Join(c.trustFile().Update(func(record *trustRecord) error {
		*record = trustRecord{Root: c.realRoot, Digest: digest}
		return nil
	}), c.Refresh())
}

func (c *Config) trustFile() store.File[trustRecord] {
	return store.File[trustRecord]{Path: filepath.Join(c.ProjectDir, "trust.json"), Version: 1}
}

// Refresh takes up a change to the project's files or to the trust in them, and costs three small reads when there is none.
// A change withdraws the trust even when the new content cannot be read.
func (c *Config) Refresh() error {
	c.mu.Lock()
	held := c.sources
	c.mu.Unlock()
	now := held
	if err := c.readProject(&now); err == nil && now.digest() == held.digest() && now.trusted == held.trusted {
		return nil
	}
	err := c.Reload()
	if err != nil && held.trusted {
		err = errors.Join(err, c.change(func(s *sources) error {
			s.trusted = false
			return nil
		}))
	}
	return err
}

func (c *Config) readProject(s *sources) error {
	var projectErr error
	s.project, projectErr = readTOML(filepath.Join(s.Root, ProjectFile))
	s.mcp, _ = readSmall(filepath.Join(s.Root, MCPFile)) // other programs own this name too, so an odd one stops nothing
	record, err := c.trustFile().Load()
	s.trusted = record == trustRecord{Root: c.realRoot, Digest: s.digest()}
	return errors.Join(projectErr, err)
}

func (s sources) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d\n%s%s", len(s.project.text), s.project.text, s.mcp)))
}

// Watch has changed called after each change of the settings or the trust, on the goroutine that made it.
func (c *Config) Watch(changed func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers = append(slices.Clip(c.watchers), changed)
}
