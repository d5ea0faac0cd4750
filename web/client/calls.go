package client

import (
	"context"
	"io"
	"iter"
	"net/url"
	"strconv"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
)

// Ref names an event by either kind of ID. Source is needed only where several
// sources have a provider's ID in common.
type Ref struct{ ID, Source string }

// RefTo names an event by hookonce's own ID.
func RefTo(id storage.ID) Ref { return Ref{ID: id.String()} }

func (r Ref) route(rest string) route {
	return route{"events/" + url.PathEscape(r.ID) + rest, api.Filter{Source: r.Source}.Values()}
}

func paged(path string, filter api.Filter, cursor string, limit int) route {
	query := filter.Values()
	query.Set("limit", strconv.Itoa(limit))
	query.Set("cursor", cursor)
	return route{path, query}
}

// Events returns one page. The cursor is empty, or the Next of the page before.
func (c *Client) Events(ctx context.Context, filter api.Filter, cursor string, limit int) (api.EventList, error) {
	return get[api.EventList](ctx, c, paged("events", filter, cursor, limit))
}

// AllEvents yields every event that matches, newest first, and ends at an error.
func (c *Client) AllEvents(ctx context.Context, filter api.Filter, pageSize int) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		for cursor := ""; ; {
			page, err := c.Events(ctx, filter, cursor, min(pageSize, api.LargestPage))
			if err != nil {
				yield(api.Event{}, err)
				return
			}
			for _, event := range page.Events {
				if !yield(event, nil) {
					return
				}
			}
			if cursor = page.Next; cursor == "" {
				return
			}
		}
	}
}

// Event returns one event in full.
func (c *Client) Event(ctx context.Context, ref Ref) (api.EventDetail, error) {
	return get[api.EventDetail](ctx, c, ref.route(""))
}

// Body returns an event's body, or that of the differing copy named.
func (c *Client) Body(ctx context.Context, ref Ref, copyID string) ([]byte, error) {
	rest := "/body"
	if copyID != "" {
		rest = "/copies/" + url.PathEscape(copyID) + rest
	}
	body, err := c.download(ctx, ref.route(rest))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// Replay queues an event again.
func (c *Client) Replay(ctx context.Context, ref Ref, request api.ReplayRequest) (api.Result, error) {
	return post[api.Result](ctx, c, ref.route("/replay"), request)
}

// Discard gives up an event's dead and pending deliveries.
func (c *Client) Discard(ctx context.Context, ref Ref, request api.DiscardRequest) (api.Result, error) {
	return post[api.Result](ctx, c, ref.route("/discard"), request)
}

// Erase removes an event for good.
func (c *Client) Erase(ctx context.Context, ref Ref) (api.Result, error) {
	return post[api.Result](ctx, c, ref.route("/erase"), struct{}{})
}

// Bulk starts a job, which may be done already, or makes a dry run.
func (c *Client) Bulk(ctx context.Context, verb control.Verb, request api.BulkRequest) (api.Job, error) {
	paths := map[control.Verb]string{control.VerbReplay: "replays", control.VerbDiscard: "discards", control.VerbErase: "erasures"}
	return post[api.Job](ctx, c, route{path: paths[verb]}, request)
}

// Jobs lists the bulk jobs of the last day.
func (c *Client) Jobs(ctx context.Context) (api.JobList, error) {
	return get[api.JobList](ctx, c, route{path: "jobs"})
}

// Job returns one bulk job.
func (c *Client) Job(ctx context.Context, id string) (api.Job, error) {
	return get[api.Job](ctx, c, route{path: "jobs/" + url.PathEscape(id)})
}

// Cancel stops a bulk job.
func (c *Client) Cancel(ctx context.Context, id string) (api.Job, error) {
	return post[api.Job](ctx, c, route{path: "jobs/" + url.PathEscape(id) + "/cancel"}, struct{}{})
}

// Sources lists the sources.
func (c *Client) Sources(ctx context.Context) (api.SourceList, error) {
	return get[api.SourceList](ctx, c, route{path: "sources"})
}

// Rejections returns the newest refused requests of one source, or of all.
func (c *Client) Rejections(ctx context.Context, source string, limit int) (api.RejectionList, error) {
	return get[api.RejectionList](ctx, c, paged("rejections", api.Filter{Source: source}, "", limit))
}

// Reverify checks a source's refused requests again.
func (c *Client) Reverify(ctx context.Context, source string) (receiver.Reverified, error) {
	return post[receiver.Reverified](ctx, c, route{path: "sources/" + url.PathEscape(source) + "/reverify"}, struct{}{})
}

// Targets lists the targets.
func (c *Client) Targets(ctx context.Context) (api.TargetList, error) {
	return get[api.TargetList](ctx, c, route{path: "targets"})
}

// Pause holds a target's deliveries.
func (c *Client) Pause(ctx context.Context, target string) (api.Target, error) {
	return post[api.Target](ctx, c, route{path: "targets/" + url.PathEscape(target) + "/pause"}, struct{}{})
}

// Resume undoes Pause.
func (c *Client) Resume(ctx context.Context, target string) (api.Target, error) {
	return post[api.Target](ctx, c, route{path: "targets/" + url.PathEscape(target) + "/resume"}, struct{}{})
}

// Backup streams a snapshot of the store. The caller closes it.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.download(ctx, route{path: "backup"})
}
