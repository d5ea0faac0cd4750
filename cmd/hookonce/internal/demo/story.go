package demo

import (
	"context"
	"errors"
	"time"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/demo/shop"
	"github.com/hookonce/hookonce/relay/control"
)

const (
	// beat is the time between requests, and between looks at the books.
	beat = 120 * time.Millisecond
	// pause lets a scene be read.
	pause = 700 * time.Millisecond
	// longestScene only ends a demo that has gone wrong.
	longestScene = time.Minute
	// bigOrder is the ID of the one that the stock cannot cover.
	bigOrder    = "big"
	bigQuantity = 500
)

type scene struct {
	title, text string
	act         func(context.Context) error
}

func (d *demo) scenes() []scene {
	return []scene{
		{"Orders", "Each is verified, stored, and sent to payments and inventory.", func(ctx context.Context) error { return d.orders(ctx, 10) }},
		{"Repeats", "Stripe sends them all again. None reaches the shop.", d.repeats},
		{"Forgery", "A request with a bad signature gets a 401.", d.sender.forge},
		{"Outage", "Payments is down. Orders wait on disk until it is back.", d.outage},
		{"Lost reply", "The shop acts, but its reply is lost. The retry has the same key.", d.lostReplies},
		{"Too big", "Inventory refuses an order for 500 items, which ends dead.", d.tooBig},
		{"Restock", "500 items arrive, so that order can now be replayed.", func(context.Context) error { return d.shop.Restock(bigQuantity) }},
	}
}

func (d *demo) play(ctx context.Context) error {
	d.introduce()
	scenes := d.scenes()
	if d.Exit {
		scenes = append(scenes, scene{"Replay", "It goes again, to inventory alone.", d.replay})
	}
	var last tally
	for _, scene := range scenes {
		d.screen.announce(scene.title, scene.text)
		var err error
		if last, err = d.perform(ctx, scene); err != nil {
			return err
		}
	}
	if !d.Exit {
		return d.linger(ctx, last)
	}
	d.screen.conclude(last)
	if !d.Naive && !last.right() {
		return errors.New("the shop's books are wrong")
	}
	return nil
}

// perform acts out a scene, and returns once no delivery is pending.
func (d *demo) perform(ctx context.Context, scene scene) (tally, error) {
	ctx, cancel := context.WithTimeout(ctx, longestScene)
	defer cancel()
	if err := scene.act(ctx); err != nil {
		return tally{}, err
	}
	now, err := d.watch(ctx, pause)
	for err == nil && now.pending() > 0 {
		now, err = d.watch(ctx, beat)
	}
	if err == nil {
		d.screen.endScene(now)
	}
	return now, err
}

// watch keeps the summary live for a time, and returns the last one.
func (d *demo) watch(ctx context.Context, span time.Duration) (tally, error) {
	for end := time.Now().Add(span); ; {
		select {
		case <-time.After(beat):
		case <-ctx.Done():
			return tally{}, ctx.Err()
		}
		now, err := d.count(ctx)
		if err != nil {
			return now, err
		}
		d.screen.update(now)
		if d.screen.err != nil || !time.Now().Before(end) {
			return now, d.screen.err
		}
	}
}

func (d *demo) send(ctx context.Context, order shop.Order) error {
	if err := d.sender.send(ctx, order); err != nil {
		return err
	}
	_, err := d.watch(ctx, beat)
	return err
}

func (d *demo) orders(ctx context.Context, count int) error {
	for range count {
		if err := d.send(ctx, d.sender.nextOrder()); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) repeats(ctx context.Context) error {
	for _, order := range d.sender.accepted {
		if err := d.send(ctx, order); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) outage(ctx context.Context) error {
	d.shop.SetDown(shop.Payments, true)
	defer d.shop.SetDown(shop.Payments, false)
	if err := d.orders(ctx, 8); err != nil {
		return err
	}
	_, err := d.watch(ctx, 2*pause)
	return err
}

func (d *demo) lostReplies(ctx context.Context) error {
	d.shop.LoseReplies(shop.Payments, 4)
	d.shop.LoseReplies(shop.Inventory, 2)
	return d.orders(ctx, 6)
}

func (d *demo) tooBig(ctx context.Context) error {
	return d.send(ctx, shop.Order{ID: bigOrder, Cents: bigQuantity * price, Quantity: bigQuantity})
}

func (d *demo) replay(ctx context.Context) error {
	event, err := d.server.Control().Find(ctx, eventID(bigOrder), source)
	if err == nil {
		_, err = d.server.Control().Replay(ctx, event, control.Replay{By: "demo"})
	}
	return err
}
