package llmtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/host/host/internal/llm"
)

type object = map[string]any

func encode(v object) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func errorJSON(kind, message string) string {
	return encode(object{"type": "error", "error": object{"type": kind, "message": message}})
}

// halves splits text in two, so that a client has pieces to join.
func halves(text string) []string {
	runes := []rune(text)
	if len(runes) < 2 {
		return []string{text}
	}
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

func stream(w http.ResponseWriter, r *http.Request, req Request, reply Reply) {
	var content, end []string
	switch {
	case reply.Events != nil:
		content = reply.Events
	case req.Wire == Anthropic:
		content, end = anthropicEvents(req, reply)
	case req.Wire == Responses:
		content, end = responsesEvents(req, reply)
	default:
		content, end = chatEvents(req, reply)
	}
	send := func(events ...string) {
		for _, data := range events {
			if kind := gjson.Get(data, "type").Str; kind != "" && req.Wire != Chat {
				_, _ = fmt.Fprintf(w, "event: %s\n", kind)
			}
			_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send(content...)
	if reply.Hang || reply.Hold != nil {
		_ = http.NewResponseController(w).Flush()
		select {
		case <-reply.Hold:
		case <-r.Context().Done():
			return
		}
	}
	switch {
	case reply.Error != "":
		send(errorJSON("overloaded_error", reply.Error))
	case !reply.Drop:
		send(end...)
	}
}

// reason picks a wire's word for why a reply ended.
func (r Reply) reason(done, calls, length, refused string) string {
	switch {
	case r.Stop == llm.StopLength:
		return length
	case r.Stop == llm.StopRefused:
		return refused
	case len(r.Calls) > 0:
		return calls
	default:
		return done
	}
}

func anthropicEvents(req Request, reply Reply) (content, end []string) {
	u := reply.Usage
	content = append(content, encode(object{"type": "message_start", "message": object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": req.Model, "content": []object{},
		"usage": object{
			"input_tokens": u.Input - u.CacheRead - u.CacheWrite, "output_tokens": 1,
			"cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
		},
	}}), `{"type":"ping"}`)
	index := 0
	block := func(start object, kind, field, text string, more ...object) {
		content = append(content, encode(object{"type": "content_block_start", "index": index, "content_block": start}))
		var deltas []object
		for _, piece := range halves(text) {
			deltas = append(deltas, object{"type": kind, field: piece})
		}
		for _, delta := range append(deltas, more...) {
			content = append(content, encode(object{"type": "content_block_delta", "index": index, "delta": delta}))
		}
		content = append(content, encode(object{"type": "content_block_stop", "index": index}))
		index++
	}
	if reply.Reasoning != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", reply.Reasoning,
			object{"type": "signature_delta", "signature": Signature(req.Wire, req.Model, reply.Reasoning)})
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", reply.Text)
	}
	for _, c := range reply.Calls {
		block(object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": object{}}, "input_json_delta", "partial_json", c.Args)
	}
	stop := object{"stop_reason": reply.reason("end_turn", "tool_use", "max_tokens", "refusal")}
	return content, []string{
		encode(object{"type": "message_delta", "delta": stop, "usage": object{"output_tokens": u.Output}}),
		`{"type":"message_stop"}`,
	}
}

func responsesEvents(req Request, reply Reply) (content, end []string) {
	response := object{"id": "resp_1", "object": "response", "model": req.Model, "status": "in_progress", "output": []object{}}
	content = append(content, encode(object{"type": "response.created", "response": response}))
	output := []object{}
	item := func(start object, kind, text string, final object) {
		index := len(output)
		start["id"] = fmt.Sprintf("item_%d_%d", len(req.Messages), index)
		content = append(content, encode(object{"type": "response.output_item.added", "output_index": index, "item": start}))
		for _, piece := range halves(text) {
			content = append(content, encode(object{"type": "response." + kind + ".delta", "output_index": index, "item_id": start["id"], "delta": piece}))
		}
		maps.Copy(start, final)
		output = append(output, start)
		content = append(content, encode(object{"type": "response.output_item.done", "output_index": index, "item": start}))
	}
	if reply.Reasoning != "" {
		item(object{"type": "reasoning", "summary": []object{}}, "reasoning_summary_text", reply.Reasoning, object{
			"summary": []object{{"type": "summary_text", "text": reply.Reasoning}}, "encrypted_content": Signature(req.Wire, req.Model, reply.Reasoning),
		})
	}
	if reply.Text != "" {
		item(object{"type": "message", "role": "assistant", "content": []object{}}, "output_text", reply.Text, object{
			"status": "completed", "content": []object{{"type": "output_text", "text": reply.Text, "annotations": []object{}}},
		})
	}
	for _, c := range reply.Calls {
		item(object{"type": "function_call", "call_id": c.ID, "name": c.Name, "arguments": ""}, "function_call_arguments", c.Args, object{"arguments": c.Args})
	}
	u, status := reply.Usage, "completed"
	if reason := reply.reason("", "", "max_output_tokens", "content_filter"); reason != "" {
		status, response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	maps.Copy(response, object{"status": status, "output": output, "usage": object{
		"input_tokens": u.Input, "output_tokens": u.Output,
		"input_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
	}})
	return content, []string{encode(object{"type": "response." + status, "response": response})}
}

func chatEvents(req Request, reply Reply) (content, end []string) {
	chunk := func(usage object, choices ...object) string {
		return encode(object{
			"id": "chatcmpl-1", "object": "chat.completion.chunk", "model": req.Model, "choices": append([]object{}, choices...), "usage": usage,
		})
	}
	delta := func(d object) { content = append(content, chunk(nil, object{"index": 0, "delta": d})) }
	delta(object{"role": "assistant"})
	for _, piece := range halves(reply.Reasoning) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range halves(reply.Text) {
		delta(object{"content": piece})
	}
	for i, c := range reply.Calls {
		delta(object{"tool_calls": []object{{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": ""}}}})
		for _, piece := range halves(c.Args) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	u := reply.Usage
	return content, []string{
		chunk(nil, object{"index": 0, "delta": object{}, "finish_reason": reply.reason("stop", "tool_calls", "length", "content_filter")}),
		chunk(object{
			"prompt_tokens": u.Input, "completion_tokens": u.Output,
			"prompt_tokens_details": object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		}),
		"[DONE]",
	}
}
