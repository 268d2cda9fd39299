package llmtest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Other tests assert only that the server found no fault, so it has to find them.
func TestInvalidRequestsAreRefused(t *testing.T) {
	user := func(blocks string) string { return `{"role":"user","content":[` + blocks + `]}` }
	hello := user(`{"type":"text","text":"hi"}`)
	after := func(blocks string) string { return hello + `,{"role":"assistant","content":[` + blocks + `]},` }
	const (
		call   = `{"type":"tool_use","id":"a","name":"t","input":{}}`
		result = `{"type":"tool_result","tool_use_id":"a","content":"ok"}`
		schema = `{"type":"object","properties":{}}`
	)
	tests := []struct{ schema, messages, want string }{
		{schema, after(call) + user(result), "<nil>"},
		{schema, after(call) + hello, "have no result"},
		{schema, user(result), "answers no call"},
		{schema, after(call+","+call) + user(result), "invalid or repeated"},
		{schema, after(strings.Replace(call, "{}", `"{"`, 1)) + user(result), "has the arguments"},
		{schema, after(`{"type":"thinking","thinking":"x","signature":"y"},`+call) + user(result), "invalid signature"},
		{schema, hello + "," + hello, "must alternate"},
		{schema, user(`{"type":"text","text":" "}`), "blank text"},
		{schema, user(`{"type":"image","source":{"media_type":"image/png","data":"R0lGODlhAQABAAAAAA=="}}`), "a gif is labelled image/png"},
		{`{"type":"object"}`, hello, "with properties"},
		{`{"type":"object","properties":{},"anyOf":[{}]}`, hello, "anyOf at the root"},
		{`{"type":"object","properties":{"a":{"items":{"$ref":"#"}}}}`, hello, "is a reference"},
	}
	for _, test := range tests {
		body := `{"model":"m","stream":true,"max_tokens":1,"tools":[{"name":"t","input_schema":` + test.schema + `}],"messages":[` + test.messages + `]}`
		req := httptest.NewRequest(http.MethodPost, "/v1/messages", strings.NewReader(body))
		req.Header.Set("Anthropic-Version", "2023-06-01")
		server := Start(Say("ok"))
		server.ServeHTTP(httptest.NewRecorder(), req)
		if got := fmt.Sprint(server.Close()); !strings.Contains(got, test.want) {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}
