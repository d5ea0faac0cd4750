package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/web/client"
)

// completeWith asks the server for names. Without one, it offers nothing.
func completeWith(names func(context.Context, *client.Client) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		server, err := (&configFlag{cmd.Flag("config").Value.String()}).connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
		defer cancel()
		return names(ctx, server), cobra.ShellCompDirectiveNoFileComp
	}
}

func sourceNames(ctx context.Context, server *client.Client) (names []string) {
	list, _ := server.Sources(ctx)
	for _, source := range list.Sources {
		names = append(names, source.Name)
	}
	return names
}

func targetNames(ctx context.Context, server *client.Client) (names []string) {
	list, _ := server.Targets(ctx)
	for _, target := range list.Targets {
		names = append(names, target.Name)
	}
	return names
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
}

func completeFrom[Name ~string](names []Name) cobra.CompletionFunc {
	var choices []string
	for _, name := range names {
		choices = append(choices, string(name))
	}
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}
