package provider

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// batch is the path of a JSON array whose items make one event together.
type batch string

// wholeArray is the batch of a body that is itself the array.
const wholeArray batch = ""

// items yields each item as a request of its own, so that selectors and schemes apply to it.
func (b batch) items(r *Request) iter.Seq[*Request] {
	return func(yield func(*Request) bool) {
		list := gjson.ParseBytes(r.document())
		if b != wholeArray {
			list = list.Get(string(b))
		}
		if list.IsArray() {
			list.ForEach(func(_, item gjson.Result) bool { return yield(&Request{Body: []byte(item.Raw)}) })
		}
	}
}

// id is the ID of a lone item, or a hash of all the items' IDs in any order.
// It is nothing unless every item has one.
func (b batch) id(each selector) selector {
	return computed(func(r *Request) string {
		var ids []string
		for item := range b.items(r) {
			id := each.read(item)
			if strings.TrimSpace(id) == "" {
				return ""
			}
			ids = append(ids, id)
		}
		if len(ids) < 2 {
			return strings.Join(ids, "")
		}
		slices.Sort(ids)
		var list []byte
		for _, id := range ids {
			list = gjson.AppendJSONString(list, id)
		}
		return "batch_" + hashHex(list)
	})
}

// eventType is the type that the items share, or "mixed".
func (b batch) eventType(each selector) selector {
	return computed(func(r *Request) string {
		var shared string
		for item := range b.items(r) {
			if own := each.read(item); shared == "" {
				shared = own
			} else if own != shared {
				return "mixed"
			}
		}
		return shared
	})
}
