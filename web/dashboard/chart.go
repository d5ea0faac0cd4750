package dashboard

import (
	"context"
	"time"
)

// chart is recent activity as stacked bars. Its unit of height is one event,
// and the SVG's view box does the scaling.
type chart struct {
	Day     bool
	Series  []series
	Columns []column
	Peak    int64
}

type series struct {
	Name  string
	Total int64
}

type column struct {
	Start time.Time
	Bars  []bar
}

type bar struct {
	Series       string
	Base, Height int64
}

func (d *Dashboard) chart(ctx context.Context, day bool) (chart, error) {
	span := time.Hour
	if day {
		span *= 24
	}
	buckets, err := d.options.Monitor.Activity(ctx, span)
	c := chart{Day: day, Series: []series{{Name: "received"}, {Name: "repeated"}, {Name: "refused"}, {Name: "failed"}}}
	for _, bucket := range buckets {
		stack, top := column{Start: bucket.Start}, int64(0)
		for i, count := range []int64{bucket.Received, bucket.Repeated, bucket.Refused, bucket.Failed} {
			if count > 0 {
				stack.Bars = append(stack.Bars, bar{c.Series[i].Name, top, count})
				c.Series[i].Total += count
				top += count
			}
		}
		c.Columns, c.Peak = append(c.Columns, stack), max(c.Peak, top)
	}
	return c, err
}
