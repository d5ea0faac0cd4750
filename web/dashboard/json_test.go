package dashboard

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzColourChangesOnlyTheSpacing(f *testing.F) {
	for _, seed := range []string{
		`1e400`, ` "a" `, `{ }`, "[\r\n]", `{"a\\":"\"{[,:","":[[],{},[{"b":-0.10}],null,true]}`, `{"a" : 1 , "a" : "\u00e9"}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var want, got bytes.Buffer
		if json.Indent(&want, bytes.TrimSpace(text), "", "  ") != nil || !json.Valid(text) ||
			strings.Contains(want.String(), strings.Repeat("  ", deepestIndent+1)) {
			t.Skip()
		}
		tokens, _ := colour(text)
		for _, token := range tokens {
			got.WriteString(token.Text)
		}
		require.Equal(t, want.String(), got.String())
	})
}

func TestColourTellsKeysFromValues(t *testing.T) {
	t.Parallel()
	tokens, cut := colour([]byte(`{"a":["b",-1,false]}`))
	var classes []string
	for _, token := range tokens {
		if token.Class != "" {
			classes = append(classes, token.Class+" "+token.Text)
		}
	}
	require.Equal(t, []string{`key "a"`, `string "b"`, "number -1", "word false"}, classes)
	require.False(t, cut)
}

func TestColourCanStopAnywhere(t *testing.T) {
	t.Parallel()
	const tail = `",{"k\\":[12,true,{}]}]`
	for kept := range len(tail) {
		tokens, cut := colour([]byte(`["` + strings.Repeat("x", shownBytes-2-kept) + tail))
		var got strings.Builder
		for _, token := range tokens {
			got.WriteString(token.Text)
		}
		require.True(t, cut)
		require.Equal(t, `["`+tail[:kept], strings.NewReplacer("x", "", " ", "", "\n", "").Replace(got.String()))
	}
}
