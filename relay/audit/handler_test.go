package audit_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// From here on, this file is the handler in docs/targets.md.

func handler(db *pgxpool.Pool, verifier *standardwebhooks.Webhook) http.HandlerFunc {
	errOtherBody := errors.New("this key was used with another body")
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		if err != nil || verifier.Verify(body, r.Header) != nil {
			http.Error(w, "bad signature", http.StatusUnauthorized)
			return
		}
		ctx, key, sum := r.Context(), r.Header.Get("Idempotency-Key"), sha256.Sum256(body)
		if key == "" {
			http.Error(w, "Idempotency-Key is missing", http.StatusBadRequest)
			return
		}

		var keptSum, reply []byte
		err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
			// This claims the key, or waits for the copy that has, and reads its row.
			err := tx.QueryRow(ctx, `INSERT INTO idempotency_keys (key, body_sum) VALUES ($1, $2)
				ON CONFLICT (key) DO UPDATE SET key = excluded.key
				RETURNING body_sum, reply`, key, sum[:]).Scan(&keptSum, &reply)
			switch {
			case err != nil:
				return err
			case !bytes.Equal(keptSum, sum[:]):
				return errOtherBody
			case reply != nil:
				w.Header().Set("Idempotent-Replayed", "true")
				return nil
			}
			if reply, err = bookCharge(ctx, tx, body); err != nil {
				return err // the key is rolled back too, so a retry starts afresh
			}
			_, err = tx.Exec(ctx, `UPDATE idempotency_keys SET reply = $2 WHERE key = $1`, key, reply)
			return err
		})
		switch {
		case errors.Is(err, errOtherBody):
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		case err != nil:
			w.Header().Del("Idempotent-Replayed") // with a 5xx, it would end the retries
			http.Error(w, "try again", http.StatusInternalServerError)
		default:
			_, _ = w.Write(reply)
		}
	}
}

// bookCharge is the effect. Put your own here.
func bookCharge(ctx context.Context, tx pgx.Tx, event json.RawMessage) (reply []byte, err error) {
	err = tx.QueryRow(ctx, `INSERT INTO charges (amount) VALUES (($1::jsonb #>> '{data,object,amount}')::bigint)
		RETURNING json_build_object('charge', id)`, event).Scan(&reply)
	return reply, err
}
