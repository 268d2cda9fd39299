package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Args holds the arguments of a built-in tool. Each tool fills its own fields.
type Args struct {
	Path string // As given. It is "." for a search that names none, and empty for bash.

	Offset, Limit int // read; 0 if not given. A negative Offset names a byte.

	Content string // write

	OldString, NewString string // edit
	ReplaceAll           bool

	Command   string // bash
	TimeoutMS int    // 0 if not given

	Pattern string // grep and glob
	Glob    string // grep
}

// ParseArgs decodes and validates the arguments of a built-in tool. The gate
// and the plugins both use it, so what runs is what was judged. An error tells
// a model what to fix.
func ParseArgs(builtin string, raw json.RawMessage) (Args, error) {
	var a Args
	params := a.params(builtin)
	if params == nil {
		return Args{}, fmt.Errorf("%q is not a built-in tool", builtin)
	}
	if err := decode(raw, params); err != nil {
		return Args{}, fmt.Errorf("bad arguments for %s: %w; it takes %s", builtin, err, signature(params))
	}
	if a.Path == "" && builtin != Bash {
		a.Path = "."
	}
	return a, nil
}

// param ties an argument's name to the one field of [Args] that receives it.
type param struct {
	name  string
	text  *string
	count *int
	flag  *bool

	optional bool
	signed   bool
	verbatim bool // A file's content, which may be empty and may hold any character.
	given    bool
}

func (a *Args) params(builtin string) []param {
	path := param{name: "path", text: &a.Path, optional: builtin == Grep || builtin == Glob}
	pattern := param{name: "pattern", text: &a.Pattern}
	switch builtin {
	case Read:
		return []param{
			path,
			{name: "offset", count: &a.Offset, optional: true, signed: true},
			{name: "limit", count: &a.Limit, optional: true},
		}
	case Write:
		return []param{path, {name: "content", text: &a.Content, verbatim: true}}
	case Edit:
		return []param{
			path,
			{name: "old_string", text: &a.OldString, verbatim: true},
			{name: "new_string", text: &a.NewString, verbatim: true},
			{name: "replace_all", flag: &a.ReplaceAll, optional: true},
		}
	case Bash:
		return []param{{name: "command", text: &a.Command}, {name: "timeout_ms", count: &a.TimeoutMS, optional: true}}
	case Grep:
		return []param{pattern, path, {name: "glob", text: &a.Glob, optional: true}}
	case Glob:
		return []param{pattern, path}
	}
	return nil
}

// decode refuses unknown and repeated names: to ignore a "cwd", or one of two
// commands, would run something other than what the caller meant.
func decode(raw []byte, params []param) (err error) {
	if len(raw) == 0 {
		raw = []byte("{}")
	}
	object := gjson.ParseBytes(raw)
	if !object.IsObject() {
		return errors.New("not a JSON object")
	}
	object.ForEach(func(key, value gjson.Result) bool {
		i := slices.IndexFunc(params, func(p param) bool { return p.name == key.Str })
		switch {
		case i < 0 && isRemark(key.Str, value):
		case i < 0:
			err = fmt.Errorf("unknown argument %.40q", key.Str)
		case params[i].given:
			err = fmt.Errorf("%s is given twice", key.Str)
		case value.Type != gjson.Null: // Some models send null for what they leave out.
			err = params[i].set(value)
		}
		return err == nil
	})
	if err != nil {
		return err
	}
	// Last, because by now nothing is nested, and validation recurses.
	if !gjson.ValidBytes(raw) {
		return errors.New("not valid JSON")
	}
	for _, p := range params {
		if !p.given && !p.optional {
			return fmt.Errorf("%s is missing", p.name)
		}
	}
	return nil
}

// isRemark recognises the note on a call's purpose that other agents' tools
// take, and that models add out of habit. To ignore it changes nothing.
func isRemark(name string, value gjson.Result) bool {
	return value.Type != gjson.JSON && slices.Contains([]string{"description", "explanation", "justification", "reason"}, name)
}

func (p *param) set(value gjson.Result) error {
	p.given = true
	switch {
	case p.flag != nil:
		if !value.IsBool() {
			return fmt.Errorf("%s must be true or false", p.name)
		}
		*p.flag = value.Bool()
	case p.count != nil:
		if value.Type != gjson.Number || value.Num != math.Trunc(value.Num) {
			return fmt.Errorf("%s must be a whole number", p.name)
		}
		if value.Num < 0 && !p.signed {
			return fmt.Errorf("%s must not be negative", p.name)
		}
		const huge = math.MaxInt / 2
		*p.count = int(min(max(value.Num, -huge), huge))
	case value.Type != gjson.String:
		return fmt.Errorf("%s must be a string", p.name)
	case !p.verbatim && !p.optional && value.Str == "":
		return fmt.Errorf("%s is empty", p.name)
	case !p.verbatim && strings.Contains(value.Str, "\x00"):
		return fmt.Errorf("%s holds a NUL character", p.name)
	default:
		*p.text = value.Str
	}
	return nil
}

func signature(params []param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
		if p.optional {
			names[i] += "?"
		}
	}
	return "{" + strings.Join(names, ", ") + "}"
}
