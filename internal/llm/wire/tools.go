package wire

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/host/host/internal/llm/schema"
	"github.com/host/host/internal/tool"
)

// maxBasicDescription is the longest description that the strictest provider takes.
const maxBasicDescription = 1024

// standing is how a tool has fared with a provider. Each refusal lowers it.
type standing int

const (
	asWritten standing = iota
	simplified
	leftOut
)

// toolList keeps the encoding of the last request's tools.
type toolList struct {
	format    Format
	standings map[string]standing

	specs   []tool.Spec
	sent    []string // The names in encoded.
	encoded []byte
}

// encode returns a JSON array, or nil if there is no tool to offer.
func (l *toolList) encode(specs []tool.Spec, notice func(string)) []byte {
	if slices.EqualFunc(specs, l.specs, sameDefinition) {
		return l.encoded
	}
	l.specs, l.sent, l.encoded = slices.Clone(specs), nil, nil
	var values []any
	for _, spec := range specs {
		description, dialect := spec.Description, l.format.Dialect()
		switch l.standings[spec.Name] {
		case leftOut:
			continue
		case simplified:
			description = strings.ToValidUTF8(description[:min(len(description), maxBasicDescription)], "")
			dialect.Basic = true
		case asWritten:
		}
		adapted, err := schema.Adapt(spec.Schema, dialect)
		if err != nil {
			l.standings[spec.Name] = leftOut
			notice(fmt.Sprintf("tool %s was left out: %v", spec.Name, err))
			continue
		}
		l.sent = append(l.sent, spec.Name)
		values = append(values, l.format.Tool(spec.Name, description, adapted))
	}
	if values != nil {
		l.encoded = AppendJSON(nil, values)
	}
	return l.encoded
}

func sameDefinition(a, b tool.Spec) bool {
	return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Schema, b.Schema)
}

// demote lowers the standing of a tool that the provider refused.
func (l *toolList) demote(name string) standing {
	l.standings[name]++
	l.specs, l.sent, l.encoded = nil, nil, nil
	return l.standings[name]
}
