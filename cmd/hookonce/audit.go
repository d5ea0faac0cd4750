package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/relay/audit"
)

type auditCommand struct {
	subject     auditSubject
	body, probe string
	settle      time.Duration
	yes, json   bool
}

func newAuditCommand() *cobra.Command {
	var a auditCommand
	command := &cobra.Command{
		Use:   "audit URL|TARGET",
		Short: "Test whether a target keeps its side of the contract",
		Long: `Sends a target what the relay would send, with repeats, simultaneous copies,
dropped connections and bad signatures, and gives a verdict on each clause.
It causes real effects, so use it on test systems only.

Each step sends the body with a new event ID. Write {{id}} wherever else a value
must be new, such as an order number. The exit code is 1 if a clause fails.`,
		Example: `  hookonce audit http://127.0.0.1:3000/webhooks --body event.json \
    --probe 'psql -Atc "select count(*) from charges"'
  hookonce audit billing --body event.json --yes`,
		Args: cobra.ExactArgs(1),
		RunE: a.run,
	}
	flags := command.Flags()
	flags.StringVar(&a.body, "body", "", "`file` with an event that the target acts on (required)")
	flags.StringVar(&a.probe, "probe", "", "shell `command` that prints the effect, such as a row count or a balance")
	flags.DurationVar(&a.settle, "settle", 250*time.Millisecond, "how long an effect may take to show after the reply")
	flags.BoolVarP(&a.yes, "yes", "y", false, "do not ask first")
	flags.BoolVar(&a.json, "json", false, "print the report as JSON")
	a.subject.addFlags(command)
	return command
}

func (a *auditCommand) run(command *cobra.Command, args []string) error {
	options, err := a.options(command, args[0])
	if err != nil {
		return err
	}
	warning := fmt.Sprintf("The audit sends %s about 40 requests that cause real effects. It is for test systems.", options.Target.Host())
	if a.yes {
		fmt.Fprintln(command.ErrOrStderr(), warning)
	} else if !terminal.Confirm(command.Context(), command.InOrStdin(), command.ErrOrStderr(), warning) {
		return errors.New("nothing was sent; answer y, or add --yes")
	}

	out := command.OutOrStdout()
	report, err := audit.Run(command.Context(), options, func(finding audit.Finding) {
		if !a.json {
			fmt.Fprintf(out, "%-9s %s\n%9s %s\n", finding.Verdict, finding.Claim, "", finding.Detail)
		}
	})
	if err != nil {
		return err
	}
	if a.json {
		err = terminal.JSON(out, report, "  ")
	} else {
		_, err = fmt.Fprintf(out, "\nVerdict: %s\n", report.Verdict)
	}
	if report.Verdict == audit.Failed {
		return errors.New("the target failed the audit; docs/targets.md shows a handler that passes")
	}
	return err
}

func (a *auditCommand) options(command *cobra.Command, subject string) (options audit.Options, err error) {
	if options.Target, options.Source, err = a.subject.resolve(command, subject); err != nil {
		return options, err
	}
	if a.body == "" {
		return options, errors.New("--body is missing; name a file with an event that the target acts on")
	}
	body, err := os.ReadFile(a.body)
	if err != nil {
		return options, fmt.Errorf("--body: %w", err)
	}
	options.Body = []byte(strings.TrimPrefix(string(body), "\ufeff")) // an editor's mark, which no provider sends
	if options.Settle = a.settle; a.settle < 0 {
		return options, errors.New("--settle must not be negative")
	}
	if a.probe != "" {
		options.Probe = audit.Command(a.probe)
	}
	return options, nil
}
