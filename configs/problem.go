package configs

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

const noBreakSpace = "this line has a no-break space, as text copied from a web page may; type its spaces again"

// problem is one mistake in a file. Its text quotes names but not values, any of which may be a secret.
type problem struct {
	line int
	key  string // such as targets.billing.timeout; "" for the file as a whole
	text string
}

// report joins the problems into one error, a line each, in the order of the file.
func report(path string, problems []problem) error {
	slices.SortStableFunc(problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	errs := make([]error, len(problems))
	for i, p := range problems {
		if p.key != "" {
			p.text = p.key + ": " + p.text
		}
		errs[i] = fmt.Errorf("%s:%d: %s", path, p.line, p.text)
	}
	return errors.Join(errs...)
}

// suggest names the choice that word is a slip for, or else all of them.
func suggest(word, plural string, choices []string) string {
	distance := func(choice string) int {
		return levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice))
	}
	nearest := slices.MinFunc(choices, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	if distance(nearest) <= 1+len(nearest)/4 {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("the %s are %s", plural, strings.Join(choices, ", "))
}

// syntaxProblem places an error of the YAML parser, and explains the usual causes.
func syntaxProblem(err error, lines []string) problem {
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`).FindStringSubmatch(err.Error())
	reported, _ := strconv.Atoi(parts[1])
	reported, cause := max(reported, 1), parts[2]

	// find returns the first line, from the reported one, that has pattern outside quotes and comments.
	inert := regexp.MustCompile(`"[^"]*"|'[^']*'|(^|\s)#.*`)
	find := func(pattern string) int {
		re := regexp.MustCompile(pattern)
		for i := reported; i <= len(lines); i++ {
			if re.MatchString(inert.ReplaceAllString(lines[i-1], "")) {
				return i
			}
		}
		return 0
	}

	if anchor, ok := strings.CutPrefix(cause, "unknown anchor '"); ok {
		// The library quotes the name, which may be a secret that starts with a star.
		line := find(`\*` + regexp.QuoteMeta(strings.TrimSuffix(anchor, "' referenced")))
		return problem{line: max(line, 1), text: "a value that starts with * refers to an anchor, and there is none of this name; put the value in quotes"}
	}
	if line := find(`(^\s*|: +[\[{].*)\$\{|^\s*[\w-]+: +\$\{.*\},`); line > 0 && strings.Contains(cause, "expected ',' or") {
		return problem{line: line, text: `inside { } or [ ], a value with ${...} needs quotes, as in {token: "${NAME}"}`}
	}
	if line := find(`^ *\t\s*\S`); line > 0 && line <= reported+1 {
		return problem{line: line, text: "YAML does not allow a tab as indentation; use spaces"}
	}
	if line := 1 + slices.IndexFunc(lines, regexp.MustCompile(`^[^#]*\x{A0}`).MatchString); line > 0 && line <= reported+1 {
		return problem{line: line, text: noBreakSpace}
	}
	if find("^```") == reported {
		return problem{line: reported, text: "this is a Markdown code fence; remove it and its partner"}
	}
	if strings.Contains(cause, "UTF-8") || strings.Contains(cause, "control characters") {
		line := 1 + slices.IndexFunc(lines, regexp.MustCompile(`[\x{FFFD}\x00-\x08\x0B\x0C\x0E-\x1F\x7F]`).MatchString)
		return problem{line: max(line, 1), text: cause + "; save the file as UTF-8 text"}
	}
	return problem{line: reported, text: "not valid YAML at or below this line: " + cause +
		`; check the indentation, and quote a value that holds ": " or starts with punctuation`}
}
