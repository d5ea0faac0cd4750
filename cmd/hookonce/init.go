package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
)

func newInitCommand() *cobra.Command {
	var path, name, to string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a starter config for a provider",
		Example: `  hookonce init
  hookonce init --provider github --to http://localhost:3000/webhooks`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			starter, err := configs.Starter(name, to)
			if err != nil {
				return err
			}
			if path == "-" {
				_, err = cmd.OutOrStdout().Write(starter)
				return err
			}
			if err := writeNewFile(path, starter); err != nil {
				return err
			}
			var flag string
			if path != defaultConfigFile {
				flag = " -c " + path
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Set the variables that it names, then run:\n  hookonce check%s\n  hookonce serve%[2]s\n", path, flag)
			return err
		},
	}
	cmd.Flags().StringVarP(&path, "config", "c", defaultConfigFile, "the `FILE` to write, or - to print it")
	cmd.Flags().StringVar(&name, "provider", "stripe", "the provider's `NAME`")
	cmd.Flags().StringVar(&to, "to", "", "the `URL` to deliver to")
	completeFlag(cmd, "provider", completeFrom(provider.Names()))
	return cmd
}

func writeNewFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; move it, or name another file with -c", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
