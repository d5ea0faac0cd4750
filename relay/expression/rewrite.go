package expression

import (
	"fmt"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// rewriter replaces variables, field accesses and operators with calls to this package. It sees
// children before their parents. The names it calls start with $, and are unknown to the first
// compilation, so an expression cannot use them itself.
type rewriter struct {
	operators map[string]operator
	reads     map[ast.Node]*path
}

// rewriting returns the options that rewrite an expression and define what it then calls.
func rewriting() []expr.Option {
	r := &rewriter{operators: operators(), reads: map[ast.Node]*path{}}
	unary := func(name string, f func(any) any) expr.Option {
		return expr.Function(name, func(args ...any) (any, error) { return f(args[0]), nil })
	}
	options := []expr.Option{
		expr.Patch(r),
		expr.Function("$read", func(args ...any) (any, error) { return args[0].(*Input).read(args[1].(*path)) }),
		expr.Function("$truth", func(args ...any) (any, error) { return truth(args[0]) }),
		unary("$negate", negate),
		unary("$approximate", approximate),
		unary("$object", object),
	}
	for name, apply := range r.operators {
		options = append(options, expr.Function("$"+name, func(args ...any) (any, error) { return apply(args[0], args[1]) }))
	}
	return options
}

// Visit implements ast.Visitor.
func (r *rewriter) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if _, ok := variables()[n.Value]; ok {
			p := &path{text: n.Value, variable: n.Value}
			ast.Patch(node, call("$read", &ast.IdentifierNode{Value: "$env"}, &ast.ConstantNode{Value: p}))
			r.reads[*node] = p
		}
	case *ast.MemberNode:
		if !n.Method {
			ast.Patch(node, r.member(n))
		}
	case *ast.UnaryNode:
		switch n.Operator {
		case "!", "not":
			n.Node = call("$truth", n.Node)
		case "-":
			ast.Patch(node, call("$negate", n.Node))
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "&&", "||", "and", "or":
			n.Left, n.Right = call("$truth", n.Left), call("$truth", n.Right)
		}
		if r.operators[n.Operator] != nil {
			ast.Patch(node, call("$"+n.Operator, n.Left, n.Right))
		}
	case *ast.ConditionalNode:
		n.Cond = call("$truth", n.Cond)
	case *ast.BuiltinNode:
		ast.Patch(node, builtin(n))
	}
}

// member lengthens the path of a read while the steps are constant, so that only the value at its
// end is ever decoded.
func (r *rewriter) member(n *ast.MemberNode) ast.Node {
	var step any
	switch property := n.Property.(type) {
	case *ast.StringNode:
		step = property.Value
	case *ast.IntegerNode:
		step = property.Value
	}
	p := r.reads[n.Node]
	if p == nil || step == nil {
		return call("get", n.Node, n.Property)
	}
	p.steps = append(p.steps, step)
	p.text += fmt.Sprintf("[%#v]", step)
	return n.Node
}

func builtin(n *ast.BuiltinNode) ast.Node {
	switch n.Name {
	case "all", "any", "none", "one", "count", "filter", "find", "findIndex", "findLast", "findLastIndex":
		if predicate, ok := n.Arguments[len(n.Arguments)-1].(*ast.PredicateNode); ok {
			predicate.Node = call("$truth", predicate.Node)
		}
		fallthrough
	case "len", "map", "sum", "sortBy", "groupBy":
		n.Arguments[0] = &ast.BinaryNode{Operator: "??", Left: n.Arguments[0], Right: &ast.ArrayNode{}}
	case "float", "round", "ceil", "floor":
		n.Arguments[0] = call("$approximate", n.Arguments[0])
	}
	if n.Name == "groupBy" || n.Name == "fromPairs" || n.Name == "merge" {
		return call("$object", n)
	}
	return n
}

func call(function string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: function}, Arguments: arguments}
}
