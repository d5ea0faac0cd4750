package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
)

// filterValue is a flag that refuses what would select more than was meant: an
// empty value, as from an unset shell variable, or a second one.
type filterValue string

func (v *filterValue) String() string { return string(*v) }

func (v *filterValue) Type() string { return "string" }

func (v *filterValue) Set(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("it is empty")
	case *v != "" && string(*v) != text:
		return errors.New("it can be given only once")
	}
	*v = filterValue(text)
	return nil
}

// addKindFilters adds the filters that hold for an event from its arrival on.
func addKindFilters(cmd *cobra.Command, filter *api.Filter) {
	flags := cmd.Flags()
	flags.Var((*filterValue)(&filter.Source), "source", "only events from the source with this `NAME`")
	flags.Var((*filterValue)(&filter.Type), "type", "only types that fit this `PATTERN`, such as 'invoice.*'")
	flags.Var((*filterValue)(&filter.Target), "target", "only the target with this `NAME`")
	flags.VarP((*filterValue)(&filter.Q), "search", "q", "only the event with this ID, or else those with this `TEXT` in their ID or body")
	completeFlag(cmd, "source", completeWith(sourceNames))
	completeFlag(cmd, "target", completeWith(targetNames))
}

func addFilters(cmd *cobra.Command, filter *api.Filter) {
	addKindFilters(cmd, filter)
	flags := cmd.Flags()
	flags.Var((*filterValue)(&filter.Status), "status", "only this `STATUS`: pending, delivered, dead, discarded or unrouted")
	flags.Var((*filterValue)(&filter.Since), "since", "only from this `TIME` on: an age (2h, 3d), a date in UTC, or RFC 3339")
	flags.Var((*filterValue)(&filter.Until), "until", "only before this `TIME`")
	completeFlag(cmd, "status", completeFrom(storage.Statuses()))
}
