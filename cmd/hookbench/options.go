package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

// options are the flags that every scenario shares.
type options struct {
	server       string
	nodes        int
	postgres     string
	config       string
	targetConfig string

	events      int
	duration    time.Duration
	connections int
	rate        float64
	provider    string
	size        byteSize
	bodies      string
	repeats     float64
	forged      float64

	fanOut  int
	routes  int
	delay   time.Duration
	filter  bool
	ordered bool

	patience time.Duration
	progress time.Duration
	json     bool
}

func (o *options) register(root *cobra.Command) {
	root.Flags().SortFlags = false
	flags := root.PersistentFlags()
	flags.SortFlags = false
	flags.StringVar(&o.server, "server", "./hookonce", "the hookonce binary to run; its store goes in $TMPDIR")
	flags.StringVar(&o.postgres, "postgres", "", "`URL` of a throwaway PostgreSQL database, in place of the embedded store")
	flags.IntVar(&o.nodes, "nodes", 1, "nodes to run on that database")
	flags.StringVar(&o.config, "config", "", "`YAML` to lay over the server's settings, such as 'retention: {events: 1m}'")
	flags.StringVar(&o.targetConfig, "target-config", "", "`YAML` to lay over each target's settings, such as 'concurrency: 8'")

	o.size = 2000
	flags.IntVarP(&o.events, "events", "n", 0, "requests to send, repeats and forgeries included (default 100000 without --duration)")
	flags.DurationVarP(&o.duration, "duration", "d", 0, "stop sending after this long")
	flags.IntVarP(&o.connections, "connections", "c", 64, "senders, each on one keep-alive connection")
	flags.Float64Var(&o.rate, "rate", 0, "requests a second (default: as fast as they are answered)")
	flags.StringVar(&o.provider, "provider", "stripe", "whose signature to use")
	flags.Var(&o.size, "size", "size of the generated bodies")
	flags.StringVar(&o.bodies, "bodies", "", "send the files of this `folder` as bodies instead")
	flags.Float64Var(&o.repeats, "repeats", 0, "share of requests that repeat an earlier event, from 0 to 1")
	flags.Float64Var(&o.forged, "forged", 0, "share of requests signed with a wrong secret, from 0 to 1")

	flags.IntVar(&o.fanOut, "fan-out", 1, "targets that get each event")
	flags.IntVar(&o.routes, "routes", 1, "event types, each routed to targets of its own")
	flags.DurationVar(&o.delay, "target-delay", 0, "how long a target takes to answer")
	flags.BoolVar(&o.filter, "filter", false, "give each target a filter that reads the body and lets all events pass")
	flags.BoolVar(&o.ordered, "ordered", false, "order deliveries by customer, and check that order at the target")

	flags.DurationVar(&o.patience, "patience", time.Minute, "how long to wait without progress before calling an event lost")
	flags.DurationVar(&o.progress, "progress", 0, "print rate, memory, disk and goroutines to standard error this often")
	flags.BoolVar(&o.json, "json", false, "print the report as JSON")
}

func (o *options) validate() error {
	switch {
	case min(o.nodes, o.connections, o.fanOut, o.routes) < 1:
		return errors.New("--nodes, --connections, --fan-out and --routes must be at least 1")
	case o.routes > 1000 || o.connections > 20_000:
		return errors.New("--routes must be at most 1000 and --connections at most 20000")
	case o.events < 0 || o.rate < 0 || min(o.duration, o.delay, o.patience, o.progress) < 0:
		return errors.New("--events, --rate and durations must not be negative")
	case min(o.repeats, o.forged) < 0 || o.repeats+o.forged > 1:
		return errors.New("--repeats and --forged are shares from 0 to 1, and together at most 1")
	case o.nodes > 1 && o.postgres == "":
		return errors.New("several --nodes need --postgres")
	}
	return nil
}

// bounded gives a run that has neither limit its default number of events.
func (o options) bounded() options {
	if o.events == 0 && o.duration == 0 {
		o.events = 100_000
	}
	return o
}

// orderKeys is the number of customers. It is a multiple of the connections, so that all of a
// customer's events leave on one connection, each after the last was acknowledged.
func (o *options) orderKeys() int { return 16 * o.connections }

// byteSize is a flag such as 2KB or 1MiB.
type byteSize int

func (s *byteSize) Type() string   { return "size" }
func (s *byteSize) String() string { return humanize.Bytes(uint64(*s)) }

func (s *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > humanize.GiByte {
		return fmt.Errorf("want a size up to 1GiB, such as 2KB, not %q", text)
	}
	*s = byteSize(size)
	return nil
}
