package configs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// decoder is the state of one load. It goes on after a mistake, so that all are reported together.
type decoder struct {
	dir      string   // of the file, absolute
	source   []string // the file, by line
	files    fileSet
	lines    map[string]int // where each key is written
	failed   map[string]bool
	masks    map[string][]string // by key, pairs of a substituted value and its reference
	problems []problem
}

// minMasked is the shortest substituted value that is masked. Masking "1" would garble a message.
const minMasked = 6

func newDecoder(dir string, files fileSet) *decoder {
	return &decoder{dir: dir, files: files, lines: map[string]int{}, failed: map[string]bool{}, masks: map[string][]string{}}
}

// document parses the text and returns the top of its only document, or nil if it is empty.
func (d *decoder) document(text string) *yaml.Node {
	d.source = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]").Split(text, -1) // as YAML counts lines
	var top *yaml.Node
	for parser := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := parser.Decode(&document); {
		case errors.Is(err, io.EOF):
			return top
		case err != nil:
			d.problems = append(d.problems, syntaxProblem(err, d.source))
			return nil
		case isNull(document.Content[0]):
		case top != nil:
			d.failAt(document.Line, "", "a second YAML document starts here; remove the --- and keep all settings in one")
			return nil
		default:
			top = document.Content[0]
		}
	}
}

func (d *decoder) failAt(line int, key, text string) {
	d.failed[key] = true
	d.record(line, key, text)
}

// record masks what was substituted, which the messages of other packages may quote.
func (d *decoder) record(line int, key, text string) {
	for text := range strings.SplitSeq(strings.NewReplacer(d.masks[key]...).Replace(text), "\n") {
		d.problems = append(d.problems, problem{line, key, text})
	}
}

// fail reports a problem at a key or, if that is not written, at its nearest parent. It keeps quiet
// about a key whose value could not be read, since that mistake is the cause of this one.
func (d *decoder) fail(key, text string) {
	written := key
	for d.lines[written] == 0 && written != "" {
		written = written[:max(strings.LastIndex(written, "."), 0)]
	}
	if !d.failed[written] {
		d.record(max(d.lines[written], 1), key, text)
	}
}

// scalar substitutes and parses a single value. A value is its text as written, so that a secret
// such as 0123 or 1e5 is not mistaken for a number.
func scalar[T any](d *decoder, key string, node *yaml.Node, parse func(string) (T, error)) (value T, ok bool) {
	text, err := d.text(node)
	if err == nil {
		text, err = d.substitute(key, text)
	}
	if err == nil {
		value, err = parse(text)
	}
	if err != nil {
		d.failAt(node.Line, key, err.Error())
	}
	return value, err == nil
}

func (d *decoder) text(node *yaml.Node) (string, error) {
	switch {
	case node.Kind == yaml.MappingNode:
		return "", errors.New("takes a single value; if it starts with { or holds a colon, put it in single quotes")
	case node.Kind == yaml.SequenceNode:
		return "", errors.New("takes a single value, not a list; if it starts with [, put it in single quotes")
	case d.tagged(node):
		return "", errors.New("starts with !, which YAML takes for a tag; put the value in single quotes")
	case strings.ContainsRune(node.Value, '\u00A0'):
		return "", errors.New(noBreakSpace)
	case isNull(node):
		return "", nil
	}
	return node.Value, nil
}

// tagged looks at the source because the parser drops a lone !, which would turn `when: ! body.test`
// into its opposite.
func (d *decoder) tagged(node *yaml.Node) bool {
	if node.Style&yaml.TaggedStyle != 0 {
		return !strings.HasPrefix(node.Tag, "!!") || node.Value == ""
	}
	if node.Line > len(d.source) {
		return false
	}
	line := []rune(d.source[node.Line-1])
	rest := string(line[min(node.Column-1, len(line)):])
	return strings.HasPrefix(strings.TrimSpace(strings.TrimPrefix(rest, "&"+node.Anchor)), "!")
}

// substitute replaces ${NAME} and ${file:PATH}.
func (d *decoder) substitute(key, text string) (string, error) {
	if !strings.Contains(text, "$") {
		return text, nil
	}
	if regexp.MustCompile(`^\$[A-Z][A-Z0-9_]*$`).MatchString(text) {
		return "", errors.New("looks like a variable without its braces; write ${NAME}")
	}
	var errs []error
	result := regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`).ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$${" {
			return "${"
		}
		value, err := d.lookUp(reference)
		errs = append(errs, err)
		if len(value) >= minMasked {
			d.masks[key] = append(d.masks[key], value, reference)
		}
		return value
	})
	return result, errors.Join(errs...)
}

func (d *decoder) lookUp(reference string) (string, error) {
	parts := regexp.MustCompile(`^\$\{(?:([A-Za-z_]\w*)|file:(.+))\}$`).FindStringSubmatch(reference)
	if parts == nil {
		return "", errors.New("has a ${ that is neither ${NAME} nor ${file:PATH}; write $${ for those two characters themselves")
	}
	if name := parts[1]; name != "" {
		if value := os.Getenv(name); value != "" {
			return value, nil
		}
		return "", fmt.Errorf("the environment variable %s is unset or empty; set it where hookonce runs", name)
	}
	path := d.abs(strings.TrimSpace(parts[2]))
	content, err := d.files.read(path)
	if err != nil {
		return "", fmt.Errorf("cannot read %s: %w", path, err)
	}
	value := strings.TrimSuffix(strings.TrimSuffix(decodeText(content), "\n"), "\r")
	if value == "" {
		return "", fmt.Errorf("the file %s is empty; put the value in it", path)
	}
	return value, nil
}

// abs makes a path absolute, taking it as relative to the config file.
func (d *decoder) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(d.dir, path)
}
