// Package anthropic is the format of Anthropic's Messages API, in version
// 2023-06-01: the one that gateways and local servers speak too.
package anthropic

import (
	"encoding/json"
	"net"
	"net/http"
	"slices"

	"github.com/host/host/internal/llm"
	"github.com/host/host/internal/llm/schema"
	"github.com/host/host/internal/llm/wire"
	"github.com/host/host/internal/tool"
)

// Format is a [wire.Format].
type Format struct{}

type head struct {
	Model        string       `json:"model"`
	MaxTokens    int          `json:"max_tokens"`
	Stream       bool         `json:"stream"`
	Thinking     thinking     `json:"thinking,omitzero"`
	OutputConfig outputConfig `json:"output_config,omitzero"`
	System       []block      `json:"system,omitempty"`
}

type cacheControl struct {
	Type string `json:"type"`
}

type thinking struct {
	Type    string `json:"type"`
	Display string `json:"display"`
}

type outputConfig struct {
	Effort llm.Effort `json:"effort"`
}

type definition struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// message ends with its blocks, which is what lets Body add a breakpoint.
type message struct {
	Role    llm.Role `json:"role"`
	Content []block  `json:"content"`
}

type block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	Source       source          `json:"source,omitzero"`
	Thinking     *string         `json:"thinking,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	IsError      bool            `json:"is_error,omitempty"`
	Content      []block         `json:"content,omitempty"`
	CacheControl cacheControl    `json:"cache_control,omitzero"`
	seal
}

// seal is the state of a reasoning part: a signature, or the data of a
// redacted block.
type seal struct {
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Path implements [wire.Format].
func (Format) Path() string { return "v1/messages" }

// Header implements [wire.Format].
func (Format) Header(key string) http.Header {
	h := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if key != "" {
		h.Set("X-Api-Key", key)
	}
	return h
}

// Dialect implements [wire.Format].
func (Format) Dialect() schema.Dialect { return schema.Dialect{PlainNames: true} }

// Tool implements [wire.Format].
func (Format) Tool(name, description string, schema json.RawMessage) any {
	return definition{name, description, schema}
}

// User implements [wire.Format].
func (Format) User(parts []llm.Part) []any {
	var blocks, rest []block
	for _, p := range parts {
		switch p.Kind {
		case llm.KindResult:
			r := p.Result
			result := block{Type: "tool_result", ToolUseID: r.CallID, IsError: r.IsError, Content: []block{textBlock(r.Text)}}
			for _, image := range r.Images {
				if r.IsError { // A failed result may hold only text.
					rest = append(rest, imageBlock(image))
				} else {
					result.Content = append(result.Content, imageBlock(image))
				}
			}
			blocks = append(blocks, result)
		case llm.KindImage:
			rest = append(rest, imageBlock(*p.Image))
		default:
			rest = append(rest, textBlock(p.Text))
		}
	}
	return []any{message{llm.User, append(blocks, rest...)}}
}

// Assistant implements [wire.Format].
func (Format) Assistant(parts []llm.Part) []any {
	var blocks []block
	for _, p := range wire.WithoutLastThoughts(parts) {
		switch p.Kind {
		case llm.KindCall:
			blocks = append(blocks, block{Type: "tool_use", ID: p.Call.ID, Name: p.Call.Name, Input: p.Call.Args})
		case llm.KindReasoning:
			switch s := wire.State[seal](p); {
			case s.Signature != "":
				blocks = append(blocks, block{Type: "thinking", Thinking: &p.Text, seal: s})
			case s.Data != "":
				blocks = append(blocks, block{Type: "redacted_thinking", seal: s})
			}
		default:
			blocks = append(blocks, textBlock(p.Text))
		}
	}
	return []any{message{llm.Assistant, blocks}}
}

func textBlock(text string) block { return block{Type: "text", Text: text} }

func imageBlock(image tool.Image) block {
	return block{Type: "image", Source: source{"base64", image.MediaType, image.Data}}
}

// Body implements [wire.Format]. It sets three cache breakpoints: after the
// tools and system prompt, where the last request ended, and where this one does.
func (Format) Body(req wire.Request) net.Buffers {
	h := head{Model: req.Model, MaxTokens: req.MaxOutput, Stream: true}
	if req.System != "" {
		h.System = []block{{Type: "text", Text: req.System, CacheControl: cacheControl{"ephemeral"}}}
	}
	if req.Effort != "" {
		h.Thinking, h.OutputConfig = thinking{"adaptive", "summarized"}, outputConfig{req.Effort}
	}
	recent := max(len(req.Turns)-3, 0)
	body := append(req.Open(h, "messages"), req.Turns[:recent]...)
	for exchange := range slices.Chunk(req.Turns[recent:], 2) {
		user := exchange[0]
		body = append(body, user[:len(user)-len("}]}")], []byte(`,"cache_control":{"type":"ephemeral"}}]}`))
		body = append(body, exchange[1:]...)
	}
	return append(body, []byte("]}"))
}
