package relay

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/configs"
)

const (
	// shortestSecret keeps values such as "1" from masking half of every reply.
	shortestSecret = 4
	// shortestToken tells a token in a path from a word such as "webhooks".
	shortestToken = 12
)

// newMasker hides what a target may echo of its own address and headers, as in
// "Cannot POST /path", since replies are stored and shown.
func newMasker(target *configs.Target) *strings.Replacer {
	address := target.URL
	secrets := []string{address.Path, address.EscapedPath(), address.RawQuery}
	for segment := range strings.SplitSeq(address.Path, "/") {
		if len(segment) >= shortestToken {
			secrets = append(secrets, segment)
		}
	}
	for pair := range strings.SplitSeq(address.RawQuery, "&") {
		secrets = append(secrets, pair[strings.IndexByte(pair, '=')+1:])
	}
	for _, values := range address.Query() {
		secrets = append(secrets, values...)
	}
	if address.User != nil {
		password, _ := address.User.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(address.User.Username() + ":" + password))
		secrets = append(secrets, address.User.Username(), password, basic)
	}
	for _, values := range target.Headers {
		for _, value := range values {
			secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:]) // the token of "Bearer token"
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "[hidden]", strings.ReplaceAll(secret, "/", `\/`), "[hidden]")
		}
	}
	return strings.NewReplacer(pairs...)
}
