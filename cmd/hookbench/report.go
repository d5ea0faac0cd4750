package main

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// report is what a scenario found.
type report struct {
	Hookonce result   `json:"hookonce"`
	Baseline *result  `json:"baseline,omitempty"`
	Ratio    float64  `json:"ratio,omitempty"` // of the delivered rates
	Backlog  *backlog `json:"backlog,omitempty"`
}

func (r report) print(out io.Writer, asJSON bool) error {
	if asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}

	lines := r.Hookonce.rows("hookonce")
	if r.Baseline != nil {
		for i, beside := range r.Baseline.rows("baseline") {
			lines[i].value += "\t" + beside.value
		}
		lines = append(lines, newRow("ratio to the baseline", "%.2f", r.Ratio))
	}
	if r.Backlog != nil {
		lines = append(lines, r.Backlog.rows()...)
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, line := range lines {
		fmt.Fprintf(table, "%s\t%s\n", line.label, line.value)
	}
	return table.Flush()
}

type row struct{ label, value string }

func newRow(label, format string, values ...any) row {
	return row{label, fmt.Sprintf(format, values...)}
}

func (r *result) rows(name string) []row {
	used, thousands := r.Resources, float64(r.Requests)/1000
	return []row{
		{"", name},
		newRow("requests, distinct events", "%d, %d", r.Requests, r.Acknowledged),
		{"answered", r.Answered.String()},
		{"delivered", r.Delivered.String()},
		newRow("CPU s per 1,000 requests", "%.3f (driver %.3f)", ratio(used.CPU, thousands), ratio(used.DriverCPU, thousands)),
		newRow("memory idle, peak", "%s, %s", humanize.IBytes(used.IdleMemory), humanize.IBytes(used.PeakMemory)),
		newRow("disk, against raw bodies", "%s, %.2f", humanize.IBytes(used.Disk), ratio(float64(used.Disk), float64(r.BodyBytes))),
		newRow("tries refused, unanswered", "%d, %d", r.Refused, r.Broken),
		newRow("delivered again", "%d", r.Redelivered),
		newRow("lost", "%d", r.Faults.Lost),
		newRow("under two keys", "%d", r.Faults.TwoKeys),
		newRow("altered, out of order", "%d, %d", r.Faults.Altered, r.Faults.OutOfOrder),
		newRow("forgeries taken, answers changed", "%d, %d", r.Faults.Forged, r.Faults.AnswerChanged),
	}
}

func (b *backlog) rows() []row {
	rows := []row{
		newRow("ready after SIGKILL", "%.2f s, in %s", b.ReadySeconds, humanize.IBytes(b.Memory)),
		newRow("drained", "%.0f/s", b.DrainPerSecond),
		{"delivered with no outage", b.Normal.String()},
	}
	if b.Healthy != nil {
		rows = append(rows, row{"delivered to the healthy target", b.Healthy.String()})
	}
	return rows
}

func (f flow) String() string {
	return fmt.Sprintf("%.0f/s, p50 %.2f ms, p99 %.2f ms", f.PerSecond, f.P50, f.P99)
}
