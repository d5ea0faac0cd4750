package configs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// section is a YAML mapping being read. Asking for a key makes it known, so the code that reads the
// settings is also their schema.
type section struct {
	*decoder
	key     string // "" at the top of the file
	entries []entry
	known   []string
}

type entry struct {
	name  string
	line  int
	value *yaml.Node
	stray bool // a word with no value inside { }, which is often the rest of an unquoted value
}

// open reads node as a section, which is empty if the node is absent or null.
func (d *decoder) open(key string, node *yaml.Node) *section {
	s := &section{decoder: d, key: key}
	if node != nil {
		s.collect(node, map[*yaml.Node]bool{})
	}
	return s
}

// collect adds a mapping's entries and then those that it merges with <<, which never override.
func (s *section) collect(node *yaml.Node, seen map[*yaml.Node]bool) {
	node = resolve(node)
	if seen[node] || isNull(node) {
		return
	}
	seen[node] = true
	if node.Kind != yaml.MappingNode {
		s.failAt(node.Line, s.key, `must hold "key: value" lines, with a space after each colon and no dash in front`)
		return
	}
	var merged []*yaml.Node
	own := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		e := entry{name: key.Value, line: pair[0].Line, value: value, stray: node.Style&yaml.FlowStyle != 0 && isNull(value)}
		switch first, repeated := own[e.name]; {
		case repeated:
			s.failAt(e.line, s.key, fmt.Sprintf("%s is already set on line %d; keep one of them", e.shown(), first))
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case key.Tag == "!!merge":
			merged = []*yaml.Node{value}
		case s.lines[s.path(e.name)] == 0:
			s.lines[s.path(e.name)] = e.line
			s.entries = append(s.entries, e)
		}
		own[e.name] = e.line
	}
	for _, other := range merged {
		s.collect(other, seen)
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// shown quotes the key as far as it looks like one: with a colon or a space missing, a value runs into it.
func (e entry) shown() string {
	word := regexp.MustCompile(`^[\w.-]{0,64}`).FindString(e.name)
	switch {
	case word == "" || e.stray && word == e.name:
		return "this key"
	case word != e.name:
		word += "..."
	}
	return fmt.Sprintf("%q", word)
}

func (s *section) path(name string) string { return strings.TrimPrefix(s.key+"."+name, ".") }

// get returns the value of a key, or nil.
func (s *section) get(name string) *yaml.Node {
	s.known = append(s.known, name)
	if i := slices.IndexFunc(s.entries, func(e entry) bool { return e.name == name }); i >= 0 {
		return s.entries[i].value
	}
	return nil
}

// has reports whether a key is written, whatever its value.
func (s *section) has(name string) bool { return s.lines[s.path(name)] != 0 }

// within reads the section under a key, and then refuses the keys that read did not ask for.
func (s *section) within(name string, read func(*section)) {
	child := s.open(s.path(name), s.get(name))
	read(child)
	child.close()
}

// passOverRest lets stand the keys that nobody asked for.
func (s *section) passOverRest() {
	for _, e := range s.entries {
		s.known = append(s.known, e.name)
	}
}

// close refuses the keys that nobody asked for.
func (s *section) close() {
	for _, e := range s.entries {
		switch {
		case slices.Contains(s.known, e.name):
		case s.key == "" && strings.HasPrefix(e.name, "x-"): // a home for anchors, as in Compose files
		case strings.ContainsRune(e.name, '\u00A0'):
			s.failAt(e.line, s.key, noBreakSpace)
		case e.stray:
			s.failAt(e.line, s.key, e.shown()+" has no value; inside { }, put a space after each colon and quote a value that holds a comma")
		default:
			s.failAt(e.line, s.key, e.shown()+" is not a known key; "+suggest(e.name, "keys here", s.known))
		}
	}
}

// each reads the sections that the user has named, such as the sources.
func (s *section) each(read func(name string, s *section)) {
	valid := regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
	for _, e := range s.entries {
		s.known = append(s.known, e.name)
		if !valid.MatchString(e.name) {
			s.failAt(e.line, s.key, e.shown()+" is not a valid name; use at most 64 letters, digits, _ and -, starting with a letter or a digit")
			continue
		}
		child := s.open(s.path(e.name), e.value)
		read(e.name, child)
		child.close()
	}
}

// refuse reports a problem with a key of this section, written or not. See decoder.fail.
func (s *section) refuse(name, text string) { s.fail(s.path(name), text) }

// one sets *to from a key that takes a single value, unless the key is absent or wrong.
func one[T any](s *section, name string, to *T, parse func(string) (T, error)) {
	if node := s.get(name); node != nil {
		if value, ok := scalar(s.decoder, s.path(name), node, parse); ok {
			*to = value
		}
	}
}

// many sets *to from a key that takes a list or a single value, unless the key is absent.
func many[T any](s *section, name string, to *[]T, parse func(string) (T, error)) {
	node := s.get(name)
	if node == nil {
		return
	}
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode || isNull(node) {
		items = node.Content
	}
	*to = nil
	for _, item := range items {
		if value, ok := scalar(s.decoder, s.path(name), resolve(item), parse); ok {
			*to = append(*to, value)
		}
	}
}

// some is many for a filter, where an empty list could mean either everything or nothing.
func some[T any](s *section, name string, to *[]T, parse func(string) (T, error)) {
	many(s, name, to, parse)
	if s.has(name) && len(*to) == 0 {
		s.refuse(name, "is empty; list at least one, or leave the key out")
	}
}
