package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"
)

// maxMessage bounds an error, which may quote the sender's text and is stored with the delivery.
const maxMessage = 300

func variables() types.Map {
	return types.Map{
		"id": types.String, "type": types.String, "source": types.String,
		"headers": types.Any, "query": types.Any, "body": types.Any,
	}
}

// compile checks the expression as written, where types are known and mistakes can be named, and
// then compiles it rewritten.
func compile(source string, checks ...expr.Option) (*vm.Program, error) {
	source, err := prepare(source)
	if err != nil {
		return nil, explain(err)
	}
	common := append(builtins(), expr.Env(variables()))
	if _, err := expr.Compile(source, slices.Concat(common, checks, []expr.Option{expr.DisableBuiltin("$env")})...); err != nil {
		return nil, explain(err)
	}
	program, err := expr.Compile(source, slices.Concat(common, rewriting())...)
	if err != nil {
		return nil, explain(err)
	}
	return program, nil
}

// prepare refuses the functions that are unsafe here, and spells the numbers that the parser would
// refuse or round as calls that keep every digit.
func prepare(source string) (string, error) {
	tokens, err := lexer.Lex(file.NewSource(source))
	if err != nil {
		return "", err
	}
	text := []rune(source)
	for i, token := range slices.Backward(tokens) {
		called := token.Is(lexer.Identifier) && tokens[i+1].Is(lexer.Bracket, "(")
		if called && slices.Contains([]string{"now", "timezone", "Local"}, token.Value) {
			return "", fmt.Errorf("%s() is not available, because a retry must give the same result on any machine at any time; use a time from the event", token.Value)
		}
		if called && token.Value == "reduce" {
			// It alone can nest a value once for each element of a body, and so overflow the stack.
			return "", errors.New("reduce() is not available; use sum, count, map or join")
		}
		digits := strings.ReplaceAll(token.Value, "_", "")
		if !token.Is(lexer.Number) || !json.Valid([]byte(digits)) {
			continue
		}
		if _, long := parseNumber(digits).(exact); long {
			text = slices.Replace(text, token.From, token.To, []rune("fromJSON("+strconv.Quote(digits)+")")...)
		}
	}
	return string(text), nil
}

// run evaluates a program. The virtual machine turns a panic into an error.
func run(program *vm.Program, in *Input) (any, error) {
	result, err := expr.Run(program, in)
	if err != nil {
		return nil, explain(err)
	}
	return result, nil
}

// explain keeps an error to one line, without the library's drawing of the source.
func explain(err error) error {
	located, ok := errors.AsType[*file.Error](err)
	if !ok {
		return err
	}
	message := strings.ReplaceAll(located.Message, "<nil>", "nil")
	if strings.HasPrefix(message, "unknown name ") {
		message += "; the variables are id, type, source, headers, query and body, and text needs quotes"
	}
	return fmt.Errorf("%.*s", maxMessage, message)
}
