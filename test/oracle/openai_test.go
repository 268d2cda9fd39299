package oracle

import (
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"

	"github.com/host/host/internal/llm"
	"github.com/host/host/internal/llm/llmtest"
)

func openAI(url string) *openai.Client {
	return new(openai.NewClient(option.WithBaseURL(url+"/v1"), option.WithAPIKey(llmtest.Key), option.WithMaxRetries(0)))
}

func viaResponses(t *testing.T, url string, request []byte) (outcome, error) {
	params := decode[responses.ResponseNewParams](t, request)
	for i, item := range gjson.GetBytes(request, "input").Array() {
		// Three of the SDK's types are called "message", and its decoder always picks the first.
		if item.Get("type").Str == "message" && item.Get("id").Exists() {
			message := decode[responses.ResponseOutputMessageParam](t, []byte(item.Raw))
			params.Input.OfInputItemList[i] = responses.ResponseInputItemUnionParam{OfOutputMessage: &message}
		}
	}
	stream := openAI(url).Responses.NewStreaming(t.Context(), params)
	defer stream.Close()
	var response responses.Response
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case responses.ResponseCompletedEvent:
			response = event.Response
		case responses.ResponseIncompleteEvent:
			response = event.Response
		}
	}

	u := response.Usage
	o := outcome{
		Text: response.OutputText(),
		Stop: map[string]llm.Stop{"max_output_tokens": llm.StopLength, "content_filter": llm.StopRefused}[response.IncompleteDetails.Reason],
		Usage: llm.Usage{
			Input: int(u.InputTokens), Output: int(u.OutputTokens),
			CacheRead: int(u.InputTokensDetails.CachedTokens), CacheWrite: int(u.InputTokensDetails.CacheWriteTokens),
		},
	}
	for _, item := range response.Output {
		switch item := item.AsAny().(type) {
		case responses.ResponseReasoningItem:
			o.Reasoning += item.Summary[0].Text
		case responses.ResponseFunctionToolCall:
			o.Calls = append(o.Calls, llmtest.Call{ID: item.CallID, Name: item.Name, Args: item.Arguments})
		}
	}
	return o, stream.Err()
}

func viaChat(t *testing.T, url string, request []byte) (outcome, error) {
	stream := openAI(url).Chat.Completions.NewStreaming(t.Context(), decode[openai.ChatCompletionNewParams](t, request))
	defer stream.Close()
	var (
		whole openai.ChatCompletionAccumulator
		u     openai.CompletionUsage // The accumulator loses cache writes.
	)
	for stream.Next() {
		u = stream.Current().Usage
		if !whole.AddChunk(stream.Current()) {
			t.Error("the SDK refused a chunk")
		}
	}
	if stream.Err() != nil {
		return outcome{}, stream.Err()
	}

	choice := whole.Choices[0]
	o := outcome{
		Text: choice.Message.Content,
		Stop: map[string]llm.Stop{"length": llm.StopLength, "content_filter": llm.StopRefused}[choice.FinishReason],
		Usage: llm.Usage{
			Input: int(u.PromptTokens), Output: int(u.CompletionTokens),
			CacheRead: int(u.PromptTokensDetails.CachedTokens), CacheWrite: int(u.PromptTokensDetails.CacheWriteTokens),
		},
	}
	for _, call := range choice.Message.ToolCalls {
		o.Calls = append(o.Calls, llmtest.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	return o, nil
}
