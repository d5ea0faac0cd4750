package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// addOperatorCommands adds every command that does not run a server.
func addOperatorCommands(root *cobra.Command) {
	addGroup(root, "setup", "Set up:", newInitCommand(), newCheckCommand(), newSendCommand())
	addGroup(root, "look", "Look:", newEventsCommand(), newShowCommand(), newTailCommand(),
		newTargetsCommand(), newSourcesCommand(), newRejectionsCommand())
	addGroup(root, "act", "Act:", newReplayCommand(), newDiscardCommand(), newPauseCommand(), newResumeCommand(), newJobsCommand())
	addGroup(root, "operate", "Operate:", newReverifyCommand(), newEraseCommand(), newBackupCommand(), newRestoreCommand(),
		newHealthCommand(), newVersionCommand())
	root.SetCompletionCommandGroupID("setup")
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, command := range commands {
		if command.GroupID = id; command.Args != nil {
			command.Args = withUsage(command.Args)
		}
		root.AddCommand(command)
	}
}

// withUsage says which arguments would have been right.
func withUsage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return fmt.Errorf("wrong number of arguments; the usage is: %s", cmd.UseLine())
		}
		return nil
	}
}
