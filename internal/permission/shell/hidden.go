package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Bash evaluates a variable named in arithmetic or in a subscript, and that can
// run a command: x='a[$(rm y)]'; echo $((x)).
const evaluates = "bash would evaluate a variable's value as code"

// inspect looks for code that the syntax tree does not show, and for assignments outside a command.
func (w *walker) inspect(node syntax.Node, src string) {
	source := func(n syntax.Node) string {
		end := min(int(n.End().Offset()), len(src))
		return src[min(int(n.Pos().Offset()), end):end]
	}
	switch n := node.(type) {
	case *syntax.ArithmExp:
		w.arithmetic(n.X)
	case *syntax.ArithmCmd:
		w.arithmetic(n.X)
	case *syntax.LetClause, *syntax.CStyleLoop:
		w.opaque(evaluates)
	case *syntax.Assign:
		w.arithmetic(n.Index)
	case *syntax.ArrayElem:
		w.arithmetic(n.Index)
	case *syntax.BinaryTest:
		if n.Op >= syntax.TsEql && n.Op <= syntax.TsGtr {
			w.arithmetic(n.X, n.Y)
		}
	case *syntax.UnaryTest:
		if n.Op == syntax.TsVarSet || n.Op == syntax.TsRefVar {
			w.opaque(evaluates)
		}
	case *syntax.ParamExp:
		w.parameter(n, source(n))
	case *syntax.WordIter:
		w.assign(n.Name.Value, Unknown)
	case *syntax.DeclClause:
		w.declare(n)
	case *syntax.CoprocClause:
		w.opaque("it starts a coprocess")

	// In these corners the parser and bash read the same text differently.
	case *syntax.ExtGlob:
		w.opaque("it holds an extended glob")
	case *syntax.Comment:
		if strings.HasSuffix(strings.TrimSuffix(n.Text, "\n"), `\`) {
			w.opaque("a comment ends in a backslash")
		}
		if i := int(n.Hash.Offset()); i > 0 && i <= len(src) && (!strings.Contains(" \t\n;", src[i-1:i]) || strings.HasSuffix(src[:i], "\\\n")) {
			w.opaque("a # may not start a comment")
		}
	case *syntax.CmdSubst:
		if text := source(n); n.Backquotes && (strings.ContainsAny(text, `\#`) || strings.Count(text, "`") != 2) {
			w.opaque("it escapes or nests backquotes; use $(...)")
		}
	case *syntax.Redirect:
		if n.Hdoc != nil && n.Word.Lit() != "" && strings.Contains(source(n.Hdoc), "\\\n") {
			w.opaque("a line of a here-document ends in a backslash")
		}
	}
}

// arithmetic accepts sums of plain numbers.
func (w *walker) arithmetic(exprs ...syntax.Node) {
	for _, expr := range exprs {
		if expr == nil {
			continue
		}
		syntax.Walk(expr, func(node syntax.Node) bool {
			operand, ok := node.(*syntax.Word)
			if ok && !isNumber(operand) {
				w.opaque(evaluates)
			}
			return !ok
		})
	}
}

func isNumber(w *syntax.Word) bool {
	if p, ok := w.Parts[0].(*syntax.ParamExp); ok && len(w.Parts) == 1 && p.Param != nil {
		return p.Length || p.Short && strings.Contains("?#$", p.Param.Value)
	}
	return w.Lit() != "" && strings.Trim(w.Lit(), "0123456789@*-") == ""
}

func (w *walker) parameter(p *syntax.ParamExp, source string) {
	w.arithmetic(p.Index)
	if p.Slice != nil {
		w.arithmetic(p.Slice.Offset, p.Slice.Length)
	}
	if p.Excl || p.Param == nil || p.Exp != nil && p.Exp.Op == syntax.OtherParamOps {
		w.opaque(evaluates)
		return
	}
	if strings.Contains(source, "'") || strings.Contains(source, "<(") || strings.Contains(source, ">(") {
		w.opaque("what is quoted inside ${...} depends on where it stands")
	}
	if p.Exp != nil && (p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull) {
		w.assign(p.Param.Value, Unknown)
	}
}

// declare judges export, local and their like.
func (w *walker) declare(d *syntax.DeclClause) {
	words := []word{{text: d.Variant.Value}}
	for _, a := range d.Args {
		switch {
		case a.Name == nil:
			words = append(words, expand(a.Value))
		case a.Naked:
			words = append(words, word{text: a.Name.Value})
		default:
			words = append(words, word{text: assignment(a)})
		}
	}
	w.run(nil, words)
}

func assignment(a *syntax.Assign) string {
	if a.Array != nil || a.Append {
		return a.Name.Value + "=" + Unknown
	}
	return a.Name.Value + "=" + expand(a.Value).text
}

// assign judges a variable set in the shell. Unless the name is one that only
// scripts use, it may change what an allowed command does, so it needs a rule.
func (w *walker) assign(name, value string) {
	w.variable(name)
	local := name == strings.ToLower(name) && !strings.HasSuffix(name, "_proxy") && !strings.HasPrefix(name, "npm_")
	if !local && !harmless(name+"=") {
		w.add([]string{name + "=" + value}, nil)
	}
}

// variable notes a name that means something to bash itself.
func (w *walker) variable(name string) {
	switch name {
	case "HOME", "CDPATH", "PWD":
		w.lost = true
	case "PS4", "PROMPT_COMMAND", "SHELLOPTS", "RANDOM", "SRANDOM", "SECONDS", "OPTIND", "HISTCMD":
		w.opaque(evaluates)
	}
	if strings.HasPrefix(name, "BASH") || !syntax.ValidName(name) {
		w.opaque(evaluates)
	}
}

// harmless reports whether NAME=value cannot make a program load or run other code.
func harmless(assignment string) bool {
	name, _, _ := strings.Cut(assignment, "=")
	return slices.Contains([]string{
		"CI", "LANG", "LC_ALL", "TZ", "NO_COLOR", "FORCE_COLOR", "COLUMNS",
		"CGO_ENABLED", "GOOS", "GOARCH", "NODE_ENV", "RUST_BACKTRACE", "RUST_LOG", "PYTHONUNBUFFERED",
	}, name)
}
