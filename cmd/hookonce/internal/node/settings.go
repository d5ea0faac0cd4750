package node

import (
	"net"

	"github.com/hookonce/hookonce/configs"
)

// settings is what a reload replaces, as one.
type settings struct {
	config *configs.Config
	token  string
}

// Config returns the settings in force.
func (n *Node) Config() *configs.Config { return n.settings.Load().config }

// Token returns the admin token in force.
func (n *Node) Token() string { return n.settings.Load().token }

// Reload puts newly loaded settings in force, or reports why they did not
// load. Requests and attempts in flight finish under the old ones.
func (n *Node) Reload(next *configs.Config, err error) {
	if err == nil {
		err = n.adopt(next)
	}
	n.monitor.Reloaded(err)
	if err != nil {
		n.log.Error("the new configuration is not valid; the old one stays in force", "error", err)
		return
	}
	n.relay.Reload()
	n.log.Info("configuration reloaded", "sources", len(next.Sources), "targets", len(next.Targets))
	if fixed := n.started.RestartNeeded(next); len(fixed) > 0 {
		n.log.Warn("some changed settings take effect only at a restart", "settings", fixed)
	}
}

// adopt takes all of next but what only a start can apply.
func (n *Node) adopt(next *configs.Config) error {
	config := *next
	config.Listen = withPort(n.started.Listen, n.hooks)
	config.Admin.Listen = withPort(n.started.Admin.Listen, n.admin)
	config.Admin.BasePath, config.Storage = n.started.Admin.BasePath, n.started.Storage
	if (config.TLS == nil) != (n.started.TLS == nil) {
		config.TLS = n.Config().TLS
	}
	token, err := adminToken(&config)
	if err != nil {
		return err
	}
	n.settings.Store(&settings{&config, token})
	return nil
}

// withPort fills in the port that the system chose for port 0.
func withPort(address string, listener net.Listener) string {
	host, _, _ := net.SplitHostPort(address)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return net.JoinHostPort(host, port)
}
