package monitor

import "net/http"

// SendAlertsBy keeps alerts off the network, which a controlled clock cannot wait on.
func (m *Monitor) SendAlertsBy(transport http.RoundTripper) { m.alerter.client.Transport = transport }
