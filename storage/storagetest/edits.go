package storagetest

import "github.com/hookonce/hookonce/storage"

type edit = func(*storage.Event) storage.Fate

func onDelivery(target string, change func(*storage.Delivery)) edit {
	return func(event *storage.Event) storage.Fate {
		change(event.Delivery(target))
		return storage.Changed
	}
}

// finish, retry and replay edit the delivery to billing.

func finish(status storage.Status) edit {
	return onDelivery(billing, func(d *storage.Delivery) { d.Finish(status) })
}

func retry(ms int) edit {
	return onDelivery(billing, func(d *storage.Delivery) {
		d.Record(storage.Attempt{At: d.Due, Status: 500, Reply: "oops"})
		d.Due = at(ms)
	})
}

func replay(ms int, orderKey string) edit { return replayTo(billing, ms, orderKey) }

// replayTo adds the delivery if the event has none to the target.
func replayTo(target string, ms int, orderKey string) edit {
	return func(event *storage.Event) storage.Fate {
		if event.Delivery(target) == nil {
			event.Deliveries = append(event.Deliveries, storage.Delivery{Target: target, Key: "added"})
		}
		event.Delivery(target).Queue(orderKey, at(ms))
		return storage.Changed
	}
}

func expire(*storage.Event) storage.Fate { return storage.Expired }

func erase(*storage.Event) storage.Fate { return storage.Erased }

// removals are the ways in which an event leaves the store.
func removals() map[string]edit { return map[string]edit{"expired": expire, "erased": erase} }

// exits are the ways in which a delivery leaves its queue.
func exits() map[string]edit {
	return map[string]edit{
		"delivered": finish(storage.Delivered),
		"discarded": finish(storage.Discarded),
		"dead":      finish(storage.Dead),
		"erased":    erase,
	}
}

// changes applies one edit to each of the events.
func changes(apply edit, ids []storage.ID) []storage.Change {
	changes := make([]storage.Change, len(ids))
	for i, id := range ids {
		changes[i] = storage.Change{Event: id, Apply: apply}
	}
	return changes
}
