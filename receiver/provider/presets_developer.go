package provider

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

const gitlabToken = "X-Gitlab-Token"

func developerPresets() []preset {
	linearStamp := path("webhookTimestamp")
	return []preset{
		{
			name: "github", secretHint: "the Secret that you typed in the webhook's settings",
			schemes: []scheme{hubSHA256()}, legacy: []scheme{hubSHA1()},
			id: header("X-GitHub-Delivery"), eventType: dotted{header("X-GitHub-Event"), path("action")},
			sample: sample{headers{"X-GitHub-Delivery": "{id}", "X-GitHub-Event": "issues"},
				`{"action":"opened","issue":{"id":{number},"number":7,"title":"An example"},"repository":{"full_name":"example/shop"}}`},
		},
		{
			name: "gitlab", secretHint: "the webhook's signing token (whsec_...) or its secret token",
			schemes: []scheme{&credential{in: header(gitlabToken)}, standardSignature("Webhook", "v1,", standardSecret)},
			build: func(p *preset, s Settings) error {
				// Sign uses the first scheme, and a signing token is never sent as it stands.
				if len(s.Secrets) > 0 && strings.HasPrefix(s.Secrets[0], "whsec_") {
					slices.Reverse(p.schemes)
				}
				return nil
			},
			// Not X-Gitlab-Event-UUID, which webhooks that trigger one another share.
			id:        either{header("Webhook-Id"), header("Idempotency-Key")},
			eventType: either{header("X-Gitlab-Event"), path("object_kind")},
			sample: sample{headers{"Webhook-Id": "{id}", "Idempotency-Key": "{id}", "X-Gitlab-Event": "Push Hook"},
				`{"object_kind":"push","ref":"refs/heads/main","project":{"id":{number},"path_with_namespace":"example/shop"}}`},
		},
		{
			name: "bitbucket", secretHint: "the Secret that you typed in the webhook's settings",
			schemes: []scheme{&signature{in: header("X-Hub-Signature"), prefix: "sha256="}},
			id:      either{header("X-Request-UUID"), header("X-Request-Id")}, eventType: header("X-Event-Key"),
			sample: sample{headers{"X-Request-UUID": "{id}", "X-Event-Key": "repo:push"}, `{"repository":{"full_name":"example/shop","uuid":"{id}"},"push":{"changes":[]}}`},
		},
		{
			name: "gitea", secretHint: "the Secret that you typed in the webhook's settings",
			schemes: overGiteaPayload(&signature{in: header("X-Gitea-Signature")}),
			legacy:  overGiteaPayload(&signature{in: header("X-Gogs-Signature")}, hubSHA256(), hubSHA1()),
			id:      header("X-Gitea-Delivery"), eventType: header("X-Gitea-Event"),
			sample: sample{headers{"X-Gitea-Delivery": "{id}", "X-Gitea-Event": "push"}, `{"ref":"refs/heads/main","repository":{"id":{number},"full_name":"example/shop"}}`},
		},
		{
			name: "linear", secretHint: "the signing secret on the webhook's page under Settings, API",
			schemes: []scheme{
				&signature{in: header("Linear-Signature"), when: linearStamp.present, stampIn: linearStamp, stampFormat: unixMillis},
				&signature{in: header("Linear-Signature"), when: linearStamp.absent},
			},
			tolerance: time.Minute,
			id:        header("Linear-Delivery"), eventType: dotted{path("type"), path("action")},
			sample: sample{headers{"Linear-Delivery": "{id}"}, `{"type":"Issue","action":"create","data":{"id":"{id}","title":"An example"},"webhookTimestamp":{millis}}`},
		},
		{
			name: "pagerduty", secretHint: "the secret shown once, when the webhook subscription is created",
			schemes: []scheme{&signature{in: header("X-PagerDuty-Signature"), prefix: "v1=", separator: ","}},
			id:      path("event.id"), eventType: path("event.event_type"),
			sample: sample{body: `{"event":{"id":"{id}","event_type":"incident.triggered","occurred_at":"{time}","data":{"title":"An example"}}}`},
		},
		{
			name: "sentry", secretHint: "the integration's client secret under Developer Settings",
			schemes: []scheme{&signature{in: header("Sentry-Hook-Signature")}, &signature{in: header("Sentry-App-Signature")}},
			// Not Request-ID, which is new on each try.
			digest: hashed{composite{optional{header("Sentry-Hook-Resource")}, wholeBody{}}}, window: 15 * time.Minute,
			eventType: dotted{header("Sentry-Hook-Resource"), path("action")},
			sample:    sample{headers{"Sentry-Hook-Resource": "issue"}, `{"action":"created","data":{"issue":{"id":"{number}","title":"An example"}}}`},
		},
		{
			name: "vercel", secretHint: "the secret shown when the webhook is created, or an integration's client secret",
			schemes: []scheme{&signature{in: header("X-Vercel-Signature"), readKey: sha1Key()}},
			id:      path("id"), eventType: path("type"),
			sample: sample{body: `{"id":"{id}","type":"deployment.succeeded","createdAt":{millis},"payload":{"deployment":{"name":"shop"}}}`},
		},
	}
}

func hubSHA256() *signature { return &signature{in: header("X-Hub-Signature-256"), prefix: "sha256="} }

func hubSHA1() *signature {
	return &signature{in: header("X-Hub-Signature"), prefix: "sha1=", readKey: sha1Key()}
}

// overGiteaPayload makes each signature cover the JSON: the body, or in a form the field payload.
func overGiteaPayload(signatures ...*signature) []scheme {
	isForm := func(r *Request) bool { return r.isForm() && bytes.HasPrefix(r.Text(), []byte("payload=")) }
	var schemes []scheme
	for _, s := range signatures {
		inForm := *s
		inForm.when, inForm.signed = isForm, "{form:payload}"
		s.when = func(r *Request) bool { return !isForm(r) }
		schemes = append(schemes, s, &inForm)
	}
	return schemes
}
