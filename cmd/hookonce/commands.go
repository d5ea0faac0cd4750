package main

import "github.com/spf13/cobra"

// addOperatorCommands adds every command that does not run a server.
func addOperatorCommands(root *cobra.Command) {
	addGroup(root, "operate", "Operate:", versionCommand())
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, command := range commands {
		command.GroupID = id
		root.AddCommand(command)
	}
}
