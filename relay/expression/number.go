package expression

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/vm/runtime"
)

const (
	// floatDigits is how many decimal digits a float64 always gives back unchanged.
	floatDigits = 15
	// maxDigits bounds the digits and the exponent of a number that is computed with. A larger one
	// still passes through a transform.
	maxDigits = 1000
)

// exact is a JSON number that neither an int nor a float64 can hold.
type exact struct{ text string }

func (e exact) String() string { return e.text }

// MarshalJSON writes the number as it came.
func (e exact) MarshalJSON() ([]byte, error) { return []byte(e.text), nil }

// parseNumber returns an int or a float64 if that loses nothing, and otherwise an exact.
func parseNumber(text string) any {
	if isInteger(text) {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		return exact{text}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return exact{text}
	}
	if len(text) <= floatDigits && !strings.ContainsAny(text, "eE") {
		return f
	}
	if order, err := compareNumbers(f, exact{text}); err == nil && order == 0 {
		return f
	}
	return exact{text}
}

func isInteger(text string) bool { return !strings.ContainsAny(text, ".eE") }

func isNumber(value any) bool {
	switch value.(type) {
	case int, int64, float64, exact:
		return true
	}
	return false
}

func isWhole(value any) bool {
	switch value := value.(type) {
	case int, int64:
		return true
	case exact:
		return isInteger(value.text)
	}
	return false
}

// rational reads a float64 as the decimal it prints as, which is the one the sender wrote.
func rational(number any) (*big.Rat, error) {
	text := fmt.Sprint(number)
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	power, _ := strconv.Atoi(exponent)
	if len(text) <= maxDigits && -maxDigits <= power && power <= maxDigits {
		if r, ok := new(big.Rat).SetString(text); ok {
			return r, nil
		}
	}
	return nil, fmt.Errorf("cannot compute with %.20s: numbers must be finite and within %d digits", text, maxDigits)
}

func rationals(a, b any) (x, y *big.Rat, err error) {
	if x, err = rational(a); err == nil {
		y, err = rational(b)
	}
	return x, y, err
}

func compareNumbers(a, b any) (int, error) {
	if x, ok := modest(a); ok {
		if y, ok := modest(b); ok {
			return cmp.Compare(x, y), nil
		}
	}
	x, y, err := rationals(a, b)
	if err != nil {
		return 0, err
	}
	return x.Cmp(y), nil
}

// modest returns a number as a float64 if it is in the range where that rounds no integer.
func modest(number any) (float64, bool) {
	f, ok := number.(float64)
	if n, whole := number.(int); whole {
		f, ok = float64(n), true
	}
	return f, ok && math.Abs(f) < 1<<53
}

// approximate turns an exact into the nearest float64, and leaves anything else alone.
func approximate(value any) any {
	if e, ok := value.(exact); ok {
		f, _ := strconv.ParseFloat(e.text, 64) // out of range is an infinity, which nothing accepts later
		return f
	}
	return value
}

// arithmetic is exact where both sides are integers, and floating-point otherwise.
func arithmetic(onIntegers func(z, x, y *big.Int) *big.Int, otherwise func(a, b any) any) operator {
	return func(a, b any) (any, error) {
		if !isWhole(a) || !isWhole(b) {
			return otherwise(approximate(a), approximate(b)), nil
		}
		x, y, err := rationals(a, b)
		if err != nil {
			return nil, err
		}
		return parseNumber(onIntegers(new(big.Int), x.Num(), y.Num()).String()), nil
	}
}

func negate(value any) any {
	if !isWhole(value) && approximate(value) == value {
		return runtime.Negate(value)
	}
	text, negative := strings.CutPrefix(fmt.Sprint(value), "-")
	if !negative {
		text = "-" + text
	}
	return parseNumber(text)
}
