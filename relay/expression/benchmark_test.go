package expression_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/expression"
)

func BenchmarkExpressions(b *testing.B) {
	condition, err := expression.CompileCondition(`body.livemode && body.data.object.amount > 0`)
	require.NoError(b, err)
	key, err := expression.CompileKey(`body.data.object.customer`)
	require.NoError(b, err)
	transform, err := expression.CompileTransform(`{"id": id, "object": body.data.object}`)
	require.NoError(b, err)

	const line = `{"id": "il_1MtHbELkdIwHu7ix", "amount": 1200, "currency": "usd", "proration": false},`
	for name, size := range map[string]int{"2KB": 2000, "1MB": 1e6} {
		body := []byte(`{"data": {"object": {"lines": [` + strings.Repeat(line, size/len(line)) +
			`{}], "amount": 1200, "customer": "cus_1"}}, "livemode": true}`)
		measure := func(what string, evaluate func(*expression.Input) error) {
			b.Run(what+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(body)))
				b.ReportAllocs()
				for b.Loop() {
					if err := evaluate(&expression.Input{ID: "evt_1", Body: body}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		measure("when", func(in *expression.Input) error { _, err := condition.Holds(in); return err })
		measure("order_by", func(in *expression.Input) error { _, err := key.Of(in); return err })
		measure("transform", func(in *expression.Input) error { _, err := transform.Apply(in); return err })
	}
}
