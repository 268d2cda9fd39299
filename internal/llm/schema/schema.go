// Package schema rewrites the JSON Schema of a tool's arguments into the subset
// that model providers accept: an object at the root, and no references.
//
// The result only guides a model; the tool still checks what it is sent. So
// what cannot be said is left unsaid, and no argument is ever renamed. Time and
// memory are linear in the input, whatever it holds.
package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const (
	maxBytes  = 256 << 10
	maxDepth  = 16       // Of schemas inside schemas.
	minBudget = 16 << 10 // What any schema may grow to as references are inlined.
	maxVisits = 2        // How often a recursive definition appears inside itself.
)

// Dialect is what a provider refuses beyond the usual.
type Dialect struct {
	// PlainNames is set if an argument's name must be short, and of letters,
	// digits, '_', '.' and '-'. Any other is given as a patternProperty.
	PlainNames bool

	// Basic is set for the subset that OpenAPI 3.0 and Gemini have in common.
	Basic bool
}

// Adapt returns a schema that a provider accepts. If inlining makes it too
// large, its deepest levels are reduced to their types.
func Adapt(raw json.RawMessage, dialect Dialect) (json.RawMessage, error) {
	root := object()
	if len(bytes.TrimSpace(raw)) > 0 {
		var err error
		if root, err = parse(raw); err != nil {
			return nil, fmt.Errorf("its schema is not JSON: %w", err)
		}
	}
	budget := min(max(4*len(raw), minBudget), maxBytes)
	for depth := maxDepth; depth > 0; depth -= max(depth/4, 1) {
		w := &rewriter{root: root, budget: budget, visits: map[*value]int{root: 1}}
		out := w.schema(root, depth)
		if w.budget < 0 {
			continue
		}
		out = flatten(out)
		if dialect.Basic {
			out = basic(out)
		}
		if dialect.PlainNames {
			out = withPlainNames(out)
		}
		return out.appendTo(nil), nil
	}
	return nil, fmt.Errorf("its schema is over %d KiB even without nested detail", budget>>10)
}

// rewriter inlines references and keeps the keywords that are well formed.
type rewriter struct {
	root   *value
	budget int // Bytes of output left, which also bounds the work.
	visits map[*value]int
}

// schema returns a new object for v, describing depth levels below it.
func (w *rewriter) schema(v *value, depth int) *value {
	out := object()
	w.addTo(out, v, depth)
	if hasType(out, "array") && out.get("items") == nil {
		out.set("items", object()) // OpenAI insists.
	}
	return out
}

func (w *rewriter) addTo(out, v *value, depth int) {
	if w.budget -= 4 + len(v.get("$ref").str()); w.budget < 0 {
		return
	}
	if target := w.resolve(v.get("$ref").str()); target != nil {
		if w.visits[target] < maxVisits {
			w.visits[target]++
			w.addTo(out, target, depth)
			w.visits[target]--
		} else {
			out.set("type", w.data(validType(target.get("type"))))
		}
	}
	for name, member := range v.all {
		if w.budget -= len(name) + 4; w.budget < 0 {
			return
		}
		switch name {
		case "properties", "patternProperties":
			if depth > 0 && member.is('{') {
				out.set(name, w.properties(out.get(name), member, depth-1))
			}
		case "required":
			if depth > 0 {
				out.set(name, union(out.get(name), w.data(member)))
			}
		case "additionalProperties", "items", "prefixItems", "anyOf", "oneOf", "allOf", "not":
			if depth > 0 {
				w.addNested(out, name, member, depth-1)
			}
		default:
			out.set(name, w.data(constraint(name, member)))
		}
	}
	if v.get("items").is('[') && out.get("prefixItems") != nil {
		out.set("items", object())
	}
}

func (w *rewriter) properties(into, properties *value, depth int) *value {
	if into == nil {
		into = object()
	}
	for name, property := range properties.all {
		if w.budget -= len(name) + 4; w.budget < 0 {
			break
		}
		if !property.is('f') {
			into.set(name, w.schema(property, depth))
		}
	}
	return into
}

func (w *rewriter) addNested(out *value, name string, v *value, depth int) {
	single := name == "additionalProperties" || name == "items" || name == "not"
	switch {
	case name == "additionalProperties" && (v.is('t') || v.is('f')):
		out.set(name, v)
	case single && v.is('{'):
		out.set(name, w.schema(v, depth))
	case (!single || name == "items") && len(v.items) > 0:
		list := array()
		for _, item := range v.items {
			if w.budget >= 0 {
				list.items = append(list.items, w.schema(item, depth))
			}
		}
		if name == "items" {
			name = "prefixItems" // How older drafts wrote a tuple.
		}
		out.set(name, list)
	}
}

// data charges for a value that is copied as it is. It returns nil for one that
// is absurdly deep or large.
func (w *rewriter) data(v *value) *value {
	if v == nil {
		return nil
	}
	size := v.size(maxDepth)
	if w.budget -= min(size, maxBytes/8); size > maxBytes/8 {
		return nil
	}
	return v
}

// resolve returns nil unless ref points into this schema.
func (w *rewriter) resolve(ref string) *value {
	fragment, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(fragment)
	if !local || err != nil || pointer != "" && pointer[0] != '/' {
		return nil
	}
	v := w.root
	for _, step := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(v.list()) {
			v = v.items[i]
		} else {
			v = v.get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return v
}

// constraint returns the value of a keyword that holds no schema, or nil if the
// keyword is unknown or its value is of the wrong kind.
func constraint(name string, v *value) *value {
	var ok bool
	switch name {
	case "type":
		return validType(v)
	case "title", "description", "format", "pattern":
		ok = v.is('"')
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		ok = v.is('0')
	case "multipleOf":
		n, _ := strconv.ParseFloat(v.text, 64)
		ok = v.is('0') && n > 0
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		_, err := strconv.ParseUint(v.text, 10, 63)
		ok = v.is('0') && err == nil
	case "uniqueItems", "deprecated", "nullable":
		ok = v.is('t') || v.is('f')
	case "enum", "examples":
		ok = len(v.items) > 0
	case "const", "default":
		ok = true
	}
	if !ok {
		return nil
	}
	return v
}

func validType(v *value) *value {
	valid := func(v *value) bool {
		switch v.str() {
		case "string", "number", "integer", "boolean", "object", "array", "null":
			return true
		}
		return false
	}
	if valid(v) {
		return v
	}
	const types = 7
	if len(v.list()) > types {
		return nil
	}
	for _, item := range v.list() {
		if !valid(item) {
			return nil
		}
	}
	return union(v)
}

// types returns the names in a schema's type.
func types(v *value) []*value {
	if t := v.get("type"); t.is('"') {
		return []*value{t}
	}
	return v.get("type").list()
}

func hasType(v *value, name string) bool {
	for _, t := range types(v) {
		if t.text == name {
			return true
		}
	}
	return false
}

// union returns the distinct strings of some arrays, or nil if there are none.
func union(lists ...*value) *value {
	out, seen := array(), map[string]bool{}
	for _, list := range lists {
		for _, item := range list.list() {
			if item.is('"') && !seen[item.text] {
				seen[item.text] = true
				out.items = append(out.items, item)
			}
		}
	}
	if out.items == nil {
		return nil
	}
	return out
}

func withPlainNames(root *value) *value {
	plain := func(name string) bool {
		return name != "" && len(name) <= 64 && !strings.ContainsFunc(name, func(r rune) bool {
			return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_.-", r)
		})
	}
	for name, property := range root.get("properties").all {
		if !plain(name) {
			if root.get("patternProperties") == nil {
				root.set("patternProperties", object())
			}
			root.get("patternProperties").set("^"+regexp.QuoteMeta(name)+"$", property)
		}
	}
	return root.set("properties", root.get("properties").filter(plain))
}
