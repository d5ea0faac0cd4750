package provider

import "time"

// Diagnose tells the operator the likely cause of a refusal.
func (p *Provider) Diagnose(r *Request, now time.Time, others map[string]*Provider) string {
	if refusal := p.refusal(r, now); refusal != nil {
		return refusal.Detail
	}
	return ""
}
