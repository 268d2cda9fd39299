package schema

import (
	"net/url"
	"strconv"
	"strings"
)

// rewriter inlines references and keeps the keywords that are well formed.
type rewriter struct {
	root   *value
	budget int // Bytes of output left, which also bounds the work.
	visits map[*value]int
	bare   bool // The last resort: types, and no other constraint.
}

// schema returns a new object for v, describing depth levels below it.
func (w *rewriter) schema(v *value, depth int) *value {
	out := object()
	w.addTo(out, v, depth, maxDepth)
	if hasType(out, "array") && out.get("items") == nil {
		out.set("items", object()) // OpenAI insists.
	}
	return out
}

// addTo adds the keywords of v to out, following at most hops references in a row.
func (w *rewriter) addTo(out, v *value, depth, hops int) {
	if w.budget -= 4 + len(v.get("$ref").str()); w.budget < 0 {
		return
	}
	if target := w.resolve(v.get("$ref").str()); target != nil {
		if w.visits[target] < maxVisits && hops > 0 {
			w.visits[target]++
			w.addTo(out, target, depth, hops-1)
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
			if !w.bare || name == "type" {
				out.set(name, w.data(constraint(name, member)))
			}
		}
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
	const kinds = 7
	if len(v.list()) > kinds {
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
