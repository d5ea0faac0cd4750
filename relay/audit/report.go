package audit

import (
	"fmt"
	"slices"
)

// Verdict is how a target did on a clause, or on all of them.
type Verdict string

// From best to worst. A Warning is leniency that caused no second effect.
// Unproven means that what the target did could not be seen.
const (
	Passed   Verdict = "passed"
	Warning  Verdict = "warning"
	Unproven Verdict = "unproven"
	Failed   Verdict = "failed"
)

func (v Verdict) severity() int { return slices.Index([]Verdict{Passed, Warning, Unproven, Failed}, v) }

// Finding is the verdict on one clause.
type Finding struct {
	// Clause is a short fixed name, and Claim the same in words.
	Clause  string  `json:"clause"`
	Claim   string  `json:"claim"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

func findingOf(verdict Verdict, format string, args ...any) Finding {
	return Finding{Verdict: verdict, Detail: fmt.Sprintf(format, args...)}
}

// Report is a whole audit. Its verdict is the worst among its findings.
type Report struct {
	// Target is all of the URL that may be shown.
	Target   string    `json:"target"`
	Verdict  Verdict   `json:"verdict"`
	Findings []Finding `json:"clauses"`
}

func (r *Report) add(finding Finding) {
	r.Findings = append(r.Findings, finding)
	if finding.Verdict.severity() > r.Verdict.severity() {
		r.Verdict = finding.Verdict
	}
}
