package schema

import (
	"cmp"
	"slices"
	"strings"
)

// basic reduces a schema without references to the [Dialect.Basic] subset.
func basic(v *value) *value {
	if v.get("allOf") != nil {
		v = merge(v)
	}
	if choices := alternatives(v); choices != nil {
		return basicChoice(v, choices)
	}
	out := v.filter(func(name string) bool {
		return slices.Contains([]string{
			"type", "description", "nullable", "default", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems",
		}, name)
	})
	addEnum(out, v)
	if format := v.get("format"); format.str() == "date-time" {
		out.set("format", format)
	}
	if v.get("properties") != nil {
		properties := object()
		for name, property := range v.get("properties").all {
			properties.set(name, basic(property))
		}
		required := slices.DeleteFunc(slices.Clone(v.get("required").list()), func(name *value) bool { return properties.get(name.text) == nil })
		out.set("type", text("object")).set("properties", properties).set("required", union(array(required...)))
	} else if hasType(v, "array") || v.get("items") != nil {
		items := cmp.Or(v.get("items"), object())
		if tuple := v.get("prefixItems"); tuple != nil {
			items = object().set("anyOf", tuple)
		}
		if items = basic(items); items.get("type") == nil && items.get("anyOf") == nil {
			items.set("type", text("string")) // Items must have some type.
		}
		out.set("type", text("array")).set("items", items)
	}
	return out
}

// merge returns v with the keywords and properties of its allOf in place of it.
func merge(v *value) *value {
	out := object()
	var add func(*value)
	add = func(schema *value) {
		for _, part := range schema.get("allOf").list() {
			add(part)
		}
		for name, member := range schema.all {
			if name != "allOf" {
				out.set(name, member)
			}
		}
	}
	add(v)
	if properties, required := shape(v); properties.names != nil {
		out.set("properties", properties).set("required", required)
	}
	return out
}

// alternatives returns the schemas that v chooses among, whether by anyOf,
// oneOf or a list of types. Branches that only add rules to an object do not count.
func alternatives(v *value) []*value {
	if choices := cmp.Or(v.get("anyOf"), v.get("oneOf")); choices != nil && v.get("properties") == nil {
		return choices.items
	}
	var choices []*value
	for _, name := range v.get("type").list() {
		choice := v.filter(func(keyword string) bool {
			switch keyword {
			case "description", "default":
				return false
			case "properties":
				return name.text == "object"
			case "items":
				return name.text == "array"
			case "enum", "const":
				return name == v.get("type").items[0] || name.text == "string"
			default:
				return keyword != "anyOf" && keyword != "oneOf"
			}
		})
		choices = append(choices, choice.set("type", name))
	}
	return choices
}

func basicChoice(v *value, choices []*value) *value {
	list := array()
	var nullable *value
	for _, choice := range choices {
		if choice.get("type").str() == "null" {
			nullable = &value{kind: 't', text: "true"}
		} else {
			list.items = append(list.items, basic(choice))
		}
	}
	switch len(list.items) {
	case 0:
		return object().set("description", v.get("description")).set("nullable", nullable)
	case 1:
		return list.items[0].set("description", v.get("description")).set("default", v.get("default")).set("nullable", nullable)
	default: // Nothing may stand beside anyOf.
		list.items[0].set("description", cmp.Or(v.get("description"), list.items[0].get("description"))).set("nullable", nullable)
		return object().set("anyOf", list)
	}
}

// addEnum copies v's allowed values. Only strings may be an enum, so others are
// put into words.
func addEnum(out, v *value) {
	allowed := v.get("enum").list()
	if only := v.get("const"); only != nil {
		allowed = []*value{only}
	}
	switch {
	case allowed == nil:
	case slices.ContainsFunc(allowed, func(item *value) bool { return item.str() == "" }):
		words := v.get("description").str() + " One of " + string(array(allowed...).appendTo(nil)) + "."
		out.set("description", text(strings.TrimSpace(words)))
	default:
		out.set("type", text("string")).set("enum", array(allowed...))
	}
}
