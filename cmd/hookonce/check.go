package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/configs"
)

func newCheckCommand() *cobra.Command {
	var path string
	var trial eventTrial
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check a config, or try an event against it",
		Long: `Check a config file, and report every mistake in it. With --event, also show which
targets would get that event and what they would get. Nothing is sent or stored.`,
		Example: `  hookonce check -c hookonce.yaml
  hookonce check --event invoice.json --source stripe
  hookonce check --event push.json -H 'X-GitHub-Event: push'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if trial.file == "" && (trial.source != "" || trial.eventType != "" || trial.headers != nil || trial.json) {
				return errors.New("--source, --type, --header and --json go with --event FILE")
			}
			config, err := configs.Load(path)
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%w; write one with `hookonce init`", err)
			}
			if err != nil {
				return err
			}
			if trial.file != "" {
				return trial.run(cmd, config)
			}
			return printRoutes(cmd.OutOrStdout(), path, config)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&path, "config", "c", defaultConfigFile, "the config `FILE`")
	flags.StringVar(&trial.file, "event", "", "try the body in this `FILE`, or with - on standard input")
	flags.StringVar(&trial.source, "source", "", "the `NAME` of the event's source, if there are several")
	flags.StringVar(&trial.eventType, "type", "", "the event's `TYPE`, in place of the one read from it")
	flags.BoolVar(&trial.json, "json", false, "print the event's fate as JSON")
	addHeaderFlag(cmd, &trial.headers)
	return cmd
}

func printRoutes(out io.Writer, path string, config *configs.Config) error {
	fmt.Fprintf(out, "%s is valid.\n\n", path)
	sources := terminal.NewTable(out, "SOURCE", "PROVIDER", "URL")
	for _, name := range config.SourceNames() {
		sources.Row(name, config.Sources[name].Provider.Name(), config.HookURL(name))
	}
	sources.Flush()
	fmt.Fprintln(out)
	targets := terminal.NewTable(out, "TARGET", "HOST", "SOURCES", "TYPES")
	for _, name := range config.TargetNames() {
		target := config.Targets[name]
		targets.Row(name, target.Host(), strings.Join(target.Sources, ","), cmp.Or(strings.Join(target.Types, ","), "*"))
	}
	return targets.Flush()
}
