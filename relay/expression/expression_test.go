package expression_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/expression"
)

const invoice = `{
	"livemode": true, "note": "<a> & b", "empty": "", "null": null, "a.b": 1, "0": "zero", "twice": 1, "twice": 2,
	"odd": 9007199254740993, "max": 9223372036854775807, "huge": 18446744073709551617,
	"price": 19.99, "fine": 0.1234567890123456789012, "vast": 1e999999999,
	"data": {"object": {"amount": 1200, "customer": "cus_1"}},
	"lines": [{"n": 1, "paid": true}, {"n": 2}, {"n": 3, "paid": false}]
}`

func event(contentType, body string) *expression.Input {
	return &expression.Input{
		ID: "evt_1", Type: "invoice.paid", Source: "stripe", Query: "shop=a&tag=x&tag=y", Body: []byte(body),
		Header: http.Header{"Content-Type": {contentType}, "X-Shop": {"one", "two"}},
	}
}

func apply(t *testing.T, source string, in *expression.Input) (string, error) {
	t.Helper()
	transform, err := expression.CompileTransform(source)
	require.NoError(t, err, source)
	out, err := transform.Apply(in)
	return string(out), err
}

// expect evaluates every expression against one Input, as the targets of one event do.
func expect(t *testing.T, in *expression.Input, results map[string]string) {
	t.Helper()
	for source, want := range results {
		got, err := apply(t, source, in)
		if assert.NoError(t, err, source) {
			assert.Equal(t, want, got, source)
		}
	}
}

func TestVariablesDescribeTheEvent(t *testing.T) {
	t.Parallel()
	expect(t, event("application/json", invoice), map[string]string{
		`[id, type, source]`: `["evt_1","invoice.paid","stripe"]`,
		`query`:              `{"shop":"a","tag":["x","y"]}`,
		`[headers["x-SHOP"], get(headers, "X-Shop")]`:        `["one, two","one, two"]`,
		`let h = headers; [h["X-SHOP"], "X-shop" in h]`:      `["one, two",true]`,
		`{"z": body.note, "a": body.data.object.amount}`:     `{"a":1200,"z":"<a> & b"}`,
		`[body["a.b"], body["0"], body[0], body.lines["0"]]`: `[1,"zero",null,null]`,
		`[body.lines[1].n, body.lines[-1].n]`:                `[2,3]`,
		`let doc = body; [body.twice, doc.twice]`:            `[2,2]`,
		`map(body.lines, .n * body.data.object.amount)`:      `[1200,2400,3600]`,
		`date("2027-01-02T03:04:05Z").Unix() > 1e9`:          `true`,
	})
}

func TestAbsentFieldsAreNil(t *testing.T) {
	t.Parallel()
	expect(t, event("application/json", invoice), map[string]string{
		`[body.no, body.no.such[3].field, body.null.x, body.note.x, body.lines[9], body.lines[-9], body?.no?.x]`: `[null,null,null,null,null,null,null]`,
		`let b = body; [b.no.such, b.lines[9].n, b.lines.n, b[b.no], headers.no, query.no.x]`:                    `[null,null,null,null,null,null]`,
		`[body.no == nil, body.no != "x", body.no == 0, body.no == false, body.no == body.null]`:                 `[true,true,false,false,true]`,
		`[body.no < 1, body.no > 1, body.no <= body.no, 1 >= body.no, body.no < "a"]`:                            `[false,false,false,false,false]`,
		`[body.no && true, true && body.no, body.no || true, !body.no, not body.no]`:                             `[false,false,true,true,true]`,
		`[body.no ? 1 : 2, body.no ?? 3]`:                                                          `[2,3]`,
		`[body.no in ["a"], "a" in body.no, body.no not in [1], body.no in body.data]`:             `[false,false,true,false]`,
		`[body.no startsWith "a", body.no endsWith "a", body.no contains "a", body.no matches ""]`: `[false,false,false,false]`,
		`[len(body.no), any(body.no, .x), map(body.no, .x), sum(body.no), keys(body.no)]`:          `[0,false,[],0,[]]`,
		`[count(body.lines, .paid), map(filter(body.lines, !.paid), .n), all(body.lines, .paid)]`:  `[1,[2,3],false]`,
		`filter(body.lines, .n > 5)[0].n`:                                                          `null`,
	})
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	t.Parallel()
	expect(t, event("application/json", invoice), map[string]string{
		`[body.odd, body.huge, body.price, body.fine, body.vast]`:                      `[9007199254740993,18446744073709551617,19.99,0.1234567890123456789012,1e999999999]`,
		`let b = body; [b.odd, b.huge, b.fine]`:                                        `[9007199254740993,18446744073709551617,0.1234567890123456789012]`,
		`[body.odd == 9007199254740992, body.odd > 9007199254740992.0]`:                `[false,true]`,
		`[body.huge == 18446744073709551617, body.huge == 18446744073709551616]`:       `[true,false]`,
		`[body.huge > body.max, body.huge > 1.8e19, -body.huge < 0, body.fine < 0.13]`: `[true,true,true,true]`,
		`[body.huge in [1, 18_446_744_073_709_551_617], body.odd in [1.0 * body.odd]]`: `[true,false]`,
		`[body.price == 19.99, body.data.object.amount == 1200.0, 2 in 1..3]`:          `[true,true,true]`,
		`[body.max + 1, body.huge - 1, body.max * 2, body.huge % 10, -body.price]`:     `[9223372036854775808,18446744073709551616,18446744073709551614,7,-19.99]`,
		`[body.data.object.amount / 100, round(body.fine * 100), floor(body.fine)]`:    `[12,12,0]`,
		`["é" + string(body.huge), 18446744073709551617]`:                              `["é18446744073709551617",18446744073709551617]`,
		`fromJSON("[18446744073709551617, 9007199254740993]")`:                         `[18446744073709551617,9007199254740993]`,
	})
}

func TestObjectsAreWalkedInKeyOrder(t *testing.T) {
	t.Parallel()
	expect(t, event("application/json", `{"f":6,"e":5,"d":4,"c":3,"b":2,"a":1,"i":9,"h":8,"g":7}`), map[string]string{
		`join(keys(body))`:                  `"abcdefghi"`,
		`values(body)`:                      `[1,2,3,4,5,6,7,8,9]`,
		`fromPairs(toPairs(body)[:2])`:      `{"a":1,"b":2}`,
		`groupBy(values(body), # % 3)`:      `{"0":[3,6,9],"1":[1,4,7],"2":[2,5,8]}`,
		`groupBy(values(body), # % 3)["1"]`: `[1,4,7]`,
	})
}

func TestBodiesOfEveryKind(t *testing.T) {
	t.Parallel()
	const form = "application/x-www-form-urlencoded; charset=utf-8"
	const parts = "--b\r\nContent-Disposition: form-data; name=\"to\"\r\n\r\nme\r\n" +
		"--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"f\"\r\n\r\nfile\r\n--b--\r\n"
	expect(t, event(form, "a=1&b=x+y&b=z"), map[string]string{`[body.a, body.b[0], body.c.d]`: `["1","x y",null]`})
	expect(t, event(form, "payload=%7B%22n%22%3A1%7D"), map[string]string{`[body.n, fromJSON(body.payload).n]`: `[null,1]`})
	expect(t, event(form, `{"n": 1}`), map[string]string{`body.n`: `1`})
	expect(t, event("multipart/form-data; boundary=b", parts), map[string]string{`body`: `{"to":"me"}`})
	expect(t, event("", "\uFEFF \r\n[{\"n\": 1}]\r\n"), map[string]string{`[body[0].n, len(body)]`: `[1,1]`})
	expect(t, event("", " 12 "), map[string]string{`body`: `12`})
	expect(t, event("", ""), map[string]string{`[body, body.n]`: `[null,null]`})
	expect(t, event("text/xml", "<a/>"), map[string]string{`type == "other" && body.n`: `false`})
	expect(t, &expression.Input{}, map[string]string{`[headers.a, query.a, body.a]`: `[null,null,null]`})
}

func TestFailuresAreShortErrors(t *testing.T) {
	t.Parallel()
	deep := strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20)
	for _, c := range []struct{ source, body, want string }{
		{`body.a`, `<a/>`, "neither JSON nor a form"},
		{`body.a`, `{"a": 1`, "neither JSON nor a form"},
		{`body[0]`, deep, "exceeded max depth"},
		{`fromJSON(body)`, `"` + deep + `"`, "exceeded max depth"},
		{`fromJSON(body)`, `"1 2"`, "text follows"},
		{`body.note > 1`, invoice, "string > int"},
		{`body.note && true`, invoice, "expected true or false, but got a string"},
		{`body.no + 1`, invoice, "nil + int"},
		{`body.vast > 1`, invoice, "within 1000 digits"},
		{`body > 1`, strings.Repeat("9", 1<<20), "within 1000 digits"},
		{`1 % body`, `0`, "division by zero"},
		{`1 / body`, `0`, "cannot be written as JSON"},
		{`0..body`, `1000000000`, "memory budget"},
		{`fromPairs([[1, 1], ["1", 2]])`, ``, "two keys"},
		{`int(body)`, `"` + strings.Repeat("x", 5000) + `"`, "int(xxx"},
	} {
		_, err := apply(t, c.source, event("application/json", c.body))
		require.ErrorContains(t, err, c.want, c.source)
		assert.LessOrEqual(t, len(err.Error()), 300)
		assert.NotContains(t, err.Error(), "\n")
	}
}

func TestMistakesDoNotCompile(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		`bdy.amount > 0`:           "unknown name bdy; the variables are",
		`type == invoice`:          "text needs quotes",
		`body.a >`:                 "unexpected token",
		`"open`:                    "not terminated",
		`id > 1`:                   "mismatched types",
		`id`:                       "expected bool",
		`type matches "("`:         "regexp",
		`now().Unix() > 0`:         "now() is not available",
		`::now().Unix() > 0`:       "now() is not available",
		`date(id).Local() != nil`:  "Local() is not available",
		`timezone("Local") != nil`: "timezone() is not available",
		`reduce(body, [#acc])`:     "reduce() is not available",
		`$env.Body != nil`:         "unknown name $env",
		`$truth(1)`:                "unknown name $truth",
		strings.Repeat("!", 1<<16): "",
	} {
		_, err := expression.CompileCondition(source)
		assert.ErrorContains(t, err, want, "%.40s", source)
	}
}

func TestConditionTakesNilAsFalseAndRefusesOtherValues(t *testing.T) {
	t.Parallel()
	condition, err := expression.CompileCondition(`body.now`)
	require.NoError(t, err)
	for body, want := range map[string]bool{`{"now": true}`: true, `{"now": false}`: false, `{}`: false} {
		holds, err := condition.Holds(event("", body))
		require.NoError(t, err)
		assert.Equal(t, want, holds, body)
	}
	_, err = condition.Holds(event("", `{"now": 1}`))
	assert.EqualError(t, err, "expected true or false, but got a number")
}

func TestKeyIsEmptyOnlyForNil(t *testing.T) {
	t.Parallel()
	key, err := expression.CompileKey(`body.k`)
	require.NoError(t, err)
	of := func(value string) string {
		got, err := key.Of(event("", `{"k": `+value+`}`))
		require.NoError(t, err)
		return got
	}
	for value, want := range map[string]string{
		`null`: ``, `""`: `""`, `"cus_1"`: `cus_1`, `7`: `7`, `7.0`: `7`, `"7"`: `7`, `false`: `false`,
		`18446744073709551617`: `18446744073709551617`, `{"b": 1, "a": 2}`: `{"a":2,"b":1}`,
	} {
		assert.Equal(t, want, of(value), value)
	}
	long := `"` + strings.Repeat("x", 5000)
	assert.Len(t, of(long+`a"`), 64)
	assert.NotEqual(t, of(long+`a"`), of(long+`b"`))
	assert.NotContains(t, of(`"a\u0000b"`), "\x00")
}

func TestOneExpressionServesManyGoroutines(t *testing.T) {
	t.Parallel()
	key, err := expression.CompileKey(`body.a.n + 1`)
	require.NoError(t, err)
	var group sync.WaitGroup
	for n := range 16 {
		group.Go(func() {
			got, err := key.Of(event("", fmt.Sprintf(`{"a": {"n": %d}}`, n)))
			assert.NoError(t, err)
			assert.Equal(t, fmt.Sprint(n+1), got)
		})
	}
	group.Wait()
}

func TestOneExpressionDoesNotChangeWhatTheNextSees(t *testing.T) {
	t.Parallel()
	in := event("", `{"l": [3, 1, 2], "o": {"a": 1}}`)
	_, err := apply(t, `[sort(body.l), reverse(body.l), sortBy(body.l, #), merge(body.o, {"b": 2}), concat(body.l[:1], [9])]`, in)
	require.NoError(t, err)
	expect(t, in, map[string]string{`[body.l, body.o]`: `[[3,1,2],{"a":1}]`})
}

// A path is read from the text of the body, and anything else from its decoded form.
func FuzzBothReadersAgree(f *testing.F) {
	direct, err := expression.CompileTransform(`[body.a, body.a.b, body.a[1], body[0].a]`)
	require.NoError(f, err)
	decoded, err := expression.CompileTransform(`let b = body; [b.a, b.a.b, b.a[1], b[0].a]`)
	require.NoError(f, err)
	for _, body := range []string{`{"\u0061": {"b": "x\ud83d\ude00\n"}}`, `{"a": [1, -2.5e300, 3]}`, ` [{"a": null}]`, `{"a": "\ud800\u0041"}`, "{\"a\": \"\xff\"}"} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		want, wantErr := decoded.Apply(event("", body))
		got, gotErr := direct.Apply(event("", body))
		require.Equal(t, wantErr, gotErr)
		require.Equal(t, string(want), string(got))
	})
}
