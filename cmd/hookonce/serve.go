package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/node"
	"github.com/hookonce/hookonce/configs"
)

// softMemoryLimit makes the collector keep up with large bodies, where it
// would otherwise let the heap grow to twice what is in flight.
const softMemoryLimit = 256 << 20

type serveCommand struct {
	file, provider, to  string
	listen, adminListen string
	reloader            *configs.Reloader
	level               slog.LevelVar
}

func newServeCommand() *cobra.Command {
	var s serveCommand
	command := &cobra.Command{
		Use:   "serve",
		Short: "Receive webhooks and relay them",
		Long: `Receive webhooks and relay them, as the config file says. The file is loaded
again when it or a file that it names changes, and on SIGHUP.`,
		Example: `  hookonce serve -c hookonce.yaml
  HOOKONCE_SECRET=whsec_... hookonce serve --provider stripe --to http://localhost:3000/webhooks`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return s.run(command.Context(), command.OutOrStdout()) },
	}
	flags := command.Flags()
	flags.StringVarP(&s.file, "config", "c", defaultConfigFile, "the config `FILE`")
	flags.StringVar(&s.provider, "provider", "", "with no file: the provider's `NAME`; its secret is read from HOOKONCE_SECRET")
	flags.StringVar(&s.to, "to", "", "with no file: the `URL` to deliver to")
	flags.StringVar(&s.listen, "listen", configs.Default().Listen, "with no file: the `ADDRESS` for webhooks")
	flags.StringVar(&s.adminListen, "admin-listen", configs.Default().Admin.Listen, "with no file: the `ADDRESS` for the dashboard and API")
	command.MarkFlagsRequiredTogether("provider", "to")
	command.PreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("config") && flags.Changed("provider") {
			return errors.New("give either a config file or --provider and --to, not both")
		}
		if !flags.Changed("provider") && (flags.Changed("listen") || flags.Changed("admin-listen")) {
			return errors.New("with a config file, set listen and admin.listen there")
		}
		return nil
	}
	return command
}

func (s *serveCommand) run(ctx context.Context, out io.Writer) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	config, err := s.load()
	if err != nil {
		return err
	}
	tuneRuntime()
	log := s.newLogger()
	server, err := node.Start(ctx, node.Options{Config: config, Log: log})
	if err != nil {
		return err
	}
	announce(out, server)
	if s.reloader != nil {
		go s.reload(ctx, server, hangups)
	}
	defer context.AfterFunc(ctx, func() { log.Info("stopping: finishing what is in flight") })()
	return server.Run(ctx)
}

// tuneRuntime gives way to whatever the environment sets.
func tuneRuntime() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	if os.Getenv("GOMAXPROCS") == "" { // one more for the store's writer, which mostly waits for the disk
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
}

func (s *serveCommand) load() (*configs.Config, error) {
	if s.provider != "" || s.to != "" {
		config, err := configs.Quick(s.provider, os.Getenv("HOOKONCE_SECRET"), s.to)
		if err == nil {
			config.Listen, config.Admin.Listen = s.listen, s.adminListen
		}
		return config, err
	}
	s.reloader = configs.NewReloader(s.file)
	config, err := s.loadFile()
	if _, missing := os.Stat(s.file); errors.Is(missing, fs.ErrNotExist) {
		err = fmt.Errorf("there is no %s: write one with `hookonce init`, or give --provider and --to", s.file)
	}
	return config, err
}

func (s *serveCommand) loadFile() (*configs.Config, error) {
	config, err := s.reloader.Load()
	if err == nil {
		s.level.Set(config.Log.Level)
	}
	return config, err
}

func (s *serveCommand) reload(ctx context.Context, server *node.Node, hangups <-chan os.Signal) {
	for changes := s.reloader.Watch(ctx); ; {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
		case <-changes:
		}
		server.Reload(s.loadFile())
	}
}

// newLogger writes text for a person, and JSON for anything else.
func (s *serveCommand) newLogger() *slog.Logger {
	options := &slog.HandlerOptions{Level: &s.level}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return slog.New(slog.NewTextHandler(os.Stderr, options))
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, options))
}

func announce(out io.Writer, server *node.Node) {
	config := server.Config()
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	for _, source := range config.SourceNames() {
		fmt.Fprintf(table, "Register for %s:\t%s\n", source, config.HookURL(source))
	}
	for _, target := range config.TargetNames() {
		fmt.Fprintf(table, "Delivering to %s:\t%s\n", target, config.Targets[target].Host())
	}
	if config.Admin.Token == "" {
		fmt.Fprintf(table, "Admin token in:\t%s\n", config.TokenPath())
	}
	// The link is a credential, so it must not end up in a log.
	if term.IsTerminal(int(os.Stdout.Fd())) {
		fmt.Fprintf(table, "Sign in, once:\t%s\n", server.SignInLink())
	}
	fmt.Fprintf(table, "Dashboard:\t%s\n", server.AdminURL())
}
