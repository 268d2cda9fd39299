package provider_test

import (
	"strings"
	"testing"

	"github.com/host/host/internal/config"
	"github.com/host/host/internal/llm"
	"github.com/host/host/internal/llm/llmtest"
	"github.com/host/host/internal/llm/provider"
)

func TestOllamaCuttingAConversationIsReportedOnce(t *testing.T) {
	server := llmtest.New(t)
	t.Setenv("OLLAMA_HOST", server.URL)
	t.Setenv("OLLAMA_API_KEY", llmtest.Key)
	model, err := provider.Open(&config.Config{}, "ollama/small")
	if err != nil {
		t.Fatal(err)
	}
	req := llm.Request{Messages: []*llm.Message{llm.UserMessage(strings.Repeat("word ", 10_000))}}
	for _, step := range []struct {
		read   int
		warned bool
	}{{10_000, false}, {4096, true}, {4096, false}} {
		server.Script(llmtest.Reply{Text: "ok", Usage: llm.Usage{Input: step.read, Output: 1}})
		warned := false
		_, err := model.Stream(t.Context(), req, func(d llm.Delta) { warned = warned || strings.Contains(d.Text, "OLLAMA_CONTEXT_LENGTH=32768") })
		if err != nil || warned != step.warned {
			t.Errorf("after reading %d tokens: warned = %v, error %v", step.read, warned, err)
		}
	}
}
