package terminal

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const hostile = "a\x1b[2J\u009b\u202e\u2066\U000E0001\r\x7f\t\n\"é\\ 日本"

func TestTextCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	assert.Equal(t, `a\x1b[2J\u009b\u202e\u2066\U000e0001\r\x7f\t\n"é\ 日本\x9b`, Line(hostile+"\x9b"))
	assert.Equal(t, "one\n\ttwo\\r\\x1b", Block("one\r\n\ttwo\r\x1b"))
}

func TestJSONIsInertAndMeansTheSame(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	require.NoError(t, JSON(&out, hostile, ""))
	printed := strings.TrimSuffix(out.String(), "\n")
	assert.Equal(t, Line(printed), printed)
	var back string
	require.NoError(t, json.Unmarshal([]byte(printed), &back))
	assert.Equal(t, hostile, back)
}

func TestTablesAlignWhateverTheirCellsHold(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	table := NewTable(&out, "NAME", "N")
	table.Row("a\tb\nc", 1)
	table.Row("", Clip("ééééé", 3))
	require.NoError(t, table.Flush())
	assert.Equal(t, "NAME     N\na\\tb\\nc  1\n-        éé…\n", out.String())
}
