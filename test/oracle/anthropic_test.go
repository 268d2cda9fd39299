package oracle

import (
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"github.com/host/host/internal/llm"
	"github.com/host/host/internal/llm/llmtest"
)

// viaMessages uses version 1 of the SDK, which speaks our version of the API.
func viaMessages(t *testing.T, url string, request []byte) (outcome, error) {
	client := anthropic.NewClient(option.WithoutEnvironmentDefaults(), option.WithBaseURL(url), option.WithAPIKey(llmtest.Key), option.WithMaxRetries(0))
	stream := client.Messages.NewStreaming(t.Context(), decode[anthropic.MessageNewParams](t, request))
	defer stream.Close()
	var message anthropic.Message
	for stream.Next() {
		if err := message.Accumulate(stream.Current()); err != nil {
			return outcome{}, err
		}
	}

	u := message.Usage
	o := outcome{
		Stop: map[anthropic.StopReason]llm.Stop{anthropic.StopReasonMaxTokens: llm.StopLength, anthropic.StopReasonRefusal: llm.StopRefused}[message.StopReason],
		Usage: llm.Usage{
			Input: int(u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens), Output: int(u.OutputTokens),
			CacheRead: int(u.CacheReadInputTokens), CacheWrite: int(u.CacheCreationInputTokens),
		},
	}
	for _, block := range message.Content {
		switch block := block.AsAny().(type) {
		case anthropic.TextBlock:
			o.Text += block.Text
		case anthropic.ThinkingBlock:
			o.Reasoning += block.Thinking
		case anthropic.ToolUseBlock:
			o.Calls = append(o.Calls, llmtest.Call{ID: block.ID, Name: block.Name, Args: string(block.Input)})
		}
	}
	return o, stream.Err()
}
