package wire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/host/host/internal/config"
	"github.com/host/host/internal/llm"
	"github.com/host/host/internal/llm/llmtest"
	"github.com/host/host/internal/llm/provider"
)

// chunks returns a Chat Completions stream of these deltas, which closes without "[DONE]".
func chunks(deltas ...string) llmtest.Reply {
	var events []string
	for _, delta := range deltas {
		events = append(events, `{"error":null,"choices":[{"delta":`+delta+`}]}`)
	}
	return llmtest.Reply{Events: append(events, `{"choices":[{"finish_reason":"stop"}]}`)}
}

func piece(fields, name, args string) string {
	return fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}`, fields, name, args)
}

func TestParallelCallsAreToldApart(t *testing.T) {
	const a, b = `{"path":"a"}`, `{"path":"b"}`
	const start, startAgain = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"x","name":"read","input":` + a + `}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","name":"read","input":` + b + `}}`
	item := func(args string) string {
		return fmt.Sprintf(`{"type":"function_call","name":"read","arguments":%q}`, args)
	}
	tests := map[string]struct {
		wire  llmtest.Wire
		reply llmtest.Reply
	}{
		"one index":     {llmtest.Chat, chunks(piece(`"index":0,"id":"x",`, "read", a), piece(`"index":0,"id":"y",`, "read", b))},
		"no index":      {llmtest.Chat, chunks(piece(`"id":"x",`, "read", a[:3]), piece(``, "", a[3:]), piece(`"id":"y",`, "read", b))},
		"no ids":        {llmtest.Chat, chunks(piece(`"index":0,`, "read", a), piece(`"index":1,`, "read", b))},
		"neither":       {llmtest.Chat, chunks(piece(``, "read", a), piece(``, "read", b))},
		"one id":        {llmtest.Chat, chunks(piece(`"index":0,"id":"x",`, "read", a), piece(`"index":1,"id":"x",`, "read", b))},
		"interleaved":   {llmtest.Chat, chunks(piece(`"index":0,`, "read", a[:3]), piece(`"index":1,`, "read", b), piece(`"index":0,`, "", a[3:]))},
		"mixed by id":   {llmtest.Chat, chunks(piece(`"id":"x",`, "read", a[:3]), piece(`"id":"y",`, "read", b), piece(`"id":"x",`, "", a[3:]))},
		"repeated name": {llmtest.Chat, chunks(piece(`"id":"x",`, "read", a[:3]), piece(`"id":"x",`, "read", a[3:]), piece(`"id":"x",`, "read", ""), piece(`"id":"y",`, "read", b))},
		"objects":       {llmtest.Chat, chunks(`{"tool_calls":[{"function":{"name":"read","arguments":` + a + `}},{"function":{"name":"read","arguments":` + b + `}}]}`)},
		"blocks":        {llmtest.Anthropic, llmtest.Reply{Events: []string{start, startAgain, `{"type":"message_stop"}`}}},
		"items": {llmtest.Responses, llmtest.Reply{Events: []string{
			`{"type":"response.output_item.done","output_index":0,"item":` + item(a) + `}`,
			`{"type":"response.output_item.done","output_index":0,"item":` + item(b) + `}`,
			`{"type":"response.completed","response":{}}`,
		}}},
		"no positions": {llmtest.Responses, llmtest.Reply{Events: []string{
			`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"x","name":"read"}}`,
			`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"y","name":"read"}}`,
			fmt.Sprintf(`{"type":"response.function_call_arguments.delta","item_id":"x","delta":%q}`, a),
			fmt.Sprintf(`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"y","arguments":%q}}`, b),
			`{"type":"response.completed","response":{}}`,
		}}},
		"only the end": {llmtest.Responses, llmtest.Reply{Events: []string{`{"type":"response.completed","response":{"output":[` + item(a) + `,` + item(b) + `]}}`}}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			c := converse(t, test.wire)
			c.step(test.reply)
			c.step(llmtest.Say("The server has checked that the ids are distinct and answered."))
			var got []string
			for _, result := range c.sent().Results() {
				got = append(got, result.Text)
			}
			equal(t, "results", got, []string{"ran " + a, "ran " + b})
		})
	}
}

func TestOpaqueStateGoesBackUnchanged(t *testing.T) {
	const extra = `{"google":{"thought_signature":"c2ln"}}`
	const reasoning = `{"id":"rs_1","type":"reasoning","summary":[],"encrypted_content":"SEAL","future":1}`
	tests := map[string]struct {
		wire       llmtest.Wire
		reply      llmtest.Reply
		path, want string
	}{
		"thought signature": {
			llmtest.Chat, chunks(piece(`"index":0,`, "glob", "{}"), piece(`"index":1,"extra_content":`+extra+`,`, "read", "{}")),
			`messages.2.tool_calls.#(extra_content)#.[function.name,extra_content]`, `[["read",` + extra + `]]`,
		},
		"reasoning details": {
			llmtest.Chat, chunks(
				`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a","signature":null}]}`,
				`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"s"},{"type":"reasoning.encrypted","data":"d"}]}`,
				`{"content":"hi"}`),
			"messages.2", `{"role":"assistant","content":"hi","reasoning_details":[` +
				`{"index":0,"signature":"s","text":"ab","type":"reasoning.text"},{"data":"d","type":"reasoning.encrypted"}]}`,
		},
		"redacted thinking": {
			llmtest.Anthropic, llmtest.Reply{Events: []string{
				`{"type":"content_block_start","index":0,"content_block":{"type":"redacted_thinking","data":"ZGF0YQ"}}`,
				`{"type":"content_block_start","index":1,"content_block":{"type":"future"}}`,
				`{"type":"content_block_delta","index":1,"delta":{"text":"not ours"}}`,
				`{"type":"content_block_start","index":2,"content_block":{"type":"text","text":"hi"}}`,
				`{"type":"message_stop"}`,
			}},
			"messages.1.content", `[{"type":"redacted_thinking","data":"ZGF0YQ"},{"type":"text","text":"hi"}]`,
		},
		"encrypted reasoning and phase": {
			llmtest.Responses, llmtest.Reply{Events: []string{
				`{"type":"response.output_item.done","output_index":0,"item":` + reasoning + `}`,
				`{"type":"response.output_item.done","output_index":1,"item":{"type":"message","id":"msg_1","phase":"commentary","content":[{"text":"hi"}]}}`,
				`{"type":"response.completed","response":{}}`,
			}},
			"[input.1,input.2.id,input.2.phase]", `[` + reasoning + `,"msg_1","commentary"]`,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			c := converse(t, test.wire)
			sealed := strings.NewReplacer("SEAL", llmtest.Signature(test.wire, "test", ""))
			for i, event := range test.reply.Events {
				test.reply.Events[i] = sealed.Replace(event)
			}
			c.step(test.reply)
			for range 2 {
				c.step(llmtest.Say("ok"))
				equal(t, test.path, gjson.GetBytes(c.sent().Body, test.path).Raw, sealed.Replace(test.want))
				c.resume()
			}
		})
	}
}

func TestGeminiIsGivenASignatureForAnotherModelsCalls(t *testing.T) {
	c := converse(t, llmtest.Anthropic)
	c.step(rich)
	cfg := &config.Config{Providers: map[string]config.Provider{"gemini": c.server.Providers()[string(llmtest.Chat)]}}
	var err error
	if c.model, err = provider.Open(cfg, "gemini"); err != nil {
		t.Fatal(err)
	}
	c.step(llmtest.Say("ok"))
	signatures := gjson.GetBytes(c.sent().Body, "messages.2.tool_calls.#.extra_content.google.thought_signature")
	equal(t, "signatures", signatures.Raw, `["skip_thought_signature_validator"]`)
}

func TestRefusalIsTextWithItsOwnStop(t *testing.T) {
	for w, reply := range map[llmtest.Wire]llmtest.Reply{
		llmtest.Chat: chunks(`{"refusal":"No."}`),
		llmtest.Responses: {Events: []string{
			`{"type":"response.output_item.done","item":{"type":"message","content":[{"type":"refusal","refusal":"No."}]}}`,
			`{"type":"response.completed","response":{}}`,
		}},
	} {
		got := converse(t, w).step(reply)
		equal(t, string(w), []any{got.Message.Text(), got.Stop}, []any{"No.", llm.StopRefused})
	}
}

func TestACommentaryDoesNotRunIntoTheAnswer(t *testing.T) {
	c := converse(t, llmtest.Responses)
	reply := c.step(llmtest.Reply{Events: []string{`{"type":"response.completed","response":{"output":[` +
		`{"type":"message","phase":"commentary","content":[{"text":"Checking."}]},` +
		`{"type":"message","phase":"final_answer","content":[{"text":"Yes."}]}]}}`}})
	equal(t, "text", []string{c.shown(llm.DeltaText), reply.Message.Text()}, []string{"Checking.\n\nYes.", "Checking.\n\nYes."})
}
