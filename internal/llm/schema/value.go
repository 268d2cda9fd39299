package schema

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// value is JSON that keeps the order of members and the digits of numbers.
// A nil *value stands for one that is absent.
type value struct {
	kind    jsontext.Kind
	text    string   // A string's content, or any other scalar as written.
	items   []*value // Of an array.
	names   []string // Of an object, in order.
	members map[string]*value
}

func object() *value               { return &value{kind: '{', members: map[string]*value{}} }
func array(items ...*value) *value { return &value{kind: '[', items: items} }
func text(s string) *value         { return &value{kind: '"', text: s} }

func (v *value) is(kind jsontext.Kind) bool { return v != nil && v.kind == kind }

func (v *value) get(name string) *value {
	if v == nil {
		return nil
	}
	return v.members[name]
}

// set adds or replaces a member, unless member is nil.
func (v *value) set(name string, member *value) *value {
	if member == nil {
		return v
	}
	if v.members[name] == nil {
		v.names = append(v.names, name)
	}
	v.members[name] = member
	return v
}

// all ranges over the members of an object.
func (v *value) all(yield func(string, *value) bool) {
	if v == nil {
		return
	}
	for _, name := range v.names {
		if !yield(name, v.members[name]) {
			return
		}
	}
}

// list returns the items of an array.
func (v *value) list() []*value {
	if v == nil {
		return nil
	}
	return v.items
}

// str returns the content of a string.
func (v *value) str() string {
	if !v.is('"') {
		return ""
	}
	return v.text
}

// filter returns an object with the members whose names pass.
func (v *value) filter(keep func(name string) bool) *value {
	out := object()
	for name, member := range v.all {
		if keep(name) {
			out.set(name, member)
		}
	}
	return out
}

func parse(data []byte) (*value, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	v, err := parseValue(dec)
	if err != nil {
		return nil, err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return v, nil
}

func parseValue(dec *jsontext.Decoder) (*value, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	var v *value
	switch token.Kind() {
	case '{':
		v = object()
	case '[':
		v = array()
	default:
		return &value{kind: token.Kind(), text: token.String()}, nil
	}
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		first, err := parseValue(dec)
		if err != nil {
			return nil, err
		}
		if v.is('[') {
			v.items = append(v.items, first)
			continue
		}
		member, err := parseValue(dec)
		if err != nil {
			return nil, err
		}
		v.set(first.text, member)
	}
	_, err = dec.ReadToken()
	return v, err
}

func (v *value) appendTo(out []byte) []byte {
	switch v.kind {
	case '"':
		out, _ = jsontext.AppendQuote(out, v.text) // Bad UTF-8 is replaced.
		return out
	case '[':
		out = append(out, '[')
		for i, item := range v.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendTo(out)
		}
		return append(out, ']')
	case '{':
		out = append(out, '{')
		for i, name := range v.names {
			if i > 0 {
				out = append(out, ',')
			}
			out = v.members[name].appendTo(append(text(name).appendTo(out), ':'))
		}
		return append(out, '}')
	default:
		return append(out, v.text...)
	}
}

// size is about the length of v's encoding, or the largest possible if v nests
// deeper than levels.
func (v *value) size(levels int) int {
	if levels < 0 {
		return maxBytes + 1
	}
	n := len(v.text) + 2
	for _, item := range v.items {
		n = min(n+item.size(levels-1), maxBytes+1)
	}
	for name, member := range v.all {
		n = min(n+len(name)+3+member.size(levels-1), maxBytes+1)
	}
	return n
}
