package main

import "github.com/spf13/cobra"

func newAuditCommand() *cobra.Command {
	return &cobra.Command{Use: "audit URL|TARGET", Short: "Test whether a target keeps its side of the contract"}
}
