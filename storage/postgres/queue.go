package postgres

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/storage"
)

// queueEdits is the net effect of moves on the queue.
type queueEdits struct {
	// leaving holds each target's events that lose their place.
	leaving map[string][]uuid
	// rows join the back of their line in this order, or change their due time
	// if they have a place. One whose standing is zero left again.
	rows     []queueRow
	position map[deliveryKey]int
	lines    map[uuid]bool
	// stirred holds the targets that may have something new to claim.
	stirred map[string]bool
	churn   int
}

type queueRow struct {
	event storage.ID
	storage.Standing
}

type deliveryKey struct {
	event  storage.ID
	target string
}

func newQueueEdits() queueEdits {
	return queueEdits{
		leaving:  map[string][]uuid{},
		position: map[deliveryKey]int{},
		lines:    map[uuid]bool{},
		stirred:  map[string]bool{},
	}
}

func (q *queueEdits) move(id storage.ID, from, to storage.Standing) {
	stays := from.KeepsPlace(to)
	if stays && from.Due == to.Due {
		return
	}
	if from.Status == storage.Pending {
		q.churn++
		if !stays {
			q.leave(id, from)
		}
	}
	if to.Status == storage.Pending {
		q.put(id, to)
	}
}

func (q *queueEdits) leave(id storage.ID, standing storage.Standing) {
	key := deliveryKey{id, standing.Target}
	if i, found := q.position[key]; found {
		q.rows[i] = queueRow{}
		delete(q.position, key)
	}
	q.leaving[key.target] = append(q.leaving[key.target], uuidOf(id))
	q.touch(standing)
}

func (q *queueEdits) put(id storage.ID, standing storage.Standing) {
	key := deliveryKey{id, standing.Target}
	if i, found := q.position[key]; found {
		q.rows[i].Standing = standing
		return
	}
	q.position[key] = len(q.rows)
	q.rows = append(q.rows, queueRow{id, standing})
	q.touch(standing)
}

func (q *queueEdits) touch(standing storage.Standing) {
	q.stir(standing.Target)
	if line := lineKey(standing); line.Valid {
		q.lines[line] = true
	}
}

func (q *queueEdits) stir(target string) { q.stirred[target] = true }

// write latches the lines, so that places follow the order of commits and each
// line has exactly one head.
func (q *queueEdits) write(b *pgx.Batch) {
	if len(q.lines) == 0 {
		q.writeRows(b)
		return
	}
	lines := slices.Collect(maps.Keys(q.lines))
	latch(b, lines)
	q.writeRows(b)
	b.Queue(`
		UPDATE queue SET head = true WHERE NOT head AND ctid = ANY(ARRAY(
			SELECT (SELECT ctid FROM queue WHERE line = touched ORDER BY place LIMIT 1)
			FROM unnest($1::uuid[]) touched))`, lines)
}

func (q *queueEdits) writeRows(b *pgx.Batch) {
	for target, events := range q.leaving {
		b.Queue(`DELETE FROM queue WHERE event = ANY($1) AND target = $2`, events, []byte(target))
	}
	var events, lines []uuid
	var targets, sources [][]byte
	var dues []int64
	for _, row := range q.rows {
		if row.Status == storage.Pending {
			events, lines, dues = append(events, uuidOf(row.event)), append(lines, lineKey(row.Standing)), append(dues, row.Due)
			targets, sources = append(targets, []byte(row.Target)), append(sources, []byte(row.Source))
		}
	}
	if len(events) > 0 {
		b.Queue(`
			INSERT INTO queue (event, target, source, line, due, head)
			SELECT *, line IS NULL
			FROM unnest($1::uuid[], $2::bytea[], $3::bytea[], $4::uuid[], $5::bigint[]) joining (event, target, source, line, due)
			ON CONFLICT (event, target) DO UPDATE SET due = excluded.due`, events, targets, sources, lines, dues)
	}
}
