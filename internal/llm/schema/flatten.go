package schema

import "slices"

// flatten returns one object schema in place of a root that may combine several.
func flatten(root *value) *value {
	out := object().set("type", text("object"))
	properties, required := shape(root)
	combined := root.get("allOf") != nil || root.get("anyOf") != nil || root.get("oneOf") != nil
	out.set("description", root.get("description")).set("properties", properties).set("required", required)
	out.set("patternProperties", root.get("patternProperties"))
	if !combined {
		out.set("additionalProperties", root.get("additionalProperties"))
	}
	return out
}

// shape returns every property that a schema allows, and those it always requires.
func shape(v *value) (properties, required *value) {
	variants := object() // For each property, its distinct schemas by their encoding.
	add := func(properties *value) {
		for name, property := range properties.all {
			if variants.get(name) == nil {
				variants.set(name, object())
			}
			variants.get(name).set(string(property.appendTo(nil)), property)
		}
	}
	add(v.get("properties"))
	demands := []*value{v.get("required")}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches := v.get(keyword).list()
		var lists []*value
		for _, branch := range branches {
			properties, required := shape(branch)
			add(properties)
			lists = append(lists, required)
		}
		if keyword == "allOf" {
			demands = append(demands, lists...)
		} else {
			demands = append(demands, intersection(lists))
		}
	}

	properties = object()
	for name, schemas := range variants.all {
		choices := array()
		for _, schema := range schemas.all {
			choices.items = append(choices.items, schema)
		}
		if len(choices.items) == 1 {
			properties.set(name, choices.items[0])
		} else {
			properties.set(name, object().set("anyOf", choices))
		}
	}
	return properties, union(demands...)
}

// intersection returns the strings that are in every one of some sets.
func intersection(lists []*value) *value {
	count := map[string]int{}
	for _, list := range lists {
		for _, item := range list.list() {
			count[item.text]++
		}
	}
	return array(slices.DeleteFunc(union(lists...).list(), func(item *value) bool { return count[item.text] < len(lists) })...)
}
