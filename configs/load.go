package configs

import (
	"fmt"
	"path/filepath"
)

// Load reads and checks the file at path. Its error lists every mistake, one a line, as
// "path:line: key: what is wrong; what would be right". For a missing file it matches fs.ErrNotExist.
func Load(path string) (*Config, error) { return load(path, fileSet{}, (*section).everything) }

// Parse is Load for a file already read. The path serves for messages and relative paths.
func Parse(yaml []byte, path string) (*Config, error) {
	return parse(yaml, path, fileSet{}, (*section).everything)
}

// LoadAdmin loads only what a client command needs, so that it works where the secrets of sources
// and targets are not set: Listen, PublicURL, Admin but for its MetricsToken, and Storage. TLS is
// an empty certificate if the server has one.
func LoadAdmin(path string) (*Config, error) {
	return load(path, fileSet{}, (*section).forClient)
}

// LoadListener loads only Listen and, as LoadAdmin does, TLS. It passes over mistakes elsewhere, as
// a running server does, so that they cannot fail its health check.
func LoadListener(path string) (*Config, error) {
	return load(path, fileSet{}, func(top *section, c *Config) {
		one(top, "listen", &c.Listen, parseListen)
		top.noteTLS(c)
		top.passOverRest()
	})
}

// LoadSource is LoadAdmin plus the one source named.
func LoadSource(path, name string) (*Config, error) {
	return load(path, fileSet{}, func(top *section, c *Config) {
		top.forClient(c)
		top.oneSource(c, name)
	})
}

func load(path string, files fileSet, read func(*section, *Config)) (*Config, error) {
	content, err := files.read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return parse(content, path, files, read)
}

func parse(content []byte, path string, files fileSet, read func(*section, *Config)) (*Config, error) {
	c := Default()
	c.Path = absolute(path)
	d := newDecoder(filepath.Dir(c.Path), files)
	c.Storage.Path = d.abs(defaultStorage)

	if document := d.document(decodeText(content)); len(d.problems) == 0 {
		top := d.open("", document)
		read(top, c)
		top.close()
	}
	if err := report(path, d.problems); err != nil {
		return nil, err
	}
	return c, nil
}
